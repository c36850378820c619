"""Asking any cost function for the price of encoded plans."""

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.costs.base import Cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode
from recourse_assets.errors import RecourseError


def price_plans(cost: Cost, data: Dataset, start: Floats, chosen: Floats) -> Floats:
    """What any function charges for encoded plans. Infinity means that it forbids one."""
    if not len(start):
        return np.zeros(0)
    before, after = (decode(rows, data.features) for rows in (start, chosen))
    prices = np.asarray(cost(before, after), dtype=float)
    if prices.shape != (len(start),):
        raise RecourseError(
            f"A cost must return one number a row. For {len(start)} rows it returned "
            f"shape {prices.shape}."
        )
    for row in np.flatnonzero(~(prices >= 0))[:1]:
        raise RecourseError(
            f"The cost is {prices[row]:g} from {before.iloc[row].to_dict()} to "
            f"{after.iloc[row].to_dict()}. It must be 0 or more, even where a value is blank; "
            "infinity forbids a change."
        )
    return prices
