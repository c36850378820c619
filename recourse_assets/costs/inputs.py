"""What users hand to a cost, as the float matrices that costs compute on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recourse_assets.arrays import Floats, Mask
from recourse_assets.datasets.encoding import Typed, encode_amounts, encode_values
from recourse_assets.errors import RecourseError
from recourse_assets.formulas.variables import UNSEEN


def check_frames(**frames: object) -> None:
    for name, frame in frames.items():
        if not isinstance(frame, pd.DataFrame):
            raise RecourseError(
                f"`{name}` is a {type(frame).__name__}. Give a DataFrame with named columns; "
                "for one row, use `.iloc[[row]]`."
            )


def check_cost(cost: object) -> None:
    if not callable(cost):
        raise RecourseError(
            f"`cost` is a {type(cost).__name__}. Give a function of (before, after), such as "
            "distance('l1', data) or the result of fit_cost."
        )


def encode_change(
    before: pd.DataFrame, after: pd.DataFrame, columns: Mapping[str, Typed]
) -> tuple[Floats, Floats]:
    """The encoded starts and ends. A special code is blank, and two unseen levels differ."""
    check_frames(before=before, after=after)
    if len(before) != len(after):
        raise RecourseError(
            f"A cost matches rows by position, but `before` has {len(before)} rows "
            f"and `after` has {len(after)}. Give two frames of the same length."
        )
    starts, ends = encode_amounts(before, columns), encode_amounts(after, columns)
    for position, (name, column) in enumerate(columns.items()):
        start, end = starts[:, position], ends[:, position]
        if column.levels and len(rows := np.flatnonzero((start == UNSEEN) & (end == UNSEEN))):
            old, new = (frame[name].iloc[rows].to_numpy(dtype=str) for frame in (before, after))
            end[rows[old != new]] = UNSEEN - 1
        elif np.isinf(start).any() or np.isinf(end).any():
            raise RecourseError(f"Column {name!r} holds an infinity. Use a number or a blank.")
    return starts, ends


def moved(starts: Floats, ends: Floats) -> Mask:
    """A blank at either end is no move."""
    return (ends > starts) | (ends < starts)


def encode_destinations(destinations: NDArray[Any], column: Typed) -> Floats:
    """The second argument of a `PriceList`, encoded."""
    if column.levels:
        return encode_values(destinations, column)
    return np.asarray(destinations, dtype=float)
