"""Between frames of readable values and float matrices.

A number stays itself, a level becomes its position, a blank NaN, and an unknown level UNSEEN.
"""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.errors import RecourseError

UNSEEN = -1


class Typed(Protocol):
    """A declared feature or a column of the reference."""

    @property
    def kind(self) -> str: ...
    @property
    def levels(self) -> tuple[str, ...]: ...


def encode(frame: pd.DataFrame, columns: Mapping[str, Typed]) -> Floats:
    """One row a person and one column a feature, in the order of `columns`."""
    absent = [name for name in columns if name not in frame.columns]
    if absent:
        raise RecourseError(f"The table lacks the feature columns {', '.join(absent)}.")
    matrix = np.empty((len(frame), len(columns)), order="F")
    for position, (name, column) in enumerate(columns.items()):
        try:
            matrix[:, position] = encode_values(frame[name], column)
        except (TypeError, ValueError) as error:
            raise RecourseError(f"Column {name!r} must hold numbers: {error}.") from error
    return matrix


def encode_values(values: Any, column: Typed) -> Floats:
    """`encode` for one feature's values, in any one-dimensional container."""
    if not column.levels:
        series = values if isinstance(values, pd.Series) else pd.Series(values, copy=False)
        plain = isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf"
        # Looking for pandas' own blanks takes longer than the conversion.
        return series.to_numpy(float) if plain else series.to_numpy(float, na_value=np.nan)
    coded = pd.Categorical(values)
    positions = pd.Index(column.levels).get_indexer(coded.categories.astype(str))
    return np.append(positions, np.nan)[coded.codes]


def decode(
    matrix: Floats, columns: Mapping[str, Typed], index: pd.Index | None = None
) -> pd.DataFrame:
    """The frame, typed like `Dataset.X`, that `matrix` encodes."""
    values = {
        name: decode_values(matrix[:, position], column)
        for position, (name, column) in enumerate(columns.items())
    }
    return pd.DataFrame(values, index=index, copy=False)


def decode_values(values: Floats, column: Typed) -> Any:
    if column.levels:
        codes = np.nan_to_num(values, nan=UNSEEN).astype(np.int64)
        return pd.Categorical.from_codes(codes, column.levels, ordered=column.kind == "ordinal")
    whole = column.kind != "real" and np.array_equal(values, np.round(values))
    return values.astype(np.int64) if whole else values.copy()
