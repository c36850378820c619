"""People for whom a stated price can't be worked out, as when it reads a blank income.

Their plans leave that move out. It might have been the cheapest way, or the only one, so nothing
is proven for them.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Mask
from recourse_assets.costs.base import Cost
from recourse_assets.costs.stated import StatedCost
from recourse_assets.costs.stated_checks import DOWN, UP
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode
from recourse_assets.decision.limits import Limits

_UNPROVEN = {"optimal": "best_found", "impossible": "unknown"}


def priced_limits(
    cost: Cost, data: Dataset, start: Floats, index: pd.Index, limits: Limits
) -> tuple[Limits, Mask]:
    """`limits` less the moves that have no price, and whose features those are."""
    if not isinstance(cost, StatedCost):
        return limits, np.zeros((len(start), 0), bool)
    inspections = cost.inspections(data, decode(start, data.features, index), limits)
    down, up = (
        np.column_stack([each.blank(direction) for each in inspections]) for direction in (DOWN, UP)
    )
    fall, rise = np.where(down, 0, limits.fall), np.where(up, 0, limits.rise)
    return replace(limits, fall=fall, rise=rise), down | up


def without_proofs(plans: pd.DataFrame, unpriced: Mask, data: Dataset) -> pd.DataFrame:
    """The table of plans, claiming nothing that a move without a price might overturn."""
    rows = unpriced.any(axis=1)
    if not rows.any():
        return plans
    plans, rejected = plans.copy(), rows & (plans["status"] != "approved").to_numpy()
    names = np.array(list(data.features))
    notes = [
        f"Not proven, as the price of changing {' and '.join(names[held])} is blank for them."
        for held in unpriced[rejected]
    ]
    # What is said to make it impossible no longer holds.
    earlier = plans["note"].where(plans["status"] != "impossible")[rejected]
    plans.loc[rejected, "note"] = ((earlier + " ").fillna("") + notes).to_numpy()
    plans.loc[rejected, ["bound", "best_score"]] = 0.0, np.nan
    if "blocked_by" in plans:
        plans.loc[rejected, "blocked_by"] = None
    for column in plans.filter(regex=r"^(alt\d+\.|tier\.)?status$"):
        plans[column] = plans[column].mask(rows, plans[column].replace(_UNPROVEN))
    return plans
