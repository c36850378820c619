"""The weights that come closest to a stated cost, from which the labels then move them."""

from collections.abc import Collection

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.costs.effort.layout import Layout
from recourse_assets.costs.effort.model import locate
from recourse_assets.costs.effort.prior import LEAST_SLOPE, SLOPE_MEAN
from recourse_assets.costs.inputs import moved
from recourse_assets.costs.stated import StatedCost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import Encoded, decode_values, encode_amounts

PEOPLE = 600
_RIDGE = 1.0


def mean_near(
    stated: StatedCost,
    data: Dataset,
    layout: Layout,
    usual: Floats,
    flat: Collection[tuple[str, int]],
) -> Floats:
    """Regresses the log prices of random moves. A way without a price keeps its `usual` mean."""
    columns, rng = data.reference.columns, np.random.default_rng(0)
    people = encode_amounts(data.reference.rows.head(PEOPLE), columns)
    price_list, profiles = stated.price_list(Encoded(people, columns)), layout.profile(people).T
    mean, priced = usual.copy(), []
    for position, (name, scale) in enumerate(layout.profile.features.items()):
        starts, ends = people[:, position], rng.choice(columns[name].quantiles, len(people))
        if scale.levels:
            table = price_list(name, np.array(scale.levels, dtype=object))
            prices = table[np.arange(len(people)), ends.astype(int)]
        else:
            prices = price_list(name, decode_values(ends, scale)[:, None])[:, 0]
        rows = np.flatnonzero(moved(starts, ends) & (prices > 0))
        origins, ways, sizes = locate(scale, starts[rows], ends[rows])
        cells, is_own = layout.cells[name], layout.profile.owners == position
        for way in np.unique(ways):
            taken, logs = rows[ways == way], np.log(prices[rows][ways == way])
            reads = _read(stated, layout, name) & ~(is_own & ((name, way) in flat))
            inputs = np.column_stack([sizes[ways == way], profiles[taken][:, reads]])
            weights = _ridge(inputs, logs - SLOPE_MEAN * inputs[:, 0])
            weights[0] = max(weights[0] + SLOPE_MEAN, LEAST_SLOPE)
            mean[cells.slopes[way]], mean[cells.context[way, reads]] = weights[0], weights[1:]
            rest, starting = logs - inputs @ weights, origins[ways == way]
            mean[cells.moves[:, way]] = rest.mean()
            for origin in np.unique(starting):
                mean[cells.moves[origin, way]] = rest[starting == origin].mean()
            priced.append(cells.moves[:, way])
    if priced:  # Prices come in any unit, and the unpriced should count as typical among them.
        mean[np.concatenate(priced)] -= np.median([mean[cells].mean() for cells in priced])
    return mean


def _read(stated: StatedCost, layout: Layout, name: str) -> Mask:
    """The entries of the profile that a feature's price depends on."""
    sources = stated.sources(name)
    return np.array([each in sources for each in layout.profile.features])[layout.profile.owners]


def _ridge(inputs: Floats, targets: Floats) -> Floats:
    centred = inputs - inputs.mean(axis=0)
    gram = centred.T @ centred + _RIDGE * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, centred.T @ targets)
