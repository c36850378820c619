"""The final estimator's input columns, as functions of the features, by the real preprocessing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.pipelines import Shape
from recourse_assets.classifiers.scoring import Domain
from recourse_assets.classifiers.structure import Unreadable
from recourse_assets.classifiers.wiring import Wiring
from recourse_assets.datasets.dataset import Dataset

_REACH = 1e6  # split points are sought this many ranges either side of a feature's range
_FEW_ROWS = 300
_SIGN = np.uint64(1 << 63)


@dataclass(frozen=True, eq=False)
class Columns:
    steps: Sequence[Any]
    wiring: Wiring
    domain: Domain
    data: Dataset

    @cached_property
    def feature(self) -> Ints:
        """The feature that each column comes from."""
        return np.array([source.feature for source in self.wiring.sources], dtype=np.int64)

    @cached_property
    def kind(self) -> Any:
        """The kind of that feature."""
        return np.array([spec.kind for spec in self.data.features.values()])[self.feature]

    @cached_property
    def is_number(self) -> Mask:
        return np.isin(self.kind, ["integer", "real"])

    @cached_property
    def ranges(self) -> Floats:
        """Two rows: each feature's lowest value, and a higher one."""
        columns = [self.data.reference.columns[name] for name in self.data.features]
        return np.array([(c.low, c.high if c.high > c.low else c.low + 1) for c in columns]).T

    @cached_property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.transformed(self.domain.typical[None])))

    @cached_property
    def at_blank(self) -> Floats:
        """Each column's value when its feature is blank."""
        return self.of_rows(np.where(self.domain.takes_blank, np.nan, self.domain.typical)[None])[0]

    @cached_property
    def at_levels(self) -> Floats:
        """Row k has each column's value at level k of its feature; no and yes are 0 and 1."""
        rows = np.tile(self.domain.typical, (max(self.domain.takes_level.shape[1], 2), 1))
        for position, spec in enumerate(self.data.features.values()):
            if spec.kind == "binary":
                rows[:2, position] = 0, 1
            taken = np.flatnonzero(self.domain.takes_level[position, : len(spec.levels)])
            rows[taken, position] = taken
        return self.of_rows(rows)

    def of_rows(self, encoded: Floats) -> Floats:
        """The columns for these rows, with native categories as their codes."""
        table = self.transformed(encoded)
        table = table.toarray() if sparse.issparse(table) else table
        if table.shape[1] != len(self.feature):
            raise Unreadable("the preprocessing gives other columns than its steps declare")
        if not self.wiring.categories and not isinstance(table, pd.DataFrame):
            return np.asarray(table, dtype=float)
        columns = (values for _, values in pd.DataFrame(table).items())
        return np.column_stack([self._numbers(*column) for column in enumerate(columns)])

    def require(self, used: Ints, shape: Shape) -> None:
        """Refuses a column that follows a number in a more tangled way than `shape`."""
        for column in used[self.is_number[used]]:
            source = self.wiring.sources[column]
            if source.shape > shape:
                name = list(self.data.features)[source.feature]
                advice = "; declare it as an ordinal" if source.known else ""
                raise Unreadable(f"the number {name!r} passes through {source.step}{advice}")

    def last_at_most(self, columns: Ints, limits: Floats, rounds_to: type) -> Floats:
        """For each rising column, the largest value of its feature that keeps it <= its limit.

        Bisects over the float64 numbers themselves, so the answer is exact to the last bit.
        """
        if not len(columns):
            return np.zeros(0)
        # A complex number sorts like the pair, and far faster than a row does.
        pairs = np.empty(len(columns), dtype=complex)
        pairs.real, pairs.imag = columns, limits
        pairs, inverse = np.unique(pairs, return_inverse=True)
        columns, limits = pairs.real.astype(np.int64), pairs.imag
        features = self.feature[columns]
        untouched = all(self.wiring.sources[c].shape == Shape.SAME for c in np.unique(columns))
        untouched &= not any(column.single for column in self.wiring.inputs)
        # One row carries a trial value for every feature.
        row = pd.Series(features).groupby(features).cumcount().to_numpy()
        height = row.max() + 1

        def within(trials: Floats) -> Mask:
            if not untouched:
                rows = np.tile(self.domain.typical, (len(trials) * height, 1))
                place = row + height * np.arange(len(trials))[:, None]
                rows[place, features] = trials
                trials = self.of_rows(rows)[place, columns]
            return trials.astype(rounds_to).astype(float) <= limits

        low, high = self.ranges[:, features]
        reach = _REACH * (high - low)
        # A call of the preprocessing costs far more than a row does, so few rows try more at once.
        bits = 4 if height < _FEW_ROWS and not untouched else 1
        return _last_float(within, low - reach, high + reach, bits)[inverse]

    def transformed(self, encoded: Floats) -> Any:
        """What the estimator is given for these rows."""
        table = self.wiring.feed(encoded)
        for step in self.steps:
            table = step.transform(table)
        return table

    def _numbers(self, column: int, values: pd.Series) -> Floats:
        if column in self.wiring.categories:
            codes = pd.Index(self.wiring.categories[column]).get_indexer(values.to_numpy())
        elif isinstance(values.dtype, pd.CategoricalDtype):
            codes = values.cat.codes.to_numpy()
        else:
            return values.to_numpy(dtype=float, na_value=np.nan)
        return np.where(codes < 0, np.nan, codes)


def _last_float(holds: Callable[[Floats], Mask], low: Floats, high: Floats, bits: int) -> Floats:
    """The largest float that `holds`, found `bits` at a time; infinite if all or none do."""

    def floats(ranks: Any) -> Floats:
        """The floats with these ranks among all floats, kept within [low, high]."""
        values = np.where(ranks & _SIGN, ranks ^ _SIGN, ~ranks).view(float)
        return np.clip(
            np.where(np.isnan(values), np.where(ranks & _SIGN, high, low), values), low, high
        )

    rank, digits = np.zeros(len(low), np.uint64), np.arange(1, 2**bits, dtype=np.uint64)[:, None]
    for shift in range(64 - bits, -1, -bits):
        rank |= holds(floats(rank | digits << shift)).sum(axis=0, dtype=np.uint64) << shift
    at_low, at_high = holds(np.array([low, high]))
    return np.select([at_high, at_low], [np.inf, floats(rank)], -np.inf)
