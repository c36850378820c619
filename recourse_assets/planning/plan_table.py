"""The table that `find_plans` returns. Its column types never depend on who is in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Mask
from recourse_assets.costs.base import Cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode, decode_values
from recourse_assets.decision.approval import Decision
from recourse_assets.formulas.parsing import Formula
from recourse_assets.planning.notes import blocked_by, notes_on
from recourse_assets.planning.solving import Solution
from recourse_assets.planning.statuses import OF_A_SEARCH, status_codes
from recourse_assets.planning.wording import plans_in_words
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
    solution: Solution
    with_words: bool = False
    price: Cost | None = None

    def table(self, people: pd.DataFrame) -> pd.DataFrame:
        decision, findings, sign = self.decision, self.solution.findings, self.decision.scorer.sign
        first, *alternatives = self.solution.plans
        before, approved = findings.before, findings.before.passes()
        values, cutoff = self._outcome(first)
        bound = np.where(first.proven, first.cost, np.fmin(first.bound, first.cost))
        notes = notes_on(decision, self.solution, people)
        columns = {
            "status": _texts(
                ["approved", *OF_A_SEARCH], np.where(approved, 0, 1 + status_codes(first))
            ),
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
        if self.price is not None:
            columns["price"] = np.where(approved, 0.0, self._priced(first, self.price))
        if isinstance(decision.cutoff, Formula):
            columns["cutoff"] = sign * before.cutoff
        if decision.policy:
            columns["blocked_by"] = pd.array(
                blocked_by(self.solution.obstacles, decision), dtype="str"
            )
        for number, plan in enumerate(alternatives, start=2):
            columns |= self._further(alternative_prefix(number), plan, plan.has_plan)
        if self.solution.tiers:
            tier, plan = self.solution.tiers
            columns["tier.name"] = _texts([*decision.data.config.tiers, None], tier)
            columns |= self._further("tier.", plan, tier >= 0)
        return pd.DataFrame(columns, index=people.index)

    def _priced(self, plan: Found, price: Cost) -> Floats:
        """Of the person's own changes, which the table's `to.` columns mix with their effects."""
        rows, prices = plan.has_plan, np.full(len(plan.cost), np.nan)
        ends = (self.solution.findings.task.start[rows], plan.chosen[rows])
        prices[rows] = price(*(decode(each, self.decision.data.features) for each in ends))
        return prices

    def _further(self, prefix: str, plan: Found, shown: Mask) -> dict[str, Any]:
        return {
            f"{prefix}status": _texts(
                [*OF_A_SEARCH, None], np.where(shown, status_codes(plan), -1)
            ),
            **self._words(prefix, plan),
            f"{prefix}cost": plan.cost,
            f"{prefix}score_after": self.decision.scorer.sign * plan.score,
            **value_columns(f"{prefix}to.", self._outcome(plan)[0], self.decision.data),
        }

    def _outcome(self, plan: Found) -> tuple[Floats, Floats]:
        """The values that the plan leads to, and the cutoff there."""
        program = self.decision.for_plans
        wanted = (*program.values, program.cutoff)
        results = self.decision.follow(self.solution.findings.task.start, plan.chosen, wanted)
        return results[:, :-1], results[:, -1]

    def _words(self, prefix: str, plan: Found) -> dict[str, Any]:
        if not self.with_words:
            return {}
        return {
            f"{prefix}plan": plans_in_words(
                self.decision, self.solution.findings.task.start, plan.chosen
            )
        }


def _texts(words: Sequence[str | None], positions: np.ndarray) -> Any:
    return pd.array(words, dtype="str").take(positions)
