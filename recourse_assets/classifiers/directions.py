"""Which way each input of a classifier that is trained here must push its score."""

from collections.abc import Iterator

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.config.features import Action
from recourse_assets.config.planning import declared_range
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode_amounts
from recourse_assets.datasets.separation import clear_trend

_SHARES_OF_THE_WAY = (0.01, 0.1, 0.5, 1.0)


def helpful_direction(data: Dataset, name: str) -> Action:
    """A feature's own `action`. For a derived value, "any" unless two things agree on a direction.

    Every one-way move that changes the value must send it that way, and the training rows must
    show that it helps. A cheaper house raises loan to value, which is no reason to reward it.
    """
    if name not in data.derived:
        return data.features[name].action
    training = ~data.holdout.to_numpy()
    trend = clear_trend(data.X[name].to_numpy(float)[training], data.y.to_numpy()[training])
    if trend is None:
        return "any"
    people = encode_amounts(data.reference.rows, data.features)
    column = data.variables[name].register
    before = data.derive(people)[:, column]
    ways: set[str] = set()
    for moved in _one_way_moves(data, people):
        after = data.derive(moved)[:, column]
        changes = (after - before)[~np.isclose(after, before, rtol=1e-9, atol=0)]
        ways.update(way for way, rows in (("up", changes > 0), ("down", changes < 0)) if rows.any())
    return trend if ways == {trend} else "any"


def _one_way_moves(data: Dataset, people: Floats) -> Iterator[Floats]:
    """Everyone, with one feature at a time moved some of the way to the end of its range."""
    read = {name for derived in data.config.derived.values() for name in derived.formula.names}
    for column, (name, feature) in enumerate(data.features.items()):
        if name in read and feature.action in ("up", "down"):
            low, high = declared_range(feature) or (0, 0)
            start = people[:, column]
            end = np.maximum(start, high) if feature.action == "up" else np.minimum(start, low)
            for share in _SHARES_OF_THE_WAY:
                moved, value = people.copy(), start + share * (end - start)
                moved[:, column] = value if feature.kind == "real" else value.round()
                yield moved
