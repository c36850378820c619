"""One person's values, from a mapping, with each fault put down to its field."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.config.features import Feature
from recourse_assets.config.size_limits import MAX_REAL
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.dummies import held_as_dummies
from recourse_assets.datasets.encoding import encode, encode_values
from recourse_assets.datasets.spelling import YES_NO, folded, level_key
from recourse_assets.errors import FieldError, RecourseError


def encode_person(person: Mapping[str, Any], data: Dataset) -> Floats:
    """One row, like `encode`'s. Other keys are ignored, and so is an action: it starts at 0."""
    row = np.zeros((1, len(data.features)))
    for column, (name, feature) in enumerate(data.features.items()):
        if feature.columns and held_as_dummies(feature, pd.Index(list(person))):
            row[0, column] = _from_dummies(person, name, feature)
        elif feature.is_action:
            continue
        elif name in person:
            row[0, column] = _encoded(person[name], name, feature, data.config.missing_codes(name))
        else:
            raise FieldError(f"{name!r} is missing. Give it, or null if it is blank.", name)
    return row


def far_from_the_table(row: Floats, data: Dataset) -> Iterator[str]:
    """A warning for each number that may be a slip, or in another unit."""
    for (name, feature), value in zip(data.features.items(), row.tolist(), strict=True):
        column = data.reference.columns[name]
        width = column.high - column.low
        is_far = (
            value < 0 <= column.low or value < column.low - width or value > column.high + width
        )
        if is_far and feature.is_number and value not in feature.special:
            yield f"Check {name}: the table holds only {column.low:,.10g} to {column.high:,.10g}."


def _encoded(value: Any, name: str, feature: Feature, missing: Sequence[object]) -> float:
    if not pd.api.types.is_scalar(value):
        raise FieldError(f"{name!r} must be one value, not a {type(value).__name__}.", name)
    if pd.isna(value) or (missing and level_key(value) in map(level_key, missing)):
        return math.nan
    if feature.has_levels:
        known = value in feature.levels
        return feature.levels.index(value) if known else encode_values([value], feature)[0]
    is_flag = feature.kind == "binary"
    try:
        number = float(YES_NO.get(folded(value), value) if is_flag else value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if is_flag and number not in (0, 1):
        raise FieldError(f"{name!r} must be yes or no, 1 or 0.", name)
    if not abs(number) <= MAX_REAL:
        raise FieldError(f"{name!r} must be a number, of at most {MAX_REAL:g} either way.", name)
    return number


def _from_dummies(person: Mapping[str, Any], name: str, feature: Feature) -> float:
    try:
        dummies = pd.DataFrame({column: [person[column]] for column in feature.columns.values()})
        return float(encode(dummies, {name: feature}).item())
    except RecourseError as error:
        raise FieldError(str(error), name) from error
