"""The exact search where it applies, and the heuristic for whatever that leaves unproven.

Whether any plan exists doesn't depend on the cost. So under a cost that doesn't add up, an exact
search under a plain distance still proves `impossible`, and gives the heuristic a start.
For a classifier that can't be read, an exact search of the policy alone does the same.

The heuristic's time grows with the model's size, so it is spared where the exact search has
improved its own plans, as it does under trees.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.classifiers.forms import has_trees
from recourse_assets.costs.base import AdditiveCost, Cost
from recourse_assets.costs.distances import distance
from recourse_assets.decision.approval import BARE_CUTOFF, Aim, Decision
from recourse_assets.decision.limits import Limits
from recourse_assets.search.generators.heuristic import best_found
from recourse_assets.search.generators.space import Space
from recourse_assets.search.pricing import price_plans
from recourse_assets.search.tasks import Found, Searcher, Task, Tick

PEOPLE_A_TICK = 512
WAYS_TO_DIFFER = 3


def exact_searcher(decision: Decision, cost: Cost | None, threads: int) -> Searcher:
    """Under `cost` if that adds up, else under a plain distance."""
    from recourse_assets.search.exact.searcher import ExactSearcher

    return ExactSearcher(decision, _additive(cost, decision), threads)


def compile_search(decision: Decision) -> None:
    """Load or compile every kernel that a search under this decision may come to need."""
    from recourse_assets.search.exact.searcher import ExactSearcher

    decisions = [decision] if decision.scorer.form else []
    if decision.policy:
        decisions.append(decision.policy_alone(*decision.policy))
    for each in decisions:
        ExactSearcher(each, _additive(None, decision), 1).compile()


def _additive(cost: Cost | None, decision: Decision) -> AdditiveCost:
    additive = cost if isinstance(cost, AdditiveCost) else distance("l1", decision.data)
    assert isinstance(additive, AdditiveCost)
    return additive


@dataclass(frozen=True, eq=False)
class BestEffortSearcher:
    decision: Decision
    cost: Cost
    threads: int

    def cheapest(self, task: Task, aim: Aim, tick: Tick | None = None) -> Found:
        is_read = self.decision.scorer.form is not None
        can_prove = is_read and isinstance(self.cost, AdditiveCost)
        found = Found.nothing(*task.start.shape)
        if self._exact:
            own_aim = aim if is_read else BARE_CUTOFF
            found = self._exact.cheapest(task, own_aim, tick if can_prove else None)
        starts = found.chosen.copy()
        if not can_prove:
            self._drop_proofs(found, task, aim)
        elif has_trees(self.decision.scorer.form):
            return found
        unproven = np.flatnonzero(~found.proven)
        for first in range(0, len(unproven), PEOPLE_A_TICK):
            rows = unproven[first : first + PEOPLE_A_TICK]
            for limits in _ways_to_differ(task[rows]):
                space = Space(self.decision, self.cost, aim, task.start[rows], limits)
                best = np.where(found.has_plan[rows, None], found.chosen[rows], starts[rows])
                self._keep_if_better(found, rows, task, best_found(space, best), aim)
            if tick and not can_prove:
                tick(len(rows))
        return found

    def highest(self, task: Task) -> Found:
        if self._exact and self.decision.scorer.form:
            return self._exact.highest(task)
        return Found.nothing(*task.start.shape)

    @cached_property
    def _exact(self) -> Searcher | None:
        decision = self.decision
        if decision.scorer.form is None:
            if not decision.policy:
                return None
            decision = decision.policy_alone(*decision.policy)
        return exact_searcher(decision, self.cost, self.threads)

    def _drop_proofs(self, found: Found, task: Task, aim: Aim) -> None:
        """Of the answers to an easier question, only "no plan" stays proven."""
        rows = np.flatnonzero(found.has_plan)
        chosen, least = found.chosen[rows], np.fmin(found.bound, found.cost)
        found[rows] = Found.nothing(*chosen.shape)
        found.bound[:] = least if isinstance(self.cost, AdditiveCost) else 0
        self._keep_if_better(found, rows, task, chosen, aim)

    def _keep_if_better(
        self, found: Found, rows: Ints, task: Task, chosen: Floats, aim: Aim
    ) -> None:
        given = ~np.isnan(chosen).all(axis=1)
        rows, chosen = rows[given], chosen[given]
        costs = price_plans(self.cost, self.decision.data, task.start[rows], chosen)
        plans = self.decision.assess_plans(task.start[rows], chosen, task.limits[rows])
        better = plans.passes(aim) & np.isfinite(costs) & ~(found.cost[rows] <= costs)
        found.chosen[rows[better]] = chosen[better]
        found.cost[rows[better]], found.score[rows[better]] = costs[better], plans.score[better]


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
