"""The people whom the desk can look up."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.datasets.dataset import People
from recourse_assets.datasets.spelling import tidy


@dataclass(frozen=True)
class Applicant:
    row: int
    """As `recourse plan` prints it."""
    name: str
    """Their id, or without one their row."""
    person: dict[str, Any]
    """As a request would give them, with None for a blank."""


@dataclass(frozen=True, eq=False)
class Applicants:
    people: People
    config: DatasetConfig

    def __len__(self) -> int:
        return len(self.people.X)

    def __iter__(self) -> Iterator[Applicant]:
        return map(self._at, range(len(self)))

    @property
    def have_ids(self) -> bool:
        return self.people.ids is not None

    def named(self, name: str) -> Iterator[Applicant]:
        """Several people may share an id."""
        return map(self._at, np.flatnonzero(self._names == tidy(name)).tolist())

    def in_row(self, row: str) -> Iterator[Applicant]:
        return map(self._at, np.flatnonzero(self._rows == row).tolist())

    def _at(self, position: int) -> Applicant:
        values = self.people.X.iloc[[position]][list(self.config.features)].to_dict("records")[0]
        if self.config.id and self.people.ids is not None:
            values[self.config.id] = self.people.ids.iloc[position]
        person = {name: None if pd.isna(value) else value for name, value in values.items()}
        return Applicant(int(self._rows.iloc[position]), self._names.iloc[position], person)

    @cached_property
    def _rows(self) -> pd.Series:
        return pd.Series(self.people.X.index + 1).astype("str")

    @cached_property
    def _names(self) -> pd.Series:
        ids = self.people.ids
        return self._rows if ids is None else ids.reset_index(drop=True).fillna("row " + self._rows)
