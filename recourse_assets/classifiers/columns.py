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
    def is_binned(self) -> Mask:
        """Whether a column is a piecewise constant function of a number."""
        return self.is_number & [source.edges is not None for source in self.wiring.sources]

    @cached_property
    def is_coded(self) -> Mask:
        """Whether a column is an affine function of a number, but for a few codes.

        Its slope is measured at the ends of the feature's range, so neither may be a code.
        """
        return self.is_number & [
            bool(source.codes) and set(source.codes).isdisjoint(self.ranges[:, source.feature])
            for source in self.wiring.sources
        ]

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
        return self.as_numbers(self.transformed(encoded))

    def as_numbers(self, table: Any) -> Floats:
        """The estimator's input, with native categories as their codes."""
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
                name = self._name(column)
                advice = "; declare it as an ordinal" if source.known else ""
                raise Unreadable(f"the number {name!r} passes through {source.step}{advice}")

    def thresholds(
        self, wanted: Sequence[tuple[int, Floats | None]], rounds_to: type
    ) -> list[Floats]:
        """For columns and edges as in `Lookups`: the same edges in the features' own units."""
        rising = {
            place: (column, edges)
            for place, (column, edges) in enumerate(wanted)
            if self.is_number[column] and not self.is_binned[column]
        }
        columns, limits = [], []
        for column, edges in rising.values():
            self.require(np.array([column]), Shape.RISING)
            if edges is None:
                raise Unreadable(
                    f"the model takes the number {self._name(column)!r} as categories; declare it "
                    "as an ordinal"
                )
            columns += [column] * len(edges)
            limits += list(edges)
        points = self.last_at_most(np.array(columns), np.array(limits), rounds_to)
        found = []
        for place, (column, edges) in enumerate(wanted):
            if place in rising and edges is not None:
                own, points = points[: len(edges)], points[len(edges) :]
            elif self.is_binned[column]:
                own = self._jumps[:, self.feature[column]]
            else:
                own = np.array([0.5] * bool(self.kind[column] == "binary"))
            found.append(own[np.isfinite(own)])
        return found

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

    @cached_property
    def _jumps(self) -> Floats:
        """For each feature, a column of the values just above which its binned columns jump.

        Between an edge and the middle of the next stretch lies at most one jump. Bisection finds
        it to the last bit, whatever a step's rounding and whichever side of a bin is closed.
        """
        binned = np.flatnonzero(self.is_binned)
        marks = {}
        for feature in np.unique(self.feature[binned]):
            sources = (self.wiring.sources[c] for c in binned[self.feature[binned] == feature])
            edges = np.unique([edge for source in sources for edge in source.edges or ()])
            if len(edges):
                margin = np.abs(edges).max() + np.diff(self.ranges[:, feature])
                ends = np.r_[edges[0] - margin, edges, edges[-1] + margin]
                marks[feature] = np.union1d(edges, (ends[:-1] + ends[1:]) / 2)
        rows = np.tile(self.domain.typical, (max(map(len, marks.values()), default=2), 1))
        for feature, values in marks.items():
            rows[:, feature] = np.pad(values, (0, len(rows) - len(values)), mode="edge")
        low, high = rows[:-1], rows[1:]
        at_low = self.of_rows(low)[:, binned]
        belongs = self.feature[binned, None] == np.arange(rows.shape[1])

        def as_at_low(trials: Floats) -> Mask:
            values = self.of_rows(trials.reshape(-1, rows.shape[1]))[:, binned]
            values = values.reshape(len(trials), *at_low.shape)
            moved = ~np.isclose(values, at_low, rtol=0, atol=0, equal_nan=True)
            return ~(moved @ belongs).reshape(len(trials), -1)

        bits = 4 if len(rows) < _FEW_ROWS else 1
        return _last_float(as_at_low, low.ravel(), high.ravel(), bits).reshape(low.shape)

    def _name(self, column: int) -> str:
        return list(self.data.features)[self.feature[column]]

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
