"""Exact allocation, where everyone's group is known and there is one attribute or none."""

from functools import cached_property

import numpy as np
import pandas as pd

from recourse_assets.allocation.baselines import BASELINES, Queue
from recourse_assets.allocation.goals import Goal, LeastSpend
from recourse_assets.allocation.gurobi import solve_with_gurobi
from recourse_assets.allocation.many_groups import ManyGroups
from recourse_assets.allocation.pool import Pool, affordable, rate_difference
from recourse_assets.allocation.result import Allocation, Outcome
from recourse_assets.allocation.two_groups import TwoGroups
from recourse_assets.arrays import Floats, Ints, Mask


class OneAttribute:
    def __init__(self, pool: Pool) -> None:
        self._pool, self._grouped = pool, len(pool.size) > 1
        self._queues: dict[str, Queue] = {}

    def allocate(
        self, goal: Goal, budget: float, max_gap: float | None, method: str, solver: str
    ) -> Allocation:
        limited = None if max_gap is None else goal
        if is_exact := method == "aviator":
            chosen, counts, spends = best = self._optimum(goal, budget, solver)
        else:
            chosen, counts, spends = self._in_order(method, limited, budget)
        bound = None
        if limited:
            best = best if is_exact else self._optimum(goal, budget, "exact")
            bound = float(best[2].sum()) if isinstance(goal, LeastSpend) else int(best[1].sum())
        outcome = Outcome(self._pool.people, chosen, budget, max_gap, bound, is_exact)
        return outcome.in_pool(self._pool, counts, spends)

    def frontier(self, budget: float, points: int | None) -> pd.DataFrame:
        pool = self._pool
        if self._grouped:
            front = self._search.frontier(budget, points)
        else:
            front = pool.options(np.array([[affordable(pool.totals[0], budget)]]))
        if points is not None and len(front) > points:
            front = front[np.linspace(0, len(front) - 1, points).round().astype(np.int64)]
        gap = front.gap
        if (ahead := pool.advantaged) is not None:
            after, size = front.counts + pool.approved[:, None], pool.size
            (behind,) = pool.attribute.compared
            gap = rate_difference(after[ahead], size[ahead], after[behind], size[behind])
        return pd.DataFrame(
            {
                "funded": front.funded,
                "approvals": front.funded + pool.approved.sum(),
                "gap": gap,
                "spend": np.minimum(front.spend, budget),
            }
        )

    @cached_property
    def _search(self) -> TwoGroups | ManyGroups:
        return TwoGroups(self._pool) if len(self._pool.size) == 2 else ManyGroups(self._pool)

    def _optimum(self, goal: Goal, budget: float, solver: str) -> tuple[Mask, Ints, Floats]:
        pool = self._pool
        if not self._grouped:
            counts = np.array([affordable(pool.totals[0], budget)])
        elif solver == "gurobi":
            counts = solve_with_gurobi(pool, goal, budget).counts[:, 0]
        else:
            counts = self._search.solve(goal, budget).counts[:, 0]
        spends = np.array([total[count] for total, count in zip(pool.totals, counts, strict=True)])
        return pool.cheapest(counts), counts, spends

    def _in_order(self, method: str, goal: Goal | None, budget: float) -> tuple[Mask, Ints, Floats]:
        if method not in self._queues:
            self._queues[method] = Queue(self._pool, BASELINES[method](self._pool))
        queue, people = self._queues[method], self._pool.people
        chosen = people.marked(queue.rows[: queue.stop(goal, budget)])
        costs = [people.cost[rows.compress(chosen[rows])] for rows in self._pool.rows]
        return chosen, np.array([len(c) for c in costs]), np.array([c.sum() for c in costs])
