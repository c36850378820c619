"""All the weights as one vector, in which each log term is linear."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from scipy.sparse import csr_array

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.costs.effort.model import LOG_LIMIT, FeatureWeights, locate
from recourse_assets.costs.effort.profile import Profile
from recourse_assets.costs.inputs import moved
from recourse_assets.costs.learned import Scale
from recourse_assets.errors import RecourseError

MAX_WEIGHTS = 6_000_000


@dataclass(frozen=True, eq=False)
class Design:
    """Some recourses. Each term's logarithm is its row of `matrix` times the weights."""

    matrix: csr_array
    owners: Ints
    """The total that each term belongs to."""
    totals: int

    def terms(self, weights: Floats) -> Floats:
        return np.exp((self.matrix @ weights).clip(-LOG_LIMIT, LOG_LIMIT))

    def log_totals(self, weights: Floats) -> tuple[Floats, Floats]:
        """The log of each total, and each term's share of its total."""
        terms = self.terms(weights)
        totals = np.bincount(self.owners, terms, self.totals).clip(min=np.exp(-LOG_LIMIT))
        return np.log(totals), terms / totals[self.owners]

    def gradient(self, shares: Floats, by_log_total: Floats) -> Floats:
        """From derivatives by the log totals to derivatives by the weights."""
        return self._transposed @ (shares * by_log_total[self.owners])

    @property
    def touched(self) -> Mask:
        return np.bincount(self.matrix.indices, minlength=self.matrix.shape[1]) > 0

    @cached_property
    def _transposed(self) -> csr_array:
        return self.matrix.T


@dataclass(frozen=True, eq=False)
class Layout:
    profile: Profile
    cells: dict[str, FeatureWeights]
    """For each feature, the place of each of its weights in the vector."""
    size: int

    @classmethod
    def of(cls, profile: Profile) -> "Layout":
        shapes = {
            name: _shapes(scale, len(profile.owners)) for name, scale in profile.features.items()
        }
        sizes = {name: sum(map(prod, parts)) for name, parts in shapes.items()}
        if sum(sizes.values()) > MAX_WEIGHTS:
            raise RecourseError(
                f"The effort model would need {sum(sizes.values()):,} weights, above its limit of "
                f"{MAX_WEIGHTS:,}; {max(sizes, key=sizes.__getitem__)!r} needs the most. "
                "Merge rare levels, or use fewer features."
            )
        cells, size = {}, 0
        for name, parts in shapes.items():
            blocks = []
            for shape in parts:
                blocks.append(size + np.arange(prod(shape), dtype=np.int32).reshape(shape))
                size += prod(shape)
            cells[name] = FeatureWeights(*blocks)
        return cls(profile, cells, size)

    def design(self, starts: Floats, ends: Floats) -> Design:
        """With one total a recourse: its cost."""
        profiles, places, values, owners = self.profile(starts).T, [], [], []
        for position, (name, scale) in enumerate(self.profile.features.items()):
            start, end, cells = starts[:, position], ends[:, position], self.cells[name]
            rows = np.flatnonzero(moved(start, end))
            origins, ways, sizes = locate(scale, start[rows], end[rows])
            used = cells.moves[origins, ways], cells.slopes[ways], cells.context[ways]
            places.append(np.column_stack(used))
            values.append(np.column_stack([np.ones(len(rows)), sizes, profiles[rows]]))
            owners.append(rows)
        columns = np.vstack(places)
        row_starts = np.arange(len(columns) + 1) * columns.shape[1]
        matrix = csr_array(
            (np.vstack(values).ravel(), columns.ravel(), row_starts), (len(columns), self.size)
        )
        return Design(matrix, np.concatenate(owners), len(starts))

    def arrays(self, weights: Floats, unit: float) -> dict[str, Floats]:
        """What an `Effort` stores, with costs divided by `unit`."""
        arrays = {"limits": self.profile.limits, "moments": self.profile.moments}
        for position, cells in enumerate(self.cells.values()):
            for part, places in cells._asdict().items():
                arrays[f"{position}.{part}"] = weights[places]
            arrays[f"{position}.moves"] -= np.log(unit)
        return arrays


def _shapes(scale: Scale, entries: int) -> tuple[tuple[int, ...], ...]:
    origins, ways = (len(scale.levels) + 1,) * 2 if scale.kind == "category" else (1, 2)
    return (origins, ways), (ways,), (ways, entries)
