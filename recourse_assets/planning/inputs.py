"""What a caller hands to a search, checked in the same way for every method."""

from numbers import Integral, Real

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.forms import unseen_as_blank
from recourse_assets.classifiers.wiring import single_precision
from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.costs.inputs import check_frames
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.grid import Grid
from recourse_assets.errors import RecourseError
from recourse_assets.formulas.parsing import Formula

MOST_ALTERNATIVES = 20


def check_aim(cutoff: float | Formula, margin: float, config: DatasetConfig) -> None:
    is_chance, is_formula = config.score == "probability", isinstance(cutoff, Formula)
    low, high = (0, 1) if is_chance else (-np.inf, np.inf)
    if not (is_formula or (isinstance(cutoff, Real) and low < float(cutoff) < high)):
        wanted = "a chance between 0 and 1" if is_chance else "a number"
        raise RecourseError(f"cutoff is {cutoff!r}; use {wanted}.")
    room = (
        high if isinstance(cutoff, Formula) else high - cutoff if config.sign > 0 else cutoff - low
    )
    if not (isinstance(margin, Real) and 0 <= float(margin) < room):
        within = ", with the aim between 0 and 1" * is_chance
        raise RecourseError(f"margin is {margin!r}; use 0 or more{within}.")


def check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and not (isinstance(count, Integral) and count >= 1):
            raise RecourseError(f"{name} is {count!r}; use a whole number, 1 or more.")


def encode_people(people: pd.DataFrame, data: Dataset) -> Floats:
    check_frames(people=people)
    has_levels = np.array([feature.has_levels for feature in data.features.values()])
    # Everyone starts an action at 0, whatever a column that happens to have its name holds.
    actions = [name for name, feature in data.features.items() if feature.is_action]
    people = people.drop(columns=actions, errors="ignore")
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
        nearest = grid.nearest(values)
        np.copyto(values, nearest, where=nearest.astype(np.float32) == values)
    return start


def check_effort(time_limit: float | None, alternatives: int) -> None:
    if time_limit is not None and not time_limit > 0:
        raise RecourseError(f"time_limit is {time_limit}; use seconds above 0, or None.")
    if alternatives > MOST_ALTERNATIVES:
        raise RecourseError(f"alternatives is {alternatives}; use at most {MOST_ALTERNATIVES}.")
