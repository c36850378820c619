"""The distances that recourse methods use in place of a learned cost.

A category counts as one whole step, an ordinal moves by its position, and a blank never moves.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recourse_assets.arrays import Floats
from recourse_assets.costs.base import Cost, PriceList
from recourse_assets.costs.inputs import encode_change, encode_destinations
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import Encoded, encode_amounts
from recourse_assets.datasets.reference import Column
from recourse_assets.errors import RecourseError

DISTANCES = ("l0", "l1", "l2", "mad", "combo", "cdf")
"""The six that the cost paper compares."""

Term = Callable[[Column, Floats, Floats], Floats]
"""The size of one feature's moves, from encoded starts to encoded ends."""


def distance(name: str, data: Dataset) -> Cost:
    """One of DISTANCES, or `percentile`. Of these l0, l1, mad and percentile are additive."""
    columns = data.reference.columns
    costs: dict[str, Cost] = {
        "l0": SumOfTerms(name, columns, _changed),
        "l1": SumOfTerms(name, columns, _share_of_range),
        "l2": NormOfTerms(name, columns, _share_of_range, _euclidean),
        "mad": SumOfTerms(name, columns, _deviations),
        "combo": NormOfTerms(name, columns, _share_of_range, _mean_of_four_norms),
        "cdf": NormOfTerms(name, columns, _percentile_shift, _largest),
        "percentile": SumOfTerms(name, columns, _log_percentile_shift),
    }
    if name not in costs:
        raise RecourseError(f"There is no distance {name!r}. Use one of {', '.join(costs)}.")
    return costs[name]


@dataclass(frozen=True, eq=False)
class Distance:
    name: str
    columns: Mapping[str, Column]
    term: Term

    def explain(self, before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
        """Each feature's term, one row a change."""
        starts, ends = encode_change(before, after, self.columns)
        terms = {
            name: self._sizes(name, starts[:, position], ends[:, position])
            for position, name in enumerate(self.columns)
        }
        return pd.DataFrame(terms, index=before.index)

    def _sizes(self, name: str, starts: Floats, ends: Floats) -> Floats:
        # Unlike maximum, fmax turns the NaN that a blank gives into 0.
        return np.fmax(self.term(self.columns[name], starts, ends), 0.0)


class SumOfTerms(Distance):
    def __call__(self, before: pd.DataFrame, after: pd.DataFrame) -> Floats:
        return self.explain(before, after).to_numpy().sum(axis=1)

    def price_list(self, people: pd.DataFrame | Encoded) -> PriceList:
        starts = dict(zip(self.columns, encode_amounts(people, self.columns).T, strict=True))

        def prices(name: str, destinations: NDArray[Any]) -> Floats:
            ends = encode_destinations(destinations, self.columns[name])
            return self._sizes(name, starts[name][:, None], ends)

        return prices


@dataclass(frozen=True, eq=False)
class NormOfTerms(Distance):
    norm: Callable[[Floats], Floats]

    def __call__(self, before: pd.DataFrame, after: pd.DataFrame) -> Floats:
        return self.norm(self.explain(before, after).to_numpy())


def _changed(column: Column, starts: Floats, ends: Floats) -> Floats:
    return np.sign(np.abs(ends - starts))


def _share_of_range(column: Column, starts: Floats, ends: Floats) -> Floats:
    if column.kind == "category":
        return _changed(column, starts, ends)
    return np.abs(ends - starts) / (column.span or 1)


def _deviations(column: Column, starts: Floats, ends: Floats) -> Floats:
    """Wachter et al.'s step over the MAD; over the standard deviation where the MAD is zero."""
    if column.kind in ("category", "binary"):
        return _changed(column, starts, ends)
    return np.abs(ends - starts) / (column.mad or column.sd or 1)


def _percentile_shift(column: Column, starts: Floats, ends: Floats) -> Floats:
    if column.kind == "category":
        return _changed(column, starts, ends)
    return np.abs(_rank(column, ends) - _rank(column, starts)) / len(column.quantiles)


def _log_percentile_shift(column: Column, starts: Floats, ends: Floats) -> Floats:
    """Ustun et al.'s |log((1 - Q(end)) / (1 - Q(start)))|, with Q kept just below 1."""
    if column.kind == "category":
        return _changed(column, starts, ends)
    top = len(column.quantiles) + 1
    return np.abs(np.log(top - _rank(column, ends)) - np.log(top - _rank(column, starts)))


def _rank(column: Column, values: Floats) -> Floats:
    """How many of the column's quantiles lie at or below each value."""
    ranks = np.searchsorted(column.quantiles, values, side="right")
    return np.where(np.isnan(values), np.nan, ranks)


def _euclidean(terms: Floats) -> Floats:
    return np.linalg.norm(terms, axis=1)


def _largest(terms: Floats) -> Floats:
    return terms.max(axis=1)


def _mean_of_four_norms(terms: Floats) -> Floats:
    return np.mean([np.linalg.norm(terms, order, axis=1) for order in (0, 1, 2, np.inf)], axis=0)
