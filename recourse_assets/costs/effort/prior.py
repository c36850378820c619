"""What the model believes before it sees a label.

Each weight is its prior mean plus a sum of independent normal effects. Effects are shared, so
that one label teaches many weights: "overdrawn people find everything harder" is one effect.
The deviations are in log cost, and were chosen by cross-validation on labels alone.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_array

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.costs.effort.layout import Layout
from recourse_assets.costs.effort.model import FeatureWeights
from recourse_assets.costs.learned import Scale

PROTECTED_MEAN = 1.5  # a protected feature is hard to change, and about as hard either way
PROTECTED_WAY = 0.15
FEATURE = 0.8
WAY = 0.5
LEVEL = 0.35  # leaving a level; reaching it; its standing, which helps one and hinders the other
LEVEL_PAIR = 0.25
SLOPE_MEAN, SLOPE, LEAST_SLOPE = 0.7, 0.25, 0.05
OWN_START = 0.15
CONTEXT_ON_ALL = 0.07
CONTEXT_ON_FEATURE = 0.03
CONTEXT_ON_WAY = 0.03
CATEGORY_CONTEXT = 1.7  # a level has one entry in the profile where a number has two


@dataclass(frozen=True, eq=False)
class Prior:
    """weights = mean + loadings @ effects, where effects are standard normal and >= floors."""

    mean: Floats
    loadings: csc_array
    floors: Floats
    loose: Floats
    """Each weight's variance from effects of its own that were left out, as no label moves them."""


@dataclass
class _Effects:
    touched: Mask
    loose: Floats
    cells: list[Ints] = field(default_factory=list)
    loadings: list[Floats] = field(default_factory=list)
    floors: list[Floats] = field(default_factory=list)

    def add(self, cells: Ints, loadings: ArrayLike, floors: ArrayLike = -np.inf) -> None:
        """One effect for each row of `cells`, which moves all the weights in that row."""
        values, least = np.broadcast_to(loadings, cells.shape), np.broadcast_to(floors, len(cells))
        if cells.shape[1] == 1:
            kept = self.touched[cells[:, 0]]
            self.loose[cells[~kept, 0]] += values[~kept, 0] ** 2
            cells, values, least = cells[kept], values[kept], least[kept]
        self.cells.append(cells)
        self.loadings.append(values)
        self.floors.append(least)

    def prior(self, mean: Floats) -> Prior:
        widths = np.repeat(*np.transpose([cells.shape[::-1] for cells in self.cells]))
        firsts = np.append(0, widths.cumsum()).astype(np.int32)
        values, cells = (np.concatenate(parts, axis=None) for parts in (self.loadings, self.cells))
        loadings = csc_array((values, cells, firsts), (len(mean), len(widths)))
        return Prior(mean, loadings, np.concatenate(self.floors), self.loose)


def usual_mean(layout: Layout) -> Floats:
    mean = np.zeros(layout.size)
    for name, scale in layout.profile.features.items():
        mean[layout.cells[name].moves] = PROTECTED_MEAN * scale.protected
        mean[layout.cells[name].slopes] = SLOPE_MEAN
    return mean


def build_prior(
    layout: Layout, mean: Floats, touched: Mask, flat: Collection[tuple[str, int]]
) -> Prior:
    """`touched` marks the weights that some label or constraint bears on.

    `flat` holds the (feature, way) whose cost must not depend on the feature's own start.
    """
    profile = layout.profile
    effects = _Effects(touched, np.zeros(layout.size))
    kinds = np.array([scale.kind for scale in profile.features.values()])[profile.owners]
    reach = np.select([kinds == "category", kinds == "binary"], [CATEGORY_CONTEXT, 1.4], 1.0)
    on_all = []
    for position, (name, scale) in enumerate(profile.features.items()):
        cells, own = layout.cells[name], profile.owners == position
        _add_moves(effects, cells, scale)
        others, spread = cells.context.T[~own], reach[~own, None]
        effects.add(others, CONTEXT_ON_FEATURE * spread)
        effects.add(others.reshape(-1, 1), CONTEXT_ON_WAY * spread.repeat(others.shape[1], 0))
        on_all.append(np.tile(reach * ~own, (len(cells.context), 1)))
        if scale.kind not in ("category", "binary"):
            effects.add(cells.slopes[:, None], SLOPE, (LEAST_SLOPE - mean[cells.slopes]) / SLOPE)
            free = [way for way in (0, 1) if (name, way) not in flat]
            effects.add(cells.context[free][:, own].reshape(-1, 1), OWN_START)
    context = np.vstack([cells.context for cells in layout.cells.values()])
    effects.add(context.T, CONTEXT_ON_ALL * np.vstack(on_all).T)
    return effects.prior(mean)


def _add_moves(effects: _Effects, cells: FeatureWeights, scale: Scale) -> None:
    moves = cells.moves
    effects.add(moves.reshape(1, -1), FEATURE)
    if scale.kind != "category":
        effects.add(moves.T, PROTECTED_WAY if scale.protected else WAY)
        return
    effects.add(moves, LEVEL)
    effects.add(moves.T, LEVEL)
    effects.add(np.hstack([moves, moves.T]), np.repeat([-LEVEL, LEVEL], len(moves)))
    effects.add(moves.reshape(-1, 1), LEVEL_PAIR)
