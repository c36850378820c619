"""The columns that a classifier is given: features, their dummies and derived values."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.readers import READERS, reader_of
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode_values
from recourse_assets.datasets.spelling import listed
from recourse_assets.errors import RecourseError

_DUMMY = Feature(kind="binary")


@dataclass(frozen=True, eq=False)
class Input:
    """One column that the classifier is given."""

    name: str
    position: int
    feature: Feature
    spelling: tuple[Any, ...] = ()
    """Each level as the classifier knows it, where that differs from its name."""
    blank: Any = np.nan
    """What it knows a blank level as."""
    categories: tuple[Any, ...] = ()
    """The categories of a model that takes them natively, in its own order."""
    single: bool = False
    """Whether it is given as float32. A scaler then rounds differently, which a split can tell."""
    is_dummy: bool = False

    @property
    def seen_as(self) -> Feature:
        """The kind of column that the classifier takes it for."""
        return _DUMMY if self.is_dummy else self.feature

    def values(self, encoded: Floats) -> Any:
        values = decode_values(encoded[:, self.position], self.feature)
        if self.single:
            values = values.astype(np.float32)
        if self.spelling:
            values = pd.Series([*self.spelling, self.blank]).to_numpy()[values.codes]
        if not self.categories:
            return values
        present = pd.Series(values).dropna().unique()
        categories = pd.Index(dict.fromkeys([*self.categories, *present]).keys())
        return pd.Categorical.from_codes(categories.get_indexer(np.asarray(values)), categories)


def inputs_of(first: Any, data: Dataset) -> tuple[list[Input | None], tuple[str, ...], bool]:
    """What the first step was fitted on, with None for a column that the dataset lacks.

    Then the names of those, and whether the step knows its columns by name.
    """
    names = reader_of(first).column_names(first)
    if names is None or any(reader.made_up(names) for reader in READERS):
        count = reader_of(first).column_count(first) if names is None else len(names)
        return [*_unnamed(count, data)], (), count is None
    readable = _readable(data)
    offered = [*_columns(readable, data, dummies=False), *_columns(readable, data, dummies=True)]
    # Every reader is asked, as a wrapper hands on the names of the model inside it.
    named = {reader.stored_name(column.name): column for reader in READERS for column in offered}
    named |= {column.name: column for column in offered}
    names = [str(name) for name in names]
    given = [replace(named[name], name=name) if name in named else None for name in names]
    return given, tuple(name for name in names if name not in named), True


def _readable(data: Dataset) -> list[str]:
    return [name for name, feature in data.features.items() if not feature.is_action]


def _unnamed(count: int | None, data: Dataset) -> list[Input]:
    """The one way to make up `count` columns. A model that doesn't say how many gets the most."""
    config = data.config
    choices = [config.inputs] if config.inputs else [_readable(data), list(config.features)]
    layouts = {
        tuple(column.name for column in layout): layout
        for dummies in (True, False)
        for layout in (_columns(names, data, dummies=dummies) for names in choices)
    }
    fitting: dict[tuple[int, ...], list[Input]] = {}
    for layout in layouts.values():
        if count in (None, len(layout)):
            fitting.setdefault(tuple(dict.fromkeys(column.position for column in layout)), layout)
    if count is None or len(fitting) == 1:
        return next(iter(fitting.values()))
    ways = "; or ".join(f"{len(names)}: {listed(names, 12)}" for names in layouts)
    raise RecourseError(
        f"The classifier was fitted on {count} unnamed columns, which "
        f"{'could be more than one' if fitting else 'is none'} of the dataset's choices ({ways}). "
        "Fit it on a DataFrame, or list what it reads, in its order, as `inputs`."
    )


def _columns(names: Iterable[str], data: Dataset, *, dummies: bool) -> list[Input]:
    positions, columns = {name: place for place, name in enumerate(data.features)}, []
    for name in names:
        whole = Input(name, positions[name], data.features[name])
        columns += _dummies(whole) if dummies and whole.feature.columns else [whole]
    return columns


def _dummies(category: Input) -> list[Input]:
    """All zeros is a blank, unless it stands for a level."""
    feature = category.feature
    blank = 0 if feature.dropped_level is None else np.nan
    return [
        replace(
            category,
            name=name,
            spelling=tuple(int(each == level) for each in feature.levels),
            blank=blank,
            is_dummy=True,
        )
        for level, name in feature.columns.items()
    ]
