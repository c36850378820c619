"""People for whom a stated price can't be worked out, as when it reads a blank income.

Their plans leave that move out. It might have been the cheapest way, or the only one, so nothing
is proven for them.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.costs.base import Cost
from recourse_assets.costs.stated import StatedCost
from recourse_assets.costs.stated_checks import DOWN, UP
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import Encoded
from recourse_assets.decision.limits import Limits
from recourse_assets.search.tasks import Found


def priced_limits(
    cost: Cost, data: Dataset, start: Floats, index: Any, limits: Limits
) -> tuple[Limits, Mask]:
    """`limits` less the moves that have no price, and whose features those are."""
    if not isinstance(cost, StatedCost):
        return limits, np.zeros(start.shape, bool)
    inspections = cost.inspections(data, Encoded(start, data.features), limits, index)
    down, up = (
        np.column_stack([each.blank(direction) for each in inspections]) for direction in (DOWN, UP)
    )
    fall, rise = np.where(down, 0, limits.fall), np.where(up, 0, limits.rise)
    return replace(limits, fall=fall, rise=rise), down | up


def withdraw_proofs(found: Found, unpriced: Mask) -> None:
    """Claims nothing that a move without a price might overturn."""
    rows = unpriced.any(axis=1)
    found.proven[rows], found.bound[rows] = False, 0
