"""Advice for one person at a time, with everything else prepared beforehand."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.forms import unseen_as_blank
from recourse_assets.config.size_limits import MAX_REAL
from recourse_assets.datasets.encoding import UNSEEN, readable
from recourse_assets.decision.approval import Assessment
from recourse_assets.decision.limits import Limits, limits_of
from recourse_assets.errors import FieldError, RecourseError
from recourse_assets.planning.advice import Advice, Change, Plan
from recourse_assets.planning.notes import blocked_by, notes_on
from recourse_assets.planning.person import encode_person, far_from_the_table
from recourse_assets.planning.reasons import Reasons
from recourse_assets.planning.solving import PlanSolver, Solution
from recourse_assets.planning.statuses import OF_A_SEARCH, status_codes
from recourse_assets.planning.wording import OPENINGS, stages_of
from recourse_assets.search.tasks import Found

_WHO = ["asking"]
"""What errors call the person."""


@dataclass(frozen=True, eq=False)
class Adviser:
    solver: PlanSolver
    reasons: Reasons
    versions: Mapping[str, str]
    cost_unit: str

    def assess(self, person: Mapping[str, Any]) -> Advice:
        given, start = self._encoded(person)
        assessed = self.solver.decision.assess(start)
        advice = self._without_plans(
            given, assessed, "declined" if assessed.rejected else "unknown"
        )
        new = compress(self.solver.decision.data.features, self._has_levels & (given[0] == UNSEEN))
        return _with_notes(
            advice, *(f"{name} has a level that is new and so counts as a blank." for name in new)
        )

    def advise(
        self, person: Mapping[str, Any], overrides: Mapping[str, Any], alternatives: int
    ) -> Advice:
        decision, (given, start) = self.solver.decision, self._encoded(person)
        limits = self._personal_limits(overrides) if overrides else self._limits
        solution = self.solver.solve(start, limits, _WHO, alternatives, lambda done: None)
        status = OF_A_SEARCH[status_codes(solution.plans[0]).item()]
        levels = {name: [person[name]] for name in decision.data.features if name in person}
        details: dict[str, Any] = {
            "plans": tuple(self._plan(solution, plan) for plan in solution.plans if plan.has_plan),
        }
        if status == "impossible":
            details["blocked_by"] = blocked_by(solution.obstacles, decision).item()
        if solution.tiers and (tier := solution.tiers[0].item()) >= 0:
            plan = solution.tiers[1]
            details["tier"] = list(decision.data.config.tiers)[tier]
            details["tier_plan"] = self._plan(solution, plan) if plan.has_plan else None
        advice = replace(self._without_plans(given, solution.findings.before, status), **details)
        return _with_notes(advice, notes_on(decision, solution, levels).item())

    def _encoded(self, person: Mapping[str, Any]) -> tuple[Floats, Floats]:
        """With a new level marked as such, and with it as a blank."""
        if not isinstance(person, Mapping):
            raise FieldError(f"The person is a {type(person).__name__}. Give a dict.", "person")
        given = encode_person(person, self.solver.decision.data)
        return given, unseen_as_blank(given, self._has_levels)

    def _without_plans(self, given: Floats, assessed: Assessment, unless_approved: str) -> Advice:
        decision, approved = self.solver.decision, assessed.passes().item()
        return Advice(
            status="approved" if approved else unless_approved,
            score=self._shown(assessed.score),
            cutoff=self._shown(assessed.cutoff),
            reasons=() if approved else self.reasons.of_one(given, assessed),
            values=self._readable(assessed.values[0]),
            versions=dict(self.versions),
            cost_unit=self.cost_unit,
            unreviewed=decision.data.config.unreviewed,
            note=" ".join(far_from_the_table(given[0], decision.data)) or None,
        )

    def _plan(self, solution: Solution, plan: Found) -> Plan:
        decision, findings = self.solver.decision, solution.findings
        parts: list[list[Change]] = [[] for _ in OPENINGS]
        stages = list(stages_of(decision, findings.task.start, findings.before.values, plan.chosen))
        for stage in stages:
            features = list(stage.features.items())
            for column in np.flatnonzero(stage.moved()):
                name, feature = features[column]
                old, new = stage.before.item(column), stage.after.item(column)
                values = readable(old, feature), readable(new, feature)
                parts[stage.part].append(Change(name, *values, stage.words(old, new, feature)))
        text = "".join(
            opening + "; ".join(change.text for change in part)
            for opening, part in zip(OPENINGS, parts, strict=True)
            if part
        )
        changes, by_then, results = map(tuple, parts)
        return Plan(
            status=OF_A_SEARCH[status_codes(plan).item()],
            cost=plan.cost.item(),
            score=decision.scorer.sign * plan.score.item(),
            text=text,
            changes=changes,
            by_then=by_then,
            results=results,
            values=self._readable(np.hstack([stages[1].after, stages[-1].after])[0]),
        )

    def _personal_limits(self, overrides: Mapping[str, Any]) -> Limits:
        """Tries the rules one more at a time only after a fault, to name the one at fault."""
        data, rules = self.solver.decision.data, list(overrides.items())

        def limits(count: int) -> Limits:
            return limits_of(data, 1, overrides=pd.DataFrame([dict(rules[:count])], index=_WHO))

        for key, value in rules:
            if not pd.api.types.is_scalar(value):
                raise FieldError(f"The personal rule {key!r} must be one value.", key)
            if isinstance(value, int) and abs(value) > MAX_REAL:
                raise FieldError(f"The personal rule {key!r} is too large.", key)
        try:
            return limits(len(rules))
        except RecourseError:
            for count, (key, _) in enumerate(rules, start=1):
                try:
                    limits(count)
                except RecourseError as error:
                    raise FieldError(str(error), key) from error
            raise

    def _shown(self, oriented: Floats) -> float | None:
        return None if np.isnan(oriented) else self.solver.decision.scorer.sign * oriented.item()

    def _readable(self, row: Floats) -> dict[str, Any]:
        features = self.solver.decision.data.with_derived.features.items()
        pairs = zip(features, row.tolist(), strict=True)
        return {name: readable(value, feature) for (name, feature), value in pairs}

    @cached_property
    def _limits(self) -> Limits:
        return limits_of(self.solver.decision.data, 1)

    @cached_property
    def _has_levels(self) -> np.ndarray:
        return np.array([spec.has_levels for spec in self.solver.decision.data.features.values()])


def _with_notes(advice: Advice, *notes: str | None) -> Advice:
    return replace(advice, note=" ".join(filter(None, [advice.note, *notes])) or None)
