"""Plans without a proof, for a classifier that can't be read or a cost that doesn't add up.

Whether any plan exists doesn't depend on the cost. So where the classifier can be read, an exact
search under a plain distance still proves `impossible`, and gives the heuristic a start.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.costs.base import AdditiveCost, Cost
from recourse_assets.costs.distances import distance
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode
from recourse_assets.search.generators.heuristic import best_found
from recourse_assets.search.limits import Limits
from recourse_assets.search.models.forms import Scorer
from recourse_assets.search.rules import apply_links, remove_links
from recourse_assets.search.tasks import Found, Searcher, Task, Tick

PEOPLE_A_TICK = 512
WAYS_TO_DIFFER = 3


@dataclass(frozen=True, eq=False)
class InexactSearcher:
    scorer: Scorer
    data: Dataset
    cost: Cost
    exact_under: Callable[[AdditiveCost], Searcher] | None

    def cheapest(self, task: Task, aim: float, tick: Tick | None = None) -> Found:
        found = Found.nothing(*task.start.shape)
        for first in range(0, len(task), PEOPLE_A_TICK):
            rows = slice(first, first + PEOPLE_A_TICK)
            found[rows] = self._cheapest(task[rows], aim)
            if tick:
                tick(len(task[rows]))
        return found

    def highest(self, task: Task) -> Found:
        return self._exact.highest(task) if self._exact else Found.nothing(*task.start.shape)

    @cached_property
    def _exact(self) -> Searcher | None:
        plain = distance("l1", self.data)
        assert isinstance(plain, AdditiveCost)
        return self.exact_under(plain) if self.exact_under else None

    def _cheapest(self, task: Task, aim: float) -> Found:
        found = self._exact.cheapest(task, aim) if self._exact else Found.nothing(*task.start.shape)
        found.proven[found.has_plan], found.bound[:] = False, 0
        rows = np.flatnonzero(~found.proven)
        if not len(rows):
            return found
        task, start = task[rows], task.start[rows]
        people = decode(start, self.data.features)
        for limits in _ways_to_differ(task):
            starts = apply_links(self.data, start, found.chosen[rows])
            after = best_found(
                self.scorer, people, self.data, self.cost, aim, limits=limits, starts=starts
            )
            chosen = remove_links(self.data, start, after)
            better = self._price(start, chosen) < self._price(start, found.chosen[rows])
            scores = self.scorer.score_encoded(after[better])
            winners = rows[better][scores > aim]
            found.chosen[winners] = chosen[better][scores > aim]
            found.score[winners] = scores[scores > aim]
        return found

    def _price(self, start: Floats, chosen: Floats) -> Floats:
        prices, rows = np.full(len(start), np.inf), ~np.isnan(chosen).all(axis=1)
        if rows.any():
            prices[rows] = self.cost(
                *(decode(x[rows], self.data.features) for x in (start, chosen))
            )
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
