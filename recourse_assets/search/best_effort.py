"""The exact search where it applies, and the heuristic for whatever that leaves unproven.

Whether any plan exists doesn't depend on the cost. So under a cost that doesn't add up, an exact
search under a plain distance still proves `impossible`, and gives the heuristic a start.
"""

from dataclasses import dataclass, replace

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.classifiers.forms import Scorer
from recourse_assets.costs.base import AdditiveCost, Cost
from recourse_assets.costs.distances import distance
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode
from recourse_assets.decision.limits import Limits
from recourse_assets.decision.moves import apply_links, remove_links
from recourse_assets.search.generators.heuristic import best_found
from recourse_assets.search.pricing import price_plans
from recourse_assets.search.tasks import Found, Searcher, Task, Tick

PEOPLE_A_TICK = 512
WAYS_TO_DIFFER = 3


def searcher_for(scorer: Scorer, data: Dataset, cost: Cost, threads: int) -> Searcher:
    exact = None
    if scorer.form is not None:
        from recourse_assets.search.exact.searcher import ExactSearcher

        additive = cost if isinstance(cost, AdditiveCost) else distance("l1", data)
        assert isinstance(additive, AdditiveCost)
        exact = ExactSearcher(scorer, data, additive, threads)
    return BestEffortSearcher(scorer, data, cost, exact)


@dataclass(frozen=True, eq=False)
class BestEffortSearcher:
    scorer: Scorer
    data: Dataset
    cost: Cost
    exact: Searcher | None
    """Under `cost` if that adds up, else under a stand-in. None if the classifier is opaque."""

    def cheapest(self, task: Task, aim: float, tick: Tick | None = None) -> Found:
        additive = isinstance(self.cost, AdditiveCost)
        found = Found.nothing(*task.start.shape)
        if self.exact:
            found = self.exact.cheapest(task, aim, tick if additive else None)
        if not additive:
            found.proven[found.has_plan], found.bound[:] = False, 0
            found.cost[:] = self._price(task.start, found.chosen)
            forbidden = np.isinf(found.cost)
            found[forbidden] = Found.nothing(forbidden.sum(), task.start.shape[1])
        unproven = np.flatnonzero(~found.proven)
        for first in range(0, len(unproven), PEOPLE_A_TICK):
            rows = unproven[first : first + PEOPLE_A_TICK]
            self._improve(found, rows, task, aim)
            if tick and not (self.exact and additive):
                tick(len(rows))
        return found

    def highest(self, task: Task) -> Found:
        return self.exact.highest(task) if self.exact else Found.nothing(*task.start.shape)

    def _improve(self, found: Found, rows: Ints, task: Task, aim: float) -> None:
        task, start = task[rows], task.start[rows]
        people = decode(start, self.data.features)
        for limits in _ways_to_differ(task):
            starts = apply_links(self.data, start, found.chosen[rows])
            after = best_found(
                self.scorer, people, self.data, self.cost, aim, limits=limits, starts=starts
            )
            chosen = remove_links(self.data, start, after)
            costs, scores = self._price(start, chosen), self.scorer.score_encoded(after)
            better = (scores > aim) & np.isfinite(costs) & ~(found.cost[rows] <= costs)
            found.chosen[rows[better]] = chosen[better]
            found.cost[rows[better]], found.score[rows[better]] = costs[better], scores[better]

    def _price(self, start: Floats, chosen: Floats) -> Floats:
        prices, rows = np.full(len(start), np.nan), ~np.isnan(chosen).all(axis=1)
        prices[rows] = price_plans(self.cost, self.data, start[rows], chosen[rows])
        return prices


def _ways_to_differ(task: Task) -> list[Limits]:
    """Limits that hold one feature of each earlier plan: its first, then its second, and so on."""
    if not task.taken.shape[1]:
        return [task.limits]
    rank, sizes = task.taken.cumsum(axis=2) - 1, task.taken.sum(axis=2, keepdims=True)
    ways = []
    for way in range(min(WAYS_TO_DIFFER, sizes.max())):
        held = (task.taken & (rank == np.minimum(way, sizes - 1))).any(axis=1)
        rise, fall = (np.where(held, 0, step) for step in (task.limits.rise, task.limits.fall))
        ways.append(replace(task.limits, rise=rise, fall=fall))
    return ways
