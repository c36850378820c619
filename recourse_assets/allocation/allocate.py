"""Choosing whom a budget helps."""

from collections.abc import Collection, Hashable
from functools import cached_property
from math import inf

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from recourse_assets.allocation.baselines import BASELINES, Queue
from recourse_assets.allocation.goals import Goal, check_amount, read_goal
from recourse_assets.allocation.gurobi import solve_with_gurobi
from recourse_assets.allocation.many_groups import ManyGroups
from recourse_assets.allocation.pool import Pool, affordable, rate_difference
from recourse_assets.allocation.population import read_population
from recourse_assets.allocation.result import Allocation, describe
from recourse_assets.allocation.two_groups import TwoGroups
from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.errors import RecourseError

METHODS = ("aviator", *BASELINES)
SOLVERS = ("exact", "gurobi")


def allocate(
    *,
    cost: ArrayLike,
    group: ArrayLike | None = None,
    approved: ArrayLike,
    budget: float | None = None,
    lam: float | None = None,
    max_gap: float | None = None,
    advantaged: Hashable | None = None,
    method: str = "aviator",
    score: ArrayLike | None = None,
    solver: str = "exact",
) -> Allocation:
    """Chooses which rejected people to fund. Of equally good choices, the cheapest is returned.

    The columns cover everyone, approved people included, and are matched by position. `cost` is
    NaN where there is no plan. `group` holds labels, or is true for the advantaged group.

    - `budget`: the least gap² − `lam` · funded; `lam` defaults to 0.01 / people.
    - `budget` and `max_gap`: the most approvals with |gap| at most `max_gap`.
    - `max_gap`: the least spend that brings |gap| to `max_gap`.
    - `budget` and no `group`: the most approvals.

    The method "aviator" finds the optimum. "masage" (which needs `score`), "avatar" and "cheapest"
    fund people in a fixed order, and take no notice of `lam` or `solver`.
    """
    allocator = Allocator(
        cost=cost, group=group, approved=approved, advantaged=advantaged, score=score
    )
    return allocator.allocate(budget=budget, lam=lam, max_gap=max_gap, method=method, solver=solver)


class Allocator:
    """The same people sorted once, to answer for many budgets, goals and methods."""

    def __init__(
        self,
        *,
        cost: ArrayLike,
        group: ArrayLike | None = None,
        approved: ArrayLike,
        advantaged: Hashable | None = None,
        score: ArrayLike | None = None,
    ) -> None:
        self._people = read_population(
            cost=cost, approved=approved, group=group, advantaged=advantaged, score=score
        )
        self._pool = Pool(self._people)
        self._grouped = group is not None
        self._queues: dict[str, Queue] = {}

    def allocate(
        self,
        *,
        budget: float | None = None,
        lam: float | None = None,
        max_gap: float | None = None,
        method: str = "aviator",
        solver: str = "exact",
    ) -> Allocation:
        """As the function `allocate`."""
        _check_choice("method", method, METHODS)
        _check_choice("solver", solver, SOLVERS)
        goal = read_goal(budget, lam, max_gap, len(self._people.cost))
        if max_gap is not None and not self._grouped:
            raise RecourseError("max_gap limits the gap between groups; give a group, or drop it")
        budget = inf if budget is None else float(budget)
        if method == "aviator":
            choice = self._optimum(goal, budget, solver)
        else:
            choice = self._in_order(method, None if max_gap is None else goal, budget)
        return describe(self._pool, *choice, budget, max_gap)

    def frontier(self, *, budget: float, points: int | None = None) -> pd.DataFrame:
        """Every best trade of approvals against |gap| within the budget, or at most `points`.

        The columns are funded, approvals, gap and spend. Both funded and |gap| rise down the table.
        """
        check_amount("budget", budget)
        if points is not None and not (isinstance(points, int | np.integer) and points >= 2):
            raise RecourseError(f"points is {points!r}; use 2 or more, or None for every point")
        pool, budget = self._pool, float(budget)
        if self._grouped:
            front = self._search.frontier(budget, points)
        else:
            front = pool.options(np.array([[affordable(pool.totals[0], budget)]]))
        if points is not None and len(front) > points:
            front = front[np.linspace(0, len(front) - 1, points).round().astype(np.int64)]
        gap = front.gap
        if (ahead := self._people.advantaged) is not None:
            after, size = front.counts + pool.approved[:, None], pool.size
            gap = rate_difference(after[ahead], size[ahead], after[1 - ahead], size[1 - ahead])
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
        queue = self._queues[method]
        chosen = np.zeros(len(self._people.cost), bool)
        chosen[queue.rows[: queue.stop(goal, budget)]] = True
        costs = [self._people.cost[rows.compress(chosen[rows])] for rows in self._pool.rows]
        return chosen, np.array([len(c) for c in costs]), np.array([c.sum() for c in costs])


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise RecourseError(f"{name} is {value!r}; use one of {', '.join(map(repr, choices))}")
