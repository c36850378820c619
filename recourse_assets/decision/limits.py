"""How far each person may move each feature: the dataset's rules, with personal overrides."""

from dataclasses import dataclass, fields
from typing import Any, Self, get_args

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.config.features import Action, Feature
from recourse_assets.config.planning import declared_range
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError

_KEYS = {
    "category": ("action",),
    "binary": ("action",),
    "ordinal": ("action", "max_step"),
    "integer": ("action", "max_step", "min", "max"),
    "real": ("action", "max_step", "min", "max"),
}


@dataclass(frozen=True, eq=False)
class Limits:
    """One row a person and one column a feature, in encoded values."""

    low: Floats
    high: Floats
    rise: Floats
    """The longest step up: 0 where the feature may not rise, inf where any step will do."""
    fall: Floats
    max_changes: Ints

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def limits_of(
    data: Dataset,
    count: int,
    max_changes: int | None = None,
    overrides: pd.DataFrame | None = None,
) -> Limits:
    """The limits of `count` people, with whom the rows of `overrides` are matched by position.

    Its columns are `max_changes` and `action.F`, `min.F`, `max.F` and `max_step.F` for a feature
    F. A blank keeps the dataset's rule.
    """
    given = pd.DataFrame() if overrides is None else overrides
    _check_columns(given, data)
    columns = [_feature_limits(name, feature, given) for name, feature in data.features.items()]
    shape = (count, len(columns))
    low, high, rise, fall = (
        np.broadcast_to(np.column_stack(np.broadcast_arrays(*part)), shape)
        for part in zip(*columns, strict=True)
    )
    default = max_changes or data.config.plans.max_changes or len(columns)
    most = _numbers(given, "max_changes", default)
    _refuse(given, "max_changes", (most < 0) | (most % 1 > 0), "use a whole number, 0 or more")
    most = np.minimum(most, len(columns)).astype(np.int64)
    return Limits(low, high, rise, fall, np.broadcast_to(most, count))


def _feature_limits(name: str, feature: Feature, given: pd.DataFrame) -> tuple[Floats, ...]:
    least, greatest = declared_range(feature) or (-np.inf, np.inf)
    low, high = _numbers(given, f"min.{name}", least), _numbers(given, f"max.{name}", greatest)
    if f"min.{name}" in given and f"max.{name}" in given:
        both = given[[f"min.{name}", f"max.{name}"]].notna().all(axis=1).to_numpy()
        _refuse(given, f"min.{name}", both & (low > high), f"keep it at or below max.{name}")
    longest = _numbers(given, f"max_step.{name}", feature.max_step or np.inf)
    _refuse(given, f"max_step.{name}", longest < 0, "use 0 or more")

    action, column = np.array([feature.action]), f"action.{name}"
    if column in given:
        action = given[column].astype(object).fillna(feature.action).to_numpy(dtype=str)
        known = ("any", "fixed") if feature.kind == "category" else get_args(Action)
        _refuse(given, column, ~np.isin(action, known), f"use one of {', '.join(known)}")
    rise, fall = (
        np.where((action == "any") | (action == way), longest, 0) for way in ("up", "down")
    )
    return low, high, rise, fall


def _numbers(given: pd.DataFrame, column: str, default: float) -> Floats:
    if column not in given:
        return np.array([default], dtype=float)
    numbers = pd.to_numeric(given[column], errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    _refuse(given, column, given[column].notna().to_numpy() & ~np.isfinite(numbers), "use a number")
    return np.where(np.isnan(numbers), default, numbers)


def rule_names(data: Dataset) -> list[str]:
    """Of every personal rule that this dataset can take."""
    names = (f"{key}.{name}" for name, spec in data.features.items() for key in _KEYS[spec.kind])
    return ["max_changes", *names]


def _check_columns(given: pd.DataFrame, data: Dataset) -> None:
    known = set(rule_names(data))
    for column in (name for name in given if name not in known):
        raise RecourseError(
            f"The overrides have an unknown column {column!r}. Use max_changes, action.FEATURE, "
            "or, for numbers, min.FEATURE, max.FEATURE and max_step.FEATURE."
        )


def _refuse(given: pd.DataFrame, column: str, wrong: Mask, fix: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise RecourseError(
            f"The override {column} for person {given.index[row]} is "
            f"'{given[column].iloc[row]}'; {fix}."
        )
