"""Some people's possible plans, and the cheapest approved one that each has been shown so far."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.costs.base import Cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.decision.approval import Aim, Assessment, Decision
from recourse_assets.decision.grid import Grid
from recourse_assets.decision.limits import Limits
from recourse_assets.decision.moves import changed, may_choose, may_make, reach
from recourse_assets.search.pricing import price_plans

BROKEN_RULE = 4
"""The height that a plan loses for each policy rule that it breaks."""


@dataclass(frozen=True, eq=False)
class Trials:
    """Plans under trial: whose each is, the values chosen, and how it fared."""

    who: Ints
    chosen: Floats
    cost: Floats
    height: Floats
    """See `Space.height`. NaN for a plan that was too dear to be worth scoring."""
    legal: Mask


@dataclass(frozen=True, eq=False)
class Space:
    """Plans are held as the values that the person chooses, without what follows from them."""

    decision: Decision
    cost: Cost
    aim: Aim
    before: Floats
    limits: Limits

    @property
    def data(self) -> Dataset:
        return self.decision.data

    @cached_property
    def best(self) -> Floats:
        """Each person's cheapest approved plan so far, or NaN."""
        return np.full(self.before.shape, np.nan)

    @cached_property
    def best_cost(self) -> Floats:
        return np.full(len(self.before), np.inf)

    @cached_property
    def ends(self) -> Floats:
        """Shape (2, people, features): the lowest and the highest value within reach."""
        pairs = [
            reach(self.data, name, self.before[:, column], self.limits)
            for column, name in enumerate(self.data.features)
        ]
        low, high = np.transpose(pairs, (1, 2, 0))
        return np.where(low <= high, [low, high], self.before)

    @cached_property
    def free(self) -> Mask:
        """Shape (people, features): whether the feature can move at all."""
        return changed(self.before, self.ends[0]) | changed(self.before, self.ends[1])

    def parts(self, size: int) -> Iterator[tuple[slice, "Space"]]:
        for start in range(0, len(self.before), size):
            rows = slice(start, start + size)
            yield rows, replace(self, before=self.before[rows], limits=self.limits[rows])

    def snap_feature(self, who: Ints, feature: int, values: Floats) -> Floats:
        """The allowed values nearest to the (len(who), k) `values`; staying put if none is."""
        name = list(self.data.features)[feature]
        spec, start = self.data.features[name], self.before[who, feature]
        stay, nearest = start[:, None], Grid.of(spec).nearest(values)
        if spec.kind != "category":
            nearest = np.clip(nearest, *self.ends[:, who, feature, None])
        allowed = may_choose(self.data, name, start, nearest, self.limits[who])
        if spec.kind != "category":
            allowed &= np.sign(nearest - stay) == np.sign(values - stay)
        return np.where(allowed, nearest, stay)

    def snap(self, who: Ints, wanted: Floats) -> Floats:
        """`snap_feature` for whole rows."""
        chosen = self.before[who]
        for column in np.flatnonzero(self.free.any(axis=0)).tolist():
            chosen[:, column] = self.snap_feature(who, column, wanted[:, column, None])[:, 0]
        return chosen

    def price(self, who: Ints, chosen: Floats) -> Floats:
        return price_plans(self.cost, self.data, self.before[who], chosen)

    def assess(self, who: Ints, chosen: Floats) -> Assessment:
        return self.decision.assess_plans(self.before[who], chosen, self.limits[who])

    def height(self, plans: Assessment) -> Floats:
        """How far plans score above the aim, in log-odds or the like. Approval is above 0."""
        aim = np.where(np.isnan(plans.cutoff), plans.score, self.aim.score(plans.cutoff))
        excess, broken = self._on_scale(plans.score) - self._on_scale(aim), plans.broken.sum(axis=1)
        return np.where(broken > 0, np.minimum(excess, 0) - BROKEN_RULE * broken, excess)

    def attempt(self, who: Ints, chosen: Floats) -> Trials:
        """Prices and scores the plans, and keeps each that is its person's best so far."""
        # Rounding keeps ties tied, whatever the batch size does to the last bits of a sum.
        cost = self.price(who, chosen).astype(np.float32).astype(float)
        height, (legal, passes) = np.full(len(who), np.nan), np.zeros((2, len(who)), dtype=bool)
        cheap = np.flatnonzero(cost < self.best_cost[who])
        person, plans = who[cheap], self.assess(who[cheap], chosen[cheap])
        height[cheap], passes[cheap] = self.height(plans), plans.passes(self.aim)
        allowed = may_make(self.data, self.before[person], chosen[cheap], self.limits[person])
        legal[cheap] = allowed & plans.consistent
        winners = least_of_each(who, cost, legal & passes)
        self.best[who[winners]], self.best_cost[who[winners]] = chosen[winners], cost[winners]
        return Trials(who, chosen, cost, height, legal)

    def _on_scale(self, scores: Floats) -> Floats:
        config = self.data.config
        if config.score == "probability":
            scaled = logit(np.clip(scores + (config.sign < 0), 1e-9, 1 - 1e-9))
        else:
            scaled = scores / (np.nanstd(self.decision.made_up.score) or 1)
        return np.round(np.asarray(scaled, dtype=float), 9)


Method = Callable[[Space], None]
"""Attempts plans for everyone in the space, all of whom are rejected."""


def least_of_each(who: Ints, key: Floats, among: Mask, count: int = 1) -> Ints:
    """The positions of each person's `count` least keys. The earlier of two equals wins."""
    order = np.flatnonzero(among)
    order = order[np.lexsort((key[order], who[order]))]
    rank = np.arange(len(order)) - np.searchsorted(who[order], who[order])
    return order[rank < count]


def with_each(chosen: Floats, features: Ints, values: Floats) -> tuple[Ints, Floats]:
    """Every plan that differs from a row of `chosen` by one entry of that row of `values`.

    Column k of `values` is for the feature `features[k]`, and NaN is skipped. Returns each new
    plan's row in `chosen`, and the plans.
    """
    parent, option = np.nonzero(~np.isnan(values) & (values != chosen[:, features]))
    plans = chosen[parent]
    plans[np.arange(len(plans)), features[option]] = values[parent, option]
    return parent, plans


def spans(data: Dataset) -> Floats:
    """Each feature's range in the table, or 1 if it is constant."""
    columns = data.reference.columns
    return np.array([columns[name].high - columns[name].low or 1.0 for name in data.features])
