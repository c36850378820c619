"""A table that has been read, typed and split."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.datasets.derivation import Derivation
from recourse_assets.datasets.encoding import encode
from recourse_assets.datasets.reference import Column, Reference, summarise
from recourse_assets.formulas.variables import Variable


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
    recorded: pd.Series | None = None
    """The scores that production gave, from `recorded_score`."""
    other_groups: pd.DataFrame | None = None
    """`group` has the first attribute whose groups are known, and this has the rest."""

    def attributes(self, config: DatasetConfig) -> dict[str, pd.Series | pd.DataFrame]:
        """Of those that these people have: the labels, or a column of chances a group."""
        found: dict[str, Any] = {}
        others = pd.DataFrame() if self.other_groups is None else self.other_groups
        for name, attribute in config.attributes.items():
            if not (chances := attribute.stored_chances):
                is_first = name == config.first_known_attribute
                found[name] = self.group if is_first else others.get(name)
            elif chances.keys() <= set(others):
                found[name] = others[list(chances)].rename(columns=chances)
        return {name: values for name, values in found.items() if values is not None}


@dataclass(frozen=True, eq=False)
class Dataset:
    """`X` holds readable values: numbers, 0 or 1 for yes/no, and pandas categoricals for levels.

    A blank is NaN. `y` is 1 for the favourable outcome. `group` and `ids` hold text.
    `features` are the declared ones and then the actions. The columns of `X` are the declared
    features and then the derived values: an action is 0 for everyone, and has none.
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
    recorded: pd.Series | None = None
    other_groups: pd.DataFrame | None = None
    references: Mapping[str, str] = field(default_factory=dict)
    """Each attribute's reference group, as the table spells it. `advantaged` is that of `group`."""

    @cached_property
    def derived(self) -> Mapping[str, Feature]:
        """The derived values, described as features, with the table's ranges."""
        return {
            name: feature.model_copy(
                update={"range": (float(self.X[name].min()), float(self.X[name].max()))}
            )
            for name, feature in self.config.derived_features.items()
        }

    @cached_property
    def with_derived(self) -> "Dataset":
        """The dataset as a classifier sees it, with the derived values as its last features.

        Their statistics are today's table's, even if the rest of the reference is frozen.
        """
        if self.derived.keys() <= self.features.keys():
            return self
        features = {**self.features, **self.derived}
        return replace(self, features=features, reference=self._wide_reference)

    def with_rules(self, **fields: Any) -> "Dataset":
        """A copy whose `config` or `features` differ only in what plans may do or must reach."""
        copy = replace(self, **fields)
        if self.config.derived:
            shared = ("derived", "_derivation", "_derived_columns", "_wide_reference")
            vars(copy).update({name: getattr(self, name) for name in shared})
        return copy

    def with_statistics(
        self, derived: Mapping[str, Feature], columns: Mapping[str, Column]
    ) -> "Dataset":
        """A copy that describes its derived values as another table had them."""
        copy = replace(self)
        vars(copy).update(derived=derived, _derived_columns=columns)
        return copy

    @property
    def variables(self) -> Mapping[str, Variable]:
        """What formulas may name. Each one's register is its column in what `derive` gives."""
        return self._derivation.variables

    def derive(self, encoded: Floats) -> Floats:
        """Encoded features and actions, with a column added for each derived value."""
        return self._derivation(encoded)

    @cached_property
    def _derived_columns(self) -> Mapping[str, Column]:
        return {
            name: summarise(self.X[name].to_numpy(float), feature)
            for name, feature in self.derived.items()
        }

    @cached_property
    def _wide_reference(self) -> Reference:
        rows = self.derive(encode(self.reference.rows, self.features))[:, len(self.features) :]
        return self.reference.widened(self._derived_columns, rows)

    @cached_property
    def _derivation(self) -> Derivation:
        return Derivation.of(self.config, self.features)

    def people(self, rows: pd.Series | slice = slice(None)) -> People:
        """Some of the table's own rows, as people to plan for."""
        ids, group, money, recorded, other_groups = (
            None if column is None else column.loc[rows]
            for column in (self.ids, self.group, self.money, self.recorded, self.other_groups)
        )
        return People(
            self.X.loc[rows], ids, group, money, recorded=recorded, other_groups=other_groups
        )
