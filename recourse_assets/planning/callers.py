"""People as a caller holds them, and their plans in the same types."""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from recourse_assets.classifiers.levels import typed_levels
from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.costs.inputs import check_frames
from recourse_assets.datasets.dataset import Dataset, People
from recourse_assets.datasets.encoding import encode_values
from recourse_assets.datasets.spelling import folded, level_key

Someone: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, Any]
"""A frame of people, or one person."""

_VALUE_COLUMN = re.compile(r"(?:from|(?:alt\d+\.|tier\.)?to)\.(.+)", re.DOTALL)
_YES_NO = Feature(kind="binary")
_OPPOSITES = {"yes": "no", "y": "n", "true": "false", "t": "f", "1": "0"}
_OPPOSITES |= {no: yes for yes, no in _OPPOSITES.items()}


def as_frame(people: Someone) -> pd.DataFrame:
    if isinstance(people, Mapping | pd.Series):
        label = getattr(people, "name", None)
        return pd.DataFrame([dict(people)], index=[0 if label is None else label])
    frame = people.to_pandas() if hasattr(people, "to_pandas") else people
    check_frames(people=frame)
    return frame


def as_people(frame: pd.DataFrame, config: DatasetConfig) -> People:
    ids = frame.get(config.id)
    return People(
        frame,
        ids=None if ids is None else ids.astype("str"),
        recorded=frame.get(config.recorded_score),
    )


def without_missing_codes(people: pd.DataFrame, config: DatasetConfig) -> pd.DataFrame:
    """With blanks where a file's reader would put them."""
    blanked = {}
    for name in config.features.keys() & set(people.columns):
        if codes := set(map(level_key, config.missing_codes(name))):
            held = [value for value in people[name].unique() if level_key(value) in codes]
            blanked[name] = people[name].mask(people[name].isin(held))
    return people.assign(**blanked)


def in_callers_types(plans: pd.DataFrame, people: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """Levels and yes/no values as `people` holds them. Numbers stay floats, in its precision."""
    features = dict(data.with_derived.features)
    features |= {name: _YES_NO for each in data.features.values() for name in each.columns.values()}
    retyped = {}
    for column in plans:
        name = found[1] if (found := _VALUE_COLUMN.fullmatch(column)) else None
        if name in features and name in people:
            retyped[column] = _like(plans[column], people[name], features[name])
    return plans.assign(**retyped)


def _like(values: pd.Series, given: pd.Series, feature: Feature) -> Any:
    dtype = given.dtype
    if feature.is_number or (not feature.has_levels and dtype.kind in "iuf"):
        return values.to_numpy(np.float32) if dtype == np.float32 else values.array
    if given.dropna().empty and not isinstance(dtype, pd.CategoricalDtype):
        return values.array
    spelling = _spelling(given, feature)
    codes = np.nan_to_num(encode_values(values, feature), nan=-1).astype(np.int64)
    spelled = pd.Categorical.from_codes(codes, spelling, ordered=feature.kind == "ordinal")
    if isinstance(dtype, pd.CategoricalDtype):
        categories = dtype.categories.union(spelled.categories, sort=False)
        return spelled.set_categories(categories, ordered=dtype.ordered)
    if isinstance(spelling[0], str):
        return spelled
    # The integers and booleans of numpy can't hold the blanks of those who have no plan.
    with_blanks = pd.array(spelling).take(codes, allow_fill=True)
    fits = dtype.kind == "f" or (dtype.kind == with_blanks.dtype.kind and (codes >= 0).all())
    return with_blanks.astype(dtype) if fits else with_blanks


def _spelling(given: pd.Series, feature: Feature) -> list[Any]:
    """The caller's value for each level. One that nobody holds is spelled like the others."""
    held = pd.Categorical(given).categories.tolist()
    own = dict(zip(encode_values(held, feature), held, strict=True))
    is_text = not held or isinstance(held[0], str)
    if feature.has_levels:
        usual = feature.levels if is_text else typed_levels(feature) or feature.levels
    elif is_text and held:
        usual = (_opposite(held[0]),) * 2
    else:
        usual = (False, True) if held and isinstance(held[0], bool) else (0, 1)
    return [own.get(position, value) for position, value in enumerate(usual)]


def _opposite(answer: str) -> str:
    word = _OPPOSITES[folded(answer)]
    return word.upper() if answer.isupper() else word.title() if answer.istitle() else word
