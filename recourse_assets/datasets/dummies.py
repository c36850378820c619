"""Categories that a table holds as one column of zeros and ones a level."""

from collections.abc import Collection

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.config.features import Feature


def held_as_dummies(feature: Feature, header: Collection[object]) -> bool:
    return bool(feature.columns) and all(column in header for column in feature.columns.values())


def contradictory(flags: Floats) -> Mask:
    """The rows with two levels on. `flags` has a column for each of a feature's `columns`."""
    return (flags == 1).sum(axis=1) > 1


def level_positions(flags: Floats, feature: Feature) -> Floats:
    """Each row's encoded level. All zeros is the dropped level, or a blank if none is dropped."""
    positions = np.array([feature.levels.index(level) for level in feature.columns])
    dropped = feature.dropped_level
    if_none = np.nan if dropped is None else feature.levels.index(dropped)
    on, off = flags == 1, flags == 0
    return np.select(
        [on.any(axis=1), off.all(axis=1)], [positions[on.argmax(axis=1)], if_none], np.nan
    )
