"""A few made-up rows that stand for many people, as the background of Shapley values."""

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Mask
from recourse_assets.datasets.split import row_draws

ROWS = 50
_LEAST_PEOPLE_A_ROW = 3


def in_fixed_order(rows: Floats) -> Floats:
    """Shuffled by their own values, so that neither a seed nor the table's order counts."""
    return rows[np.argsort(row_draws(pd.DataFrame(rows), seed=0))]


def stand_ins(people: Floats, is_number: Mask) -> Floats:
    """Rows in which each column holds one value from each equal slice of the people's.

    A plain sample of this size gets each column's distribution wrong by several per cent. Here
    the first people lend only their ranks, which keeps how the columns go together.
    """
    count = max(1, min(ROWS, len(people) // _LEAST_PEOPLE_A_ROW))
    rows = np.empty((count, people.shape[1]))
    for column, values in enumerate(people.T):
        slices = np.split(np.sort(values), np.arange(1, count) * len(values) // count)
        lowest_first = np.argsort(values[:count], kind="stable")
        rows[lowest_first, column] = [_typical(part, is_number[column]) for part in slices]
    return rows


def _typical(rising: Floats, is_number: bool) -> float:
    """The middle value, or of amounts that nearest the mean, so that a long tail has its weight."""
    middle, known = rising[len(rising) // 2], rising[~np.isnan(rising)]
    if np.isnan(middle) or not is_number:
        return float(middle)
    return float(known[np.abs(known - known.mean()).argmin()])
