"""Who was chosen, and what that does for each group."""

from dataclasses import dataclass, field
from functools import cached_property
from math import inf

import numpy as np
import pandas as pd

from recourse_assets.allocation.disparity import ImpactRatio, disparity, widest_disparity
from recourse_assets.allocation.pool import GAP_ROUNDING, Pool, affordable, running_total
from recourse_assets.allocation.population import Population
from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.groups.attributes import Attribute
from recourse_assets.groups.tables import by_group


@dataclass(frozen=True, eq=False)
class Allocation:
    chosen: Mask = field(repr=False)
    """True for each person to fund, in the order of the input."""
    funded: int
    approvals: int
    """Those approved already, and those funded."""
    spend: float
    gap: float
    """The advantaged group's rate minus the other's; without such a pair, highest minus lowest.

    With several attributes, or chances, it is the widest of `gaps` that is counted.
    """
    gap_before: float
    impact_ratio: ImpactRatio
    impact_ratio_before: ImpactRatio
    per_group: pd.DataFrame = field(repr=False)
    goal_met: bool
    """False if no choice was found within `max_gap`. The allocation is then the nearest found."""
    message: str
    _outcome: "Outcome" = field(repr=False)

    @property
    def bound(self) -> float:
        """No allocation funds more people or, for `max_gap` alone, spends less."""
        return int(self.blind.sum()) if self._outcome.bound is None else self._outcome.bound

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """The reference's rate less each other group's, by attribute and group.

        `gap_blind` is what the same budget leaves if it goes to the cheapest people first.
        """
        people, parts = self._outcome.people, []
        before = people.approved
        moments = {
            "gap_before": before,
            "gap": before | self.chosen,
            "gap_blind": before | self.blind,
        }
        for attribute in people.attributes:
            table = by_group(attribute, **{name: attribute.gaps(m) for name, m in moments.items()})
            parts.append(table.drop(index=attribute.reference))
        columns = ["attribute", "group", "reference", "counted", *moments]
        table = pd.concat(parts) if parts else pd.DataFrame(columns=columns)
        return table.set_index(["attribute", "group"])

    @cached_property
    def blind(self) -> Mask:
        """Whom the budget, or else the same spend, would fund with no regard to groups."""
        people, budget = self._outcome.people, self._outcome.budget
        rows = people.cheapest_first
        count = affordable(
            running_total(people.cost[rows]), self.spend if budget == inf else budget
        )
        return people.marked(rows[:count])


@dataclass(frozen=True, eq=False)
class Outcome:
    """A choice of people for a goal, before it is put in words."""

    people: Population
    chosen: Mask
    budget: float
    max_gap: float | None
    bound: float | None
    """None if no gap is limited, as the cheapest people are then the most."""
    is_exact: bool = False
    """Whether missing `max_gap` proves that every choice misses it."""

    def in_pool(self, pool: Pool, counts: Ints, spends: Floats) -> Allocation:
        """The choice funds `counts[g]` people of group g for `spends[g]`."""
        table = _per_group(pool.attribute, pool.size, pool.approved, pool.available, counts, spends)
        before, after = disparity(pool, np.zeros_like(counts)), disparity(pool, counts)
        return self._described(float(spends.sum()), before, after, table, forgiven=0)

    def by_attribute(self) -> Allocation:
        people, chosen = self.people, self.chosen
        spends = np.where(chosen, people.cost, 0)
        summed = (people.approved, people.eligible, chosen, spends)
        tables = {
            each.name: _per_group(each, each.sizes, *map(each.totals, summed))
            for each in people.attributes
        }
        before = widest_disparity(people.attributes, people.approved)
        after = widest_disparity(people.attributes, people.approved | chosen)
        table = pd.concat(tables, names=["attribute"])
        return self._described(float(spends.sum()), before, after, table, forgiven=GAP_ROUNDING)

    def _described(
        self,
        spend: float,
        before: tuple[float, ImpactRatio],
        after: tuple[float, ImpactRatio],
        per_group: pd.DataFrame,
        forgiven: float,
    ) -> Allocation:
        (gap_before, ratio_before), (gap, ratio) = before, after
        people, max_gap = self.people, self.max_gap
        funded, spend = int(np.count_nonzero(self.chosen)), min(spend, self.budget)
        goal_met = max_gap is None or abs(gap) <= max_gap + forgiven
        message = (
            f"Funding {funded:,} of the {np.count_nonzero(people.eligible):,} rejected people with "
            f"a plan costs {_amount(spend)}"
        )
        if len(per_group) > 1:
            which = "gap" if people.sole_attribute else "widest gap"
            message += f" and takes the {which} from {gap_before:.2%} to {gap:.2%}"
        if not goal_met:
            message = f"{self._miss(gap)} {message}"
        return Allocation(
            chosen=self.chosen,
            funded=funded,
            approvals=funded + int(np.count_nonzero(people.approved)),
            spend=spend,
            gap=gap,
            gap_before=gap_before,
            impact_ratio=ratio,
            impact_ratio_before=ratio_before,
            per_group=per_group,
            goal_met=goal_met,
            message=f"{message}.",
            _outcome=self,
        )

    def _miss(self, gap: float) -> str:
        goal, nearest = (f"{100 * abs(each):.4g}%" for each in (self.max_gap or 0, gap))
        budget = "any budget" if self.budget == inf else f"a budget of {_amount(self.budget)}"
        if self.is_exact:
            verdict = f"is out of reach with {budget}; the nearest"
        else:
            verdict = f"was not reached by this method with {budget}; the nearest found"
        return f"A gap of at most {goal} {verdict} is {nearest}."


def _amount(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00") if value >= 1 else f"{value:.3g}"


def _per_group(attribute: Attribute, *totals: Ints | Floats) -> pd.DataFrame:
    people, approved, with_plan, funded, spend = totals
    rejected = people - approved
    size = np.where(people > 0, people, 1)
    return pd.DataFrame(
        {
            "people": people,
            "rejected": rejected,
            "with_plan": with_plan,
            "no_plan_share": (rejected - with_plan) / np.where(rejected > 0, rejected, 1),
            "funded": funded,
            "spend": spend,
            "rate_before": approved / size,
            "rate_after": (approved + funded) / size,
        },
        index=pd.Index(attribute.labels, name="group", tupleize_cols=False),
    )
