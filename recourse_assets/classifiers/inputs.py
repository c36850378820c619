"""The columns that a classifier is given: features, their dummies and derived values."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.layouts import layout_of
from recourse_assets.classifiers.readers import READERS, reader_of
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode_values
from recourse_assets.datasets.spelling import level_key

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
    known: tuple[Any, ...] = ()
    """The values that the classifier recorded when it was fitted, if it did."""
    categories: tuple[Any, ...] = ()
    """The categories of a model that takes them natively, in its own order."""
    single: bool = False
    """Whether it is given as float32. A scaler then rounds differently, which a split can tell."""
    is_dummy: bool = False
    spelling_is_open: bool = False
    """Whether nothing in the classifier tells how it spells the levels."""

    @property
    def seen_as(self) -> Feature:
        """The kind of column that the classifier takes it for."""
        return _DUMMY if self.is_dummy else self.feature

    @property
    def is_coded_by_position(self) -> bool:
        levels = self.seen_as.levels
        positions = tuple(range(len(levels)))
        return self.spelling == positions != tuple(map(level_key, levels))

    @property
    def is_plain(self) -> bool:
        """Whether it is given just as it is encoded."""
        return not (self.feature.has_levels or self.spelling or self.single)

    def values(self, encoded: Floats) -> Any:
        values = encoded[:, self.position]
        if self.spelling:
            codes = np.nan_to_num(values, nan=-1).astype(np.int64)
            blanks = [self.blank] * bool((codes < 0).any())
            values = pd.Series([*self.spelling, *blanks]).to_numpy()[codes]
        else:
            values = decode_values(values, self.feature)
            values = values.astype(np.float32) if self.single else values
        if not self.categories:
            return values
        present = pd.Series(values).dropna().unique()
        categories = pd.Index(dict.fromkeys([*self.categories, *present]).keys())
        return pd.Categorical.from_codes(categories.get_indexer(np.asarray(values)), categories)


def inputs_of(first: Any, data: Dataset) -> tuple[list[Input | None], tuple[str, ...], bool]:
    """What the first step was fitted on, with None for a column that the dataset lacks.

    Then the names of those, and whether the step knows its columns by name.
    """
    offered = _offered(data)
    names = reader_of(first).column_names(first)
    if names is None or any(reader.made_up(names) for reader in READERS):
        count = reader_of(first).column_count(first) if names is None else len(names)
        return [offered[name] for name in layout_of(count, data.config)], (), count is None
    # Every reader is asked, as a wrapper hands on the names of the model inside it.
    named = {reader.stored_name(name): offered[name] for reader in READERS for name in offered}
    named |= offered
    names = [str(name) for name in names]
    given = [replace(named[name], name=name) if name in named else None for name in names]
    return given, tuple(name for name in names if name not in named), True


def _offered(data: Dataset) -> dict[str, Input]:
    whole = [
        Input(name, position, feature)
        for position, (name, feature) in enumerate(data.features.items())
        if not feature.is_action
    ]
    return {column.name: column for each in whole for column in (each, *_dummies(each))}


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
