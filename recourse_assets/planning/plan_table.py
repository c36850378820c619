"""The table that `find_plans` returns. Its column types never depend on who is in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode_values
from recourse_assets.decision.approval import Decision
from recourse_assets.formulas.parsing import Formula
from recourse_assets.planning.notes import blocked_by, notes_on
from recourse_assets.planning.obstacles import Obstacles
from recourse_assets.planning.statuses import OF_A_SEARCH
from recourse_assets.planning.wording import plans_in_words
from recourse_assets.search.findings import Findings
from recourse_assets.search.tasks import Found


def alternative_prefix(number: int) -> str:
    """What the columns of a person's first, second, ... plan begin with."""
    return "" if number == 1 else f"alt{number}."


def value_columns(prefix: str, values: Floats, data: Dataset) -> dict[str, Any]:
    """Numbers as floats, so that a blank changes no type, and levels as categoricals.

    `values` has the derived values too. A category that is held as dummies gets them as well.
    """
    columns = {}
    for (name, feature), own in zip(data.with_derived.features.items(), values.T, strict=True):
        columns[prefix + name] = decode_values(own, feature) if feature.has_levels else own
        for level, dummy in feature.columns.items():
            is_on = own == feature.levels.index(level)
            columns[prefix + dummy] = np.where(np.isnan(own), np.nan, is_on)
    return columns


@dataclass(frozen=True, eq=False)
class PlanColumns:
    """Makes the table's columns for one batch of people."""

    decision: Decision
    findings: Findings
    with_words: bool = False

    def of_plans(
        self, people: pd.DataFrame, obstacles: Obstacles, why_unproven: str
    ) -> dict[str, Any]:
        decision, findings, sign = self.decision, self.findings, self.decision.scorer.sign
        first, *alternatives = _cheapest_first(findings.plans)
        before, approved = findings.before, findings.before.passes()
        values, cutoff = self._outcome(first)
        bound = np.where(first.proven, first.cost, np.fmin(first.bound, first.cost))
        notes = notes_on(findings, people, decision, obstacles, why_unproven)
        columns = {
            "status": _texts(["approved", *OF_A_SEARCH], np.where(approved, 0, 1 + _status(first))),
            **self._words("", first),
            "cost": np.where(approved, 0.0, first.cost),
            "score_before": sign * before.score,
            "score_after": sign * np.where(approved, before.score, first.score),
            **value_columns(
                "to.", np.where(approved[:, None], before.values, values), decision.data
            ),
            "aim": sign * (cutoff + findings.margin),
            "bound": np.where(before.rejected, bound, np.nan),
            "best_score": sign * findings.highest.score,
            "note": pd.array(notes, dtype="str"),
        }
        if isinstance(decision.cutoff, Formula):
            columns["cutoff"] = sign * before.cutoff
        if decision.policy:
            columns["blocked_by"] = pd.array(blocked_by(obstacles, decision), dtype="str")
        for number, plan in enumerate(alternatives, start=2):
            columns |= self._further(alternative_prefix(number), plan, plan.has_plan)
        return columns

    def of_tiers(self, tier: Ints, plan: Found) -> dict[str, Any]:
        names = _texts([*self.decision.data.config.tiers, None], tier)
        return {"tier.name": names} | self._further("tier.", plan, tier >= 0)

    def _further(self, prefix: str, plan: Found, shown: Mask) -> dict[str, Any]:
        return {
            f"{prefix}status": _texts([*OF_A_SEARCH, None], np.where(shown, _status(plan), -1)),
            **self._words(prefix, plan),
            f"{prefix}cost": plan.cost,
            f"{prefix}score_after": self.decision.scorer.sign * plan.score,
            **value_columns(f"{prefix}to.", self._outcome(plan)[0], self.decision.data),
        }

    def _outcome(self, plan: Found) -> tuple[Floats, Floats]:
        """The values that the plan leads to, and the cutoff there."""
        program = self.decision.for_plans
        wanted = (*program.values, program.cutoff)
        results = self.decision.follow(self.findings.task.start, plan.chosen, wanted)
        return results[:, :-1], results[:, -1]

    def _words(self, prefix: str, plan: Found) -> dict[str, Any]:
        if not self.with_words:
            return {}
        return {
            f"{prefix}plan": plans_in_words(self.decision, self.findings.task.start, plan.chosen)
        }


def _status(plan: Found) -> Ints:
    return 2 * ~plan.has_plan + ~plan.proven


def _cheapest_first(plans: list[Found]) -> list[Found]:
    """After a search that proved nothing, a later plan may cost less than an earlier one."""
    if len(plans) == 1:
        return plans
    costs = np.array([plan.cost for plan in plans])
    order = np.argsort(costs, axis=0, kind="stable")
    # Proven plans are in order already, and must not swap places over a rounding of their costs.
    order[:, np.all([plan.proven | ~plan.has_plan for plan in plans], axis=0)] = np.c_[: len(plans)]
    ordered = [Found.nothing(*plan.chosen.shape) for plan in plans]
    for place, sources in zip(ordered, order, strict=True):
        for source in np.unique(sources):
            place[sources == source] = plans[source][sources == source]
    ordered[0].proven[:], ordered[0].bound[:] = plans[0].proven, plans[0].bound
    return ordered


def _texts(words: Sequence[str | None], positions: np.ndarray) -> Any:
    return pd.array(words, dtype="str").take(positions)
