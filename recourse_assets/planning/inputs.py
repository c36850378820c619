"""What a caller hands to a search, checked in the same way for every method."""

from numbers import Integral, Real

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.forms import unseen_as_blank
from recourse_assets.classifiers.wiring import single_precision
from recourse_assets.costs.inputs import check_frames
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.grid import Grid
from recourse_assets.errors import RecourseError

MOST_ALTERNATIVES = 20


def check_aim(cutoff: float, margin: float) -> None:
    if not (isinstance(cutoff, Real) and 0 < float(cutoff) < 1):
        raise RecourseError(f"cutoff is {cutoff!r}; use a chance between 0 and 1.")
    if not (isinstance(margin, Real) and 0 <= float(margin) < 1 - cutoff):
        raise RecourseError(f"margin is {margin!r}; use 0 or more, with cutoff + margin below 1.")


def check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and not (isinstance(count, Integral) and count >= 1):
            raise RecourseError(f"{name} is {count!r}; use a whole number, 1 or more.")


def encode_people(people: pd.DataFrame, data: Dataset) -> Floats:
    check_frames(people=people)
    has_levels = np.array([feature.has_levels for feature in data.features.values()])
    start = unseen_as_blank(encode(people, data.features), has_levels)
    binary = np.array([feature.kind == "binary" for feature in data.features.values()])
    for row, column in np.argwhere(np.isinf(start))[:1]:
        raise RecourseError(
            f"Person {people.index[row]} has an infinite {list(data.features)[column]!r}. "
            "Give a number, or leave it blank."
        )
    flags = start[:, binary]
    for row, flag in np.argwhere((flags != 0) & (flags != 1) & ~np.isnan(flags))[:1]:
        name = list(data.features)[np.flatnonzero(binary)[flag]]
        raise RecourseError(
            f"Person {people.index[row]} has {flags[row, flag]:g} for the yes/no feature "
            f"{name!r}. Give 0 or 1, or leave it blank."
        )
    for name in single_precision(people, data.features):
        # float32 holds 0.8 as 0.80000001, from which a step of 0.3 would not reach 0.5.
        grid, values = Grid.of(data.features[name]), start[:, list(data.features).index(name)]
        nearest = grid.floor(values + grid.step / 2)
        np.copyto(values, nearest, where=nearest.astype(np.float32) == values)
    return start


def check_effort(time_limit: float | None, alternatives: int) -> None:
    if time_limit is not None and not time_limit > 0:
        raise RecourseError(f"time_limit is {time_limit}; use seconds above 0, or None.")
    if alternatives > MOST_ALTERNATIVES:
        raise RecourseError(f"alternatives is {alternatives}; use at most {MOST_ALTERNATIVES}.")
