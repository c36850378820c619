"""Pricing with the effort model.

    cost(x, x') = sum over changed features of exp(move + slope * log(|step| / sd) + w . z(x))

Every term is positive, and grows with its step since the slope is.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recourse_assets.arrays import Floats, Ints
from recourse_assets.costs.base import PriceList
from recourse_assets.costs.effort.profile import Profile
from recourse_assets.costs.inputs import encode_change, encode_destinations, moved
from recourse_assets.costs.learned import LearnedCost, Scale
from recourse_assets.datasets.encoding import Encoded, encode_amounts

LOG_LIMIT = 30.0  # a term stays within exp(±30), so it is never zero or infinite
_DENSE_SHARE = 40  # pricing every way for everyone is quicker, while one in so many is wanted


class FeatureWeights(NamedTuple):
    """One feature's weights.

    The ways of a number are down and up, and it has one origin. The origins and ways of a
    category are its levels, then one more for any unseen level.
    """

    moves: NDArray[Any]  # (origins, ways)
    slopes: NDArray[Any]  # (ways,)
    context: NDArray[Any]  # (ways, entries of the profile)


def locate(scale: Scale, starts: Floats, ends: Floats) -> tuple[Ints, Ints, Floats]:
    """The origin, way and log step of moves that do change the feature."""
    if scale.kind == "category":
        unseen = len(scale.levels)
        origins, ways = (np.where(v >= 0, v, unseen).astype(np.int64) for v in (starts, ends))
        return origins, ways, np.zeros(len(starts))
    ways = (ends > starts).astype(np.int64)
    sizes = np.zeros(len(starts)) if scale.kind == "binary" else _log_step(scale, ends - starts)
    return np.zeros_like(ways), ways, sizes


def _log_step(scale: Scale, steps: Floats) -> Floats:
    return np.log(np.abs(steps)) - np.log(scale.sd)


class Effort(LearnedCost):
    def explain(self, before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
        """Each feature's part of the cost, one row a change. A row adds up to the cost."""
        parts = np.zeros((len(before), len(self.card.features)))
        for position, rows, terms in self._terms(*encode_change(before, after, self.card.features)):
            parts[rows, position] = terms
        return pd.DataFrame(parts, index=before.index, columns=list(self.card.features))

    def price_list(self, people: pd.DataFrame | Encoded) -> PriceList:
        encoded = encode_amounts(people, self.card.features)
        profiles = self.profile(encoded)
        starts = dict(zip(self.card.features, encoded.T, strict=True))

        def prices(name: str, destinations: NDArray[Any]) -> Floats:
            scale, weights, start = self.card.features[name], self._weights[name], starts[name]
            ends = encode_destinations(destinations, scale)
            rates = (weights.context @ profiles).T
            if scale.kind == "category":
                origins, ways, _ = locate(scale, start, ends)
                logs = weights.moves[origins[:, None], ways] + rates[:, ways]
            else:
                logs = _log_prices(scale, weights, rates + weights.moves, ends - start[:, None])
            return np.where(moved(start[:, None], ends), _bounded_exp(logs), 0.0)

        return prices

    def context_weights(self, name: str, starts: Floats, ends: Floats) -> Floats:
        """What each entry of the profile adds to the log cost of these moves, on average."""
        position = list(self.card.features).index(name)
        _, ways, _ = locate(self.card.features[name], starts[:, position], ends[:, position])
        return self._weights[name].context[ways].mean(axis=0)

    def _price(self, starts: Floats, ends: Floats) -> Floats:
        costs = np.zeros(len(starts))
        for _, rows, terms in self._terms(starts, ends):
            costs[rows] += terms
        return costs

    def _terms(self, starts: Floats, ends: Floats) -> Iterator[tuple[int, Ints, Floats]]:
        """For each feature: its position, the rows that change it, and what they pay."""
        profiles = self.profile(starts)
        for position, (name, scale) in enumerate(self.card.features.items()):
            start, end, weights = starts[:, position], ends[:, position], self._weights[name]
            rows = np.flatnonzero(moved(start, end))
            if len(rows):
                origins, ways, sizes = locate(scale, start[rows], end[rows])
                logs = weights.moves[origins, ways] + _context(weights, profiles, ways, rows)
                yield position, rows, _bounded_exp(logs + weights.slopes[ways] * sizes)

    @cached_property
    def profile(self) -> Profile:
        return Profile(self.card.features, self.arrays["limits"], self.arrays["moments"])

    @cached_property
    def _weights(self) -> dict[str, FeatureWeights]:
        return {
            name: FeatureWeights(
                *(self.arrays[f"{position}.{part}"] for part in FeatureWeights._fields)
            )
            for position, name in enumerate(self.card.features)
        }


def _context(weights: FeatureWeights, profiles: Floats, ways: Ints, rows: Ints) -> Floats:
    if len(weights.context) * profiles.shape[1] < _DENSE_SHARE * len(rows):
        return (weights.context @ profiles)[ways, rows]
    return np.einsum("re,er->r", weights.context[ways], profiles[:, rows])


def _log_prices(scale: Scale, weights: FeatureWeights, rates: Floats, steps: Floats) -> Floats:
    """For a grid of steps, one row a person; `rates` has each person's two ways."""
    up = steps > 0
    logs = np.where(up, rates[:, 1:], rates[:, :1])
    if scale.kind != "binary":
        with np.errstate(divide="ignore"):
            logs += np.where(up, weights.slopes[1], weights.slopes[0]) * _log_step(scale, steps)
    return logs


def _bounded_exp(logs: Floats) -> Floats:
    return np.exp(logs.clip(-LOG_LIMIT, LOG_LIMIT))
