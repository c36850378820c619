"""The values that a plan may name: whole numbers, levels, or multiples of a step."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.config.features import Feature
from recourse_assets.config.planning import declared_range

WIDEST_UNIT_RANGE = 100_000
"""An integer whose range is wider gets a default step, as a real does."""


@dataclass(frozen=True)
class Grid:
    """The multiples of numerator / denominator. Dividing last makes 3 steps of 0.1 exactly 0.3."""

    numerator: float
    denominator: float

    @classmethod
    def of(cls, feature: Feature) -> Self:
        step = Decimal(f"{feature.step or _default_step(feature):.15g}")
        return cls(*map(float, step.as_integer_ratio()))

    @property
    def step(self) -> float:
        return self.numerator / self.denominator

    def value(self, count: Floats) -> Floats:
        return count * self.numerator / self.denominator + 0.0  # The sum turns -0.0 into 0.0.

    def count_below(self, limit: Floats) -> Floats:
        """How many steps lead to the greatest value that is at most `limit`."""
        nearest = np.rint(limit / self.step)
        return nearest - (self.value(nearest) > limit)

    def floor(self, limit: Floats) -> Floats:
        return self.value(self.count_below(limit))

    def ceil(self, limit: Floats) -> Floats:
        return self.value(-self.count_below(-limit))

    def between(self, low: float, high: float) -> Floats:
        if not low <= high:
            return np.empty(0)
        below_zero, above_zero = self.count_below(np.array([-low, high]))
        return self.value(np.arange(-below_zero, above_zero + 1))


def _default_step(feature: Feature) -> float:
    """1 for whole numbers; else the power of ten that is nearest a thousandth of the range."""
    low, high = declared_range(feature) or (0, 0)
    if low == high or (feature.kind != "real" and high - low <= WIDEST_UNIT_RANGE):
        return 1
    step = 10.0 ** round(math.log10((high - low) / 1000))
    while feature.max_step and step > feature.max_step:
        step /= 10
    return step
