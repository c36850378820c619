"""A table that has been read, typed and split."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.datasets.reference import Reference


@dataclass(frozen=True, eq=False)
class People:
    """Those who get plans. The series share the index of `X`, which is the row's position."""

    X: pd.DataFrame
    ids: pd.Series | None = None
    group: pd.Series | None = None
    money: pd.Series | None = None
    """What helping each person costs, from `allocation.cost_column`."""
    notes: tuple[str, ...] = ()
    """What was dropped or retyped while reading, in words for the user."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """`X` holds readable values: numbers, 0 or 1 for yes/no, and pandas categoricals for levels.

    A blank is NaN. `y` is 1 for the favourable outcome. `group` and `ids` hold text.
    """

    name: str
    config: DatasetConfig
    features: Mapping[str, Feature]
    X: pd.DataFrame
    y: pd.Series
    holdout: pd.Series
    reference: Reference
    group: pd.Series | None = None
    advantaged: str | None = None
    ids: pd.Series | None = None
    money: pd.Series | None = None
    notes: tuple[str, ...] = ()
    """What was dropped or retyped while reading, in words for the user."""

    def people(self, rows: pd.Series | slice = slice(None)) -> People:
        """Some of the table's own rows, as people to plan for."""
        ids, group, money = (
            None if column is None else column.loc[rows]
            for column in (self.ids, self.group, self.money)
        )
        return People(self.X.loc[rows], ids, group, money)
