"""What a caller hands to a search, checked in the same way for every method."""

from numbers import Integral, Real

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.forms import unseen_as_blank
from recourse_assets.classifiers.wiring import single_precision
from recourse_assets.costs.base import Cost
from recourse_assets.costs.inputs import check_frames
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode, encode
from recourse_assets.decision.grid import Grid
from recourse_assets.errors import RecourseError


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


def match_overrides(overrides: pd.DataFrame | None, people: pd.DataFrame) -> pd.DataFrame | None:
    """One row a person, in their order."""
    if overrides is None:
        return None
    check_frames(overrides=overrides)
    theirs, ours = overrides.index, people.index
    if theirs.equals(ours):
        return overrides
    if theirs.has_duplicates:
        twice = theirs[theirs.duplicated()][0]
        raise RecourseError(f"The overrides have two rows for person {twice}. Merge them.")
    unlike = is_numeric_dtype(theirs) != is_numeric_dtype(ours)
    if unlike and len(theirs) and len(ours) and not theirs.isin(ours).any():
        raise RecourseError(
            f"The overrides are indexed by {theirs.dtype} and the people by {ours.dtype}, so no "
            "personal rule would apply. Index both by the same ids."
        )
    return overrides.reindex(ours)


def price_plans(cost: Cost, data: Dataset, start: Floats, chosen: Floats) -> Floats:
    """What any function charges for encoded plans. Infinity means that it forbids one."""
    if not len(start):
        return np.zeros(0)
    before, after = (decode(rows, data.features) for rows in (start, chosen))
    prices = np.asarray(cost(before, after), dtype=float)
    if prices.shape != (len(start),):
        raise RecourseError(
            f"A cost must return one number a row. For {len(start)} rows it returned "
            f"shape {prices.shape}."
        )
    for row in np.flatnonzero(~(prices >= 0))[:1]:
        raise RecourseError(
            f"The cost is {prices[row]:g} from {before.iloc[row].to_dict()} to "
            f"{after.iloc[row].to_dict()}. It must be 0 or more, even where a value is blank; "
            "infinity forbids a change."
        )
    return prices
