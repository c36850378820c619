"""A table's feature columns, typed like `Dataset.X`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from recourse_assets.arrays import Mask
from recourse_assets.config.features import Feature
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
        if feature.has_levels:
            levels = read_levels(table, name, feature.levels, missing(name))
            columns[name] = levels.as_ordered() if feature.kind == "ordinal" else levels
        elif feature.is_number:
            columns[name] = decode_values(numbers.pop(name), feature)
        else:
            columns[name] = decode_values(read_yes_no(table, name, missing(name)), feature)
    return pd.DataFrame(columns)


def unlisted(frame: pd.DataFrame, features: Mapping[str, Feature]) -> dict[str, Mask]:
    """For each feature that lists levels, the rows that hold another, if there are any."""
    return {
        name: frame[name].cat.codes.to_numpy() >= len(feature.levels)
        for name, feature in features.items()
        if feature.levels and len(frame[name].cat.categories) > len(feature.levels)
    }
