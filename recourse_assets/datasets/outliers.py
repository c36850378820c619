"""Values so far from a column's others that nothing should be scaled by them."""

import numpy as np

from recourse_assets.arrays import Floats

_FEWEST_DISTINCT = 10
_TAIL = 0.02
_SPANS_AWAY = 10


def without_outliers(values: Floats) -> Floats:
    """The known values, less a few that lie ten times the span of the middle 96% beyond it.

    The middle is that of the distinct values, so a column that is mostly zeros keeps its amounts.
    """
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if len(distinct) < _FEWEST_DISTINCT:
        return known
    tail = int(np.ceil(_TAIL * len(distinct)))
    low, high = distinct[tail], distinct[-1 - tail]
    reach = _SPANS_AWAY * (high - low)
    usual = known[(low - reach <= known) & (known <= high + reach)]
    return usual if len(known) - len(usual) <= max(1, _TAIL * len(known)) else known
