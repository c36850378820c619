"""Between frames of readable values and float matrices.

A number stays itself, a level becomes its position, a blank NaN, and an unknown level UNSEEN.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dummies import contradictory, held_as_dummies, level_positions
from recourse_assets.datasets.spelling import YES_NO, folded, grouped, level_key, matcher
from recourse_assets.errors import RecourseError
from recourse_assets.formulas.variables import UNSEEN


class Typed(Protocol):
    """A declared feature or a column of the reference."""

    @property
    def kind(self) -> str: ...
    @property
    def levels(self) -> tuple[str, ...]: ...
    @property
    def is_action(self) -> bool: ...
    @property
    def special(self) -> tuple[float, ...]: ...


@dataclass(frozen=True, eq=False)
class Encoded:
    """Rows that stand in for a frame, where building one would take longer than using it."""

    matrix: Floats
    columns: Mapping[str, Typed]

    def __getitem__(self, name: str) -> pd.Series:
        values = self.matrix[:, list(self.columns).index(name)]
        return pd.Series(decode_values(values, self.columns[name]))


def encode(frame: pd.DataFrame | Encoded, columns: Mapping[str, Typed]) -> Floats:
    """One row a person and one column a feature, in the order of `columns`.

    An action that the frame lacks is 0, and a category may come as its dummy columns.
    """
    if isinstance(frame, Encoded):
        if _layout(frame.columns) == _layout(columns):
            return np.array(frame.matrix, order="F")
        frame = decode(frame.matrix, frame.columns)
    dummies = {
        name: column
        for name, column in columns.items()
        if isinstance(column, Feature) and held_as_dummies(column, frame.columns)
    }
    absent = [
        name
        for name, column in columns.items()
        if not (name in frame.columns or name in dummies or column.is_action)
    ]
    if absent:
        raise RecourseError(f"The table lacks the feature columns {', '.join(absent)}.")
    matrix = np.zeros((len(frame), len(columns)), order="F")
    for position, (name, column) in enumerate(columns.items()):
        try:
            if name in dummies:
                matrix[:, position] = _encode_dummies(frame, name, dummies[name])
            elif name in frame.columns:
                matrix[:, position] = encode_values(frame[name], column)
        except (TypeError, ValueError) as error:
            raise RecourseError(f"Column {name!r} must hold numbers: {error}.") from error
    return matrix


def _layout(columns: Mapping[str, Typed]) -> list[tuple[str, tuple[str, ...]]]:
    return [(name, column.levels) for name, column in columns.items()]


def _encode_dummies(frame: pd.DataFrame, name: str, feature: Feature) -> Floats:
    names = list(feature.columns.values())
    flags = frame[names].astype("Float64").to_numpy(float, na_value=np.nan)
    wrong = contradictory(flags) | ~(np.isin(flags, (0, 1)) | np.isnan(flags)).all(axis=1)
    if wrong.any():
        raise RecourseError(
            f"Row {frame.index[wrong][0]} has no single level of {name!r}. "
            f"Make one of {', '.join(names)} 1 at most, and the others 0."
        )
    return level_positions(flags, feature)


def encode_amounts(frame: pd.DataFrame | Encoded, columns: Mapping[str, Typed]) -> Floats:
    """`encode` with special codes as blanks, for whatever would take one for an amount."""
    matrix = encode(frame, columns)
    for values, column in zip(matrix.T, columns.values(), strict=True):
        if column.special:
            values[np.isin(values, column.special)] = np.nan
    return matrix


def encode_values(values: Any, column: Typed) -> Floats:
    """`encode` for one feature's values, in any flat container. Levels match as in a file."""
    if not column.levels:
        series = values if isinstance(values, pd.Series) else pd.Series(values, copy=False)
        plain = isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf"
        if column.kind == "binary" and not pd.api.types.is_numeric_dtype(series):
            series = series.astype(object).map(_as_flag, na_action="ignore")
        # Looking for pandas' own blanks takes longer than the conversion.
        return series.to_numpy(float) if plain else series.to_numpy(float, na_value=np.nan)
    coded = pd.Categorical(values)
    positions = pd.Index(column.levels).get_indexer(coded.categories.astype(str))
    if len(unmatched := np.flatnonzero(positions == UNSEEN)):
        by_value, by_spelling = grouped(column.levels, level_key), matcher(column.levels)
        for place in unmatched:
            equal = by_value.get(level_key(value := coded.categories[place]), [])
            if (level := equal[0] if len(equal) == 1 else by_spelling(value)) is not None:
                positions[place] = column.levels.index(level)
    return np.append(positions, np.nan)[coded.codes]


def _as_flag(value: Any) -> Any:
    return YES_NO.get(folded(value), value)


def decode(
    matrix: Floats, columns: Mapping[str, Typed], index: pd.Index | None = None
) -> pd.DataFrame:
    """The frame, typed like `Dataset.X`, that `matrix` encodes."""
    values = {
        name: decode_values(matrix[:, position], column)
        for position, (name, column) in enumerate(columns.items())
    }
    return pd.DataFrame(values, index=index, copy=False)


def readable(value: float, column: Typed) -> Any:
    """One encoded value as plain Python: a level's name, a number, or None for a blank."""
    if math.isnan(value) or (column.levels and value < 0):
        return None
    if column.levels:
        return column.levels[int(value)]
    return int(value) if column.kind != "real" and value == int(value) else float(value)


def decode_values(values: Floats, column: Typed) -> Any:
    if column.levels:
        codes = np.nan_to_num(values, nan=UNSEEN).astype(np.int64)
        return pd.Categorical.from_codes(codes, column.levels, ordered=column.kind == "ordinal")
    whole = column.kind != "real" and np.array_equal(values, np.round(values))
    return values.astype(np.int64) if whole else values.copy()
