"""The values that a plan may name: levels, a menu, or multiples of a step less special codes."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.config.features import Feature
from recourse_assets.config.planning import declared_range

WIDEST_UNIT_RANGE = 100_000
"""An integer whose range is wider gets a default step, as a real does."""


class Grid(ABC):
    """Rising values, each with a whole number as its count."""

    @staticmethod
    def of(feature: Feature) -> "Grid":
        return _grid(feature.values, 0 if feature.values else step_of(feature), feature.special)

    @abstractmethod
    def value(self, count: Floats) -> Floats: ...

    @abstractmethod
    def count_below(self, limit: Floats) -> Floats:
        """The count of the greatest value that is at most `limit`."""

    def count_above(self, limit: Floats) -> Floats:
        count = self.count_below(limit)
        return count + (self.value(count) < limit)

    def floor(self, limit: Floats) -> Floats:
        return self.value(self.count_below(limit))

    def ceil(self, limit: Floats) -> Floats:
        return self.value(self.count_above(limit))

    def nearest(self, values: Floats) -> Floats:
        low, high = self.floor(values), self.ceil(values)
        return np.where(values - low < high - values, low, high)

    def counts_between(self, low: float, high: float) -> range:
        if not low <= high:
            return range(0)
        first, last = self.count_above(np.array([low])), self.count_below(np.array([high]))
        return range(int(first.item()), int(last.item()) + 1)


@dataclass(frozen=True)
class _Multiples(Grid):
    """Of numerator / denominator. Dividing last makes 3 steps of 0.1 exactly 0.3."""

    numerator: float
    denominator: float

    def value(self, count: Floats) -> Floats:
        return count * self.numerator / self.denominator + 0.0  # The sum turns -0.0 into 0.0.

    def count_below(self, limit: Floats) -> Floats:
        nearest = np.rint(limit / (self.numerator / self.denominator))
        return nearest - (self.value(nearest) > limit)

    def nearest(self, values: Floats) -> Floats:
        return self.floor(values + self.numerator / self.denominator / 2)


@dataclass(frozen=True, eq=False)
class _Listed(Grid):
    values: Floats

    def value(self, count: Floats) -> Floats:
        places = np.minimum(np.maximum(count + 1, 0), len(self.values) + 1)
        return self._padded[np.fmax(places, -1).astype(int)]

    @cached_property
    def _padded(self) -> Floats:
        return np.r_[-np.inf, self.values, np.inf, np.nan]

    def count_below(self, limit: Floats) -> Floats:
        return np.where(np.isnan(limit), np.nan, np.searchsorted(self.values, limit, "right") - 1)


@dataclass(frozen=True, eq=False)
class _WithGaps(Grid):
    """Another grid, without its values at the counts `gaps`."""

    whole: Grid
    gaps: Floats

    def value(self, count: Floats) -> Floats:
        skipped = np.searchsorted(self.gaps - np.arange(len(self.gaps)), count, "right")
        return self.whole.value(count + skipped)

    def count_below(self, limit: Floats) -> Floats:
        count = self.whole.count_below(limit)
        return count - np.searchsorted(self.gaps, count, "right")


@lru_cache(maxsize=4096)
def _grid(values: tuple[float, ...], step: float, special: tuple[float, ...]) -> Grid:
    if values:
        return _Listed(np.array(values, dtype=float))
    multiples = _Multiples(*map(float, Decimal(f"{step:.15g}").as_integer_ratio()))
    codes = np.array(special, dtype=float)
    gaps = multiples.count_below(codes[multiples.floor(codes) == codes])
    return _WithGaps(multiples, gaps) if len(gaps) else multiples


def step_of(feature: Feature) -> float:
    return feature.step or _default_step(feature)


def _default_step(feature: Feature) -> float:
    """1 for whole numbers; else the power of ten that is nearest a thousandth of the range."""
    low, high = declared_range(feature) or (0, 0)
    if low == high or (feature.kind != "real" and high - low <= WIDEST_UNIT_RANGE):
        return 1
    step = 10.0 ** round(math.log10((high - low) / 1000))
    while feature.max_step and step > feature.max_step:
        step /= 10
    return step
