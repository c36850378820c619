"""Who was chosen, and what that does for each group."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from recourse_assets.allocation.disparity import ImpactRatio, disparity
from recourse_assets.allocation.pool import Pool
from recourse_assets.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Allocation:
    chosen: Mask = field(repr=False)
    """True for each person to fund, in the order of the input."""
    funded: int
    approvals: int
    """Those approved already, and those funded."""
    spend: float
    gap: float
    """The advantaged group's rate minus the other's; without such a pair, highest minus lowest."""
    gap_before: float
    impact_ratio: ImpactRatio
    impact_ratio_before: ImpactRatio
    per_group: pd.DataFrame = field(repr=False)
    goal_met: bool
    """False only when `max_gap` is out of reach. The allocation is then the nearest to it."""
    message: str


def describe(
    pool: Pool, chosen: Mask, counts: Ints, spends: Floats, budget: float, max_gap: float | None
) -> Allocation:
    """Sums up a choice that funds `counts[g]` people of group g for `spends[g]`."""
    gap_before, ratio_before = disparity(pool, np.zeros_like(counts))
    gap, ratio = disparity(pool, counts)
    funded, spend = int(counts.sum()), min(float(spends.sum()), budget)
    goal_met = max_gap is None or abs(gap) <= max_gap
    message = (
        f"Funding {funded:,} of the {pool.available.sum():,} rejected people with a plan "
        f"costs {_amount(spend)}"
    )
    if len(counts) > 1:
        message += f" and takes the gap from {gap_before:.2%} to {gap:.2%}"
    if not goal_met:
        limit = "with any budget" if budget == np.inf else f"with a budget of {_amount(budget)}"
        message = (
            f"A gap of at most {100 * (max_gap or 0):.4g}% is out of reach {limit}; "
            f"the nearest is {100 * abs(gap):.4g}%. {message}"
        )
    return Allocation(
        chosen=chosen,
        funded=funded,
        approvals=funded + int(pool.approved.sum()),
        spend=spend,
        gap=gap,
        gap_before=gap_before,
        impact_ratio=ratio,
        impact_ratio_before=ratio_before,
        per_group=_per_group(pool, counts, spends),
        goal_met=goal_met,
        message=f"{message}.",
    )


def _amount(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00") if value >= 1 else f"{value:.3g}"


def _per_group(pool: Pool, counts: Ints, spends: Floats) -> pd.DataFrame:
    size, rejected = np.maximum(pool.size, 1), pool.size - pool.approved
    return pd.DataFrame(
        {
            "people": pool.size,
            "rejected": rejected,
            "with_plan": pool.available,
            "no_plan_share": (rejected - pool.available) / np.maximum(rejected, 1),
            "funded": counts,
            "spend": spends,
            "rate_before": pool.approved / size,
            "rate_after": (pool.approved + counts) / size,
        },
        index=pd.Index(pool.people.labels, name="group", tupleize_cols=False),
    )
