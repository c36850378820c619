"""Judging a labeller by pairs whose answer is certain: the same change, but longer."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recourse_assets.comparisons.pairs import SIDES, side
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode, encode
from recourse_assets.datasets.reference import Column
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.agreement import position_bias

SHORTER_BY = 3
GOOD_ACCURACY = 0.9
NOTABLE_BIAS = 0.1


@dataclass(frozen=True)
class Marks:
    pairs: int
    right: int
    """Pairs whose label, from both orders together, names the longer change."""
    answers: int
    usable: int
    accuracy: float
    """Of the usable answers, one by one. A tie is wrong."""
    position_bias: float

    @property
    def verdict(self) -> str:
        if self.right >= GOOD_ACCURACY * self.pairs:
            return "It can tell a longer change from a shorter one, which is the least it must do."
        if self.usable < GOOD_ACCURACY * self.answers:
            return "Too many answers were unusable. Don't buy labels with these settings."
        if abs(self.position_bias) > NOTABLE_BIAS:
            return "It goes by which person comes first. Don't buy labels from it."
        return "It gets too many certain answers wrong. Don't buy labels from it."


def certain_pairs(recourses: pd.DataFrame, data: Dataset, count: int) -> pd.DataFrame:
    """A changes one feature, and B is the same person going a third as far. Features take turns."""
    columns = data.reference.columns
    starts, ends = (encode(side(recourses, end), columns) for end in ("from", "to"))
    moved = (starts != ends) & ~np.isnan(starts)
    shorter = ends.copy()
    found: list[tuple[int, int]] = []  # each row, after its turn
    for i, column in enumerate(columns.values()):
        if column.kind not in ("integer", "real", "ordinal"):
            continue
        moves: dict[tuple[float, float], int] = {}
        for row in np.flatnonzero(moved[:, i] & (moved.sum(axis=1) == 1)):
            if len(moves) == count:
                break
            if (middle := _part_way(starts[row, i], ends[row, i], column)) is not None:
                shorter[row, i] = middle
                moves.setdefault((starts[row, i], ends[row, i]), int(row))
        found += enumerate(moves.values())
    rows = [row for _, row in sorted(found)[:count]]
    if not rows:
        raise RecourseError(
            f"No change in {data.name!r} has a shorter version, so no answer is certain. That "
            "takes a number or an ordinal feature with three values or more."
        )
    sides = zip(SIDES, (starts, ends, starts, shorter), strict=True)
    pairs = [decode(values[rows], columns).add_prefix(f"{name}.") for name, values in sides]
    return pd.concat(pairs, axis=1).assign(id=[f"check-{row}" for row in rows])


def marks_for(labels: pd.DataFrame, votes: pd.DataFrame) -> Marks:
    """From the labels of `certain_pairs`, and the single votes behind them."""
    usable = votes["harder"].dropna()
    return Marks(
        pairs=len(labels),
        right=int((labels["harder"] == "a").sum()),
        answers=len(votes),
        usable=len(usable),
        accuracy=float((usable == "a").mean()),
        position_bias=position_bias(votes),
    )


def _part_way(start: float, end: float, column: Column) -> float | None:
    """A value that the feature can take, strictly between the two."""
    step = (end - start) / SHORTER_BY
    if column.values:
        middle = min(column.values, key=lambda value: abs(value - start - step))
    else:
        two_digits = 10.0 ** (math.floor(math.log10(abs(step))) - 1)
        unit = column.action_step or (two_digits if column.kind == "real" else 1)
        middle = float(f"{start + round(step / unit) * unit:.12g}")
    between = min(start, end) < middle < max(start, end)
    return middle if between and middle not in column.special else None
