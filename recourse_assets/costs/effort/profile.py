"""z(x): a person's standardised starting profile, without protected features or actions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.costs.learned import Scale
from recourse_assets.datasets.reference import Column

LOG_OFFSET = 0.3  # deviations added before a logarithm, so that zero has one
USUAL = (0.01, 0.99)  # quantiles that are never clipped, however few the labels


@dataclass(frozen=True, eq=False)
class Profile:
    """A category gives one entry a level, a yes/no one, and a number itself and its logarithm.

    With the logarithm, a cost can follow the relative size of a step, as people's judgement of
    amounts does. A blank counts as the average.
    """

    features: Mapping[str, Scale]
    limits: Floats
    """The lowest and highest start of each feature in training; values are clipped to them."""
    moments: Floats
    """Each entry's mean and deviation."""

    @classmethod
    def of(
        cls, features: Mapping[str, Scale], columns: Mapping[str, Column], starts: Floats
    ) -> "Profile":
        population = np.column_stack([column.quantiles for column in columns.values()])
        seen = np.vstack([starts, np.quantile(population, USUAL, axis=0)])
        limits = np.array([np.nanmin(seen, axis=0), np.nanmax(seen, axis=0)])
        raw = cls(features, limits, np.empty(0))
        entries = raw._entries(population)
        # A rare level's deviation is tiny, and dividing by it would make that level dominate.
        counts = np.array([scale.kind == "category" for scale in features.values()])[raw.owners]
        level = entries.min(axis=1) == entries.max(axis=1)
        deviations = np.where(counts | level, 1.0, entries.std(axis=1))
        return cls(features, limits, np.array([entries.mean(axis=1), deviations]))

    @cached_property
    def owners(self) -> Ints:
        """The position of the feature that each entry describes."""
        return np.repeat(np.arange(len(self.features)), list(map(_width, self.features.values())))

    def __call__(self, starts: Floats) -> Floats:
        """One row an entry and one column a person."""
        entries = self._entries(starts)
        entries -= self.moments[0][:, None]
        entries /= self.moments[1][:, None]
        entries[np.isnan(entries)] = 0
        return entries

    def _entries(self, starts: Floats) -> Floats:
        entries, row = np.empty((len(self.owners), len(starts))), 0
        for scale, values, (low, high) in zip(
            self.features.values(), starts.T, self.limits.T, strict=True
        ):
            block, row = entries[row : row + _width(scale)], row + _width(scale)
            if not len(block):
                continue
            if scale.kind == "category":
                block[:] = values == np.arange(len(block))[:, None]
                block[:, ~(values >= 0)] = np.nan
            elif scale.kind == "binary":
                block[0] = values.clip(0, 1)
            else:
                block[0] = values.clip(low, high)
                block[1] = np.log(block[0] - min(low, 0) + LOG_OFFSET * scale.sd)
        return entries


def _width(scale: Scale) -> int:
    if scale.protected or scale.is_action:
        return 0
    return {"category": len(scale.levels), "binary": 1}.get(scale.kind, 2)
