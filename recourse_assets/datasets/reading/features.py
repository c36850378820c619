"""A table's feature columns, typed like `Dataset.X`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Mask
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dummies import contradictory, held_as_dummies, level_positions
from recourse_assets.datasets.encoding import decode_values
from recourse_assets.datasets.reading.levels import read_levels, read_yes_no
from recourse_assets.datasets.reading.numbers import read_numbers
from recourse_assets.datasets.reading.table import Table


def read_features(
    table: Table, features: Mapping[str, Feature], missing: Callable[[str], Sequence[object]]
) -> pd.DataFrame:
    """Levels that a feature doesn't list are kept, after its own; see `unlisted`."""
    numbers = read_numbers(
        table,
        {name: missing(name) for name, feature in features.items() if feature.is_number},
        whole={name for name, feature in features.items() if feature.kind == "integer"},
    )
    columns: dict[str, Any] = {}
    for name, feature in features.items():
        if held_as_dummies(feature, table.cells):
            columns[name] = decode_values(_read_dummies(table, name, feature, missing), feature)
            table.cells[name] = columns[name]  # So that it can be the group as well.
        elif feature.has_levels:
            levels = read_levels(table, name, feature.levels, missing(name))
            columns[name] = levels.as_ordered() if feature.kind == "ordinal" else levels
        elif feature.is_number:
            columns[name] = decode_values(numbers.pop(name), feature)
        else:
            columns[name] = decode_values(read_yes_no(table, name, missing(name)), feature)
    return pd.DataFrame(columns)


def _read_dummies(
    table: Table, name: str, feature: Feature, missing: Callable[[str], Sequence[object]]
) -> Floats:
    columns = list(feature.columns.values())
    flags = np.column_stack([read_yes_no(table, column, missing(name)) for column in columns])
    if (wrong := contradictory(flags)).any():
        first, second = np.flatnonzero(flags[wrong][0] == 1)[:2]
        advice = f"is on, and so is {columns[second]!r}, but {name!r} has one level. Correct one."
        table.refuse(columns[first], wrong, advice)
    return level_positions(flags, feature)


def unlisted(frame: pd.DataFrame, features: Mapping[str, Feature]) -> dict[str, Mask]:
    """For each feature that lists levels, the rows that hold another, if there are any."""
    return {
        name: frame[name].cat.codes.to_numpy() >= len(feature.levels)
        for name, feature in features.items()
        if feature.levels and len(frame[name].cat.categories) > len(feature.levels)
    }
