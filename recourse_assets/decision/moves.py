"""The changes that a person may make, stated on encoded values."""

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.decision.grid import Grid, step_of
from recourse_assets.decision.limits import Limits
from recourse_assets.errors import RecourseError

SLACK = 1e-9
"""Rounding that a rule forgives, so that 0.1 + 0.2 is at most 0.3."""
MOST_VALUES = 2_000_000


def values_between(data: Dataset, name: str, low: float, high: float) -> Floats:
    grid = Grid.of(data.features[name])
    counts = grid.counts_between(low, high)
    check_value_count(data, name, counts.stop - counts.start)
    return grid.value(np.arange(counts.start, counts.stop, dtype=float))


def check_value_count(data: Dataset, name: str, count: float) -> None:
    if count > MOST_VALUES:
        raise RecourseError(
            f"Feature {name!r} has more than {MOST_VALUES:,} values to search, in steps of "
            f"{step_of(data.features[name]):g}. Give it a longer `step`, a `max_step` or a "
            "narrower `range`."
        )


def reach(data: Dataset, name: str, start: Floats, limits: Limits) -> tuple[Floats, Floats]:
    """Each person's least and greatest destination on the grid; NaN for a blank or a code."""
    if codes := data.features[name].special:
        start = np.where(np.isin(start, codes), np.nan, start)
    grid, column = Grid.of(data.features[name]), list(data.features).index(name)
    rise, fall = limits.rise[:, column], limits.fall[:, column]
    low = np.maximum(limits.low[:, column], start - fall * (1 + SLACK))
    high = np.minimum(limits.high[:, column], start + rise * (1 + SLACK))
    return grid.ceil(low), grid.floor(high)


def may_choose(data: Dataset, name: str, start: Floats, ends: Floats, limits: Limits) -> Mask:
    """Whether each of n people may move one feature to `ends`, (n, k) values on its grid."""
    low, high = reach(data, name, start, limits)
    allowed = (low[:, None] <= ends) & (ends <= high[:, None])
    feature = data.features[name]
    if feature.moves is not None:
        origins, destinations = (
            np.nan_to_num(codes, nan=-1).astype(int) for codes in (start[:, None], ends)
        )
        allowed &= _move_table(name, feature)[origins, destinations]
    return allowed


def changed(before: Floats, after: Floats) -> Mask:
    return (before != after) & ~(np.isnan(before) & np.isnan(after))


def may_make(data: Dataset, start: Floats, chosen: Floats, limits: Limits) -> Mask:
    """For each row, whether the person may make all those changes of their own."""
    picked = changed(start, chosen)
    allowed = picked.sum(axis=1) <= limits.max_changes
    for column, (name, feature) in enumerate(data.features.items()):
        if picked[:, column].any():
            own = chosen[:, column]
            in_reach = may_choose(data, name, start[:, column], own[:, None], limits)[:, 0]
            allowed &= ~picked[:, column] | (in_reach & (Grid.of(feature).floor(own) == own))
    return allowed


def _move_table(name: str, feature: Feature) -> Mask:
    """Origins by destinations. The last row and column, for a blank or unseen level, are False."""
    if feature.unknown_moves:
        raise RecourseError(
            f"The moves of feature {name!r} name {feature.unknown_moves[0]!r}, which the table "
            f"doesn't hold. Use its levels: {', '.join(feature.levels)}."
        )
    table = np.zeros((len(feature.levels) + 1,) * 2, dtype=bool)
    for start, ends in (feature.moves or {}).items():
        table[feature.levels.index(start), [feature.levels.index(end) for end in ends]] = True
    return table
