"""The allocation paper's integer program, with a binary variable a person, solved by Gurobi.

The licence that comes with gurobipy allows 2,000 variables in a linear model but only 200 in a
quadratic one. So gap² is approached from below by tangents, until one touches the optimum.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from recourse_assets.allocation.goals import Goal, MostApprovals, TradeOff
from recourse_assets.allocation.pool import Options, Pool, affordable, spending_limit
from recourse_assets.allocation.programs import IntegerProgram
from recourse_assets.arrays import Mask
from recourse_assets.errors import RecourseError

SETTINGS = {"OutputFlag": 0, "MIPGap": 0, "FeasibilityTol": 1e-9, "IntFeasTol": 1e-9, "Threads": 1}
OPTIMAL = 2
USE_EXACT = 'use the default, solver="exact", which works at any size'


def solve_with_gurobi(pool: Pool, goal: Goal, budget: float) -> Options:
    # Someone who is out of reach even with the whole budget spent on their group needs no variable.
    reach = [affordable(total, budget) for total in pool.totals]
    with _model(sum(reach)) as model:
        answer = _CountsModel(model, pool, reach, budget).solve(goal)
    if answer.spend[0] > spending_limit(budget):
        raise RecourseError(f"Gurobi's tolerance let it spend just over the budget; {USE_EXACT}")
    return answer


class Gurobi:
    """Solves each program whole."""

    def may_keep(self, program: IntegerProgram) -> bool:
        return True

    def solve(self, program: IntegerProgram) -> tuple[Mask | None, float]:
        with _model(len(program.objective)) as model:
            taken, excess = model.addMVar(len(program.objective), vtype="B"), model.addMVar(1)
            stretch = program.elastic[:, None] @ excess
            model.addConstr(program.rows @ taken - stretch <= program.limits)
            model.setObjective(program.objective @ taken + excess.sum())
            model.optimize()
            if model.Status != OPTIMAL:
                return None, -np.inf
            if program.passed_by(chosen := taken.X > 0.5).any():
                raise RecourseError(f"Gurobi's tolerance let it just pass a limit; {USE_EXACT}")
            return chosen, model.ObjBound


@contextmanager
def _model(people: int) -> Iterator[Any]:
    try:
        import gurobipy
    except ImportError:
        raise RecourseError(
            f'solver="gurobi" needs gurobipy; install recourse-assets[gurobi], or {USE_EXACT}'
        ) from None
    try:
        with gurobipy.Env(params=SETTINGS) as env, gurobipy.Model(env=env) as model:
            yield model
    except gurobipy.GurobiError as error:
        if error.errno != gurobipy.GRB.Error.SIZE_LIMIT_EXCEEDED:
            raise RecourseError(f"Gurobi failed ({error}); {USE_EXACT}") from error
        raise RecourseError(
            f"{people:,} people are within reach of the budget, too many for the 2,000 "
            f"variables of the licence that comes with gurobipy; {USE_EXACT}"
        ) from None


class _CountsModel:
    """Rates are multiplied by the number of people, to keep them well clear of the tolerances."""

    def __init__(self, model: Any, pool: Pool, reach: list[int], budget: float) -> None:
        self._model, self._pool, self._scale = model, pool, float(pool.size.sum())
        chosen = [model.addMVar(count, vtype="B") for count in reach]
        model.optimize()  # A licence that is too small objects here, before the rest is built.
        self._counts = model.addMVar(len(reach), vtype="I")
        self._gap, lowest = model.addVar(), model.addVar()
        costs = [costs[:count] for costs, count in zip(pool.costs, reach, strict=True)]
        unit = max(cost.max(initial=0) for cost in costs) or 1.0
        self._spend = sum((c / unit * u).sum() for c, u in zip(costs, chosen, strict=True))
        if budget < np.inf:
            model.addConstr(self._spend <= spending_limit(budget) / unit)
        for code, count in enumerate(self._counts.tolist()):
            rate = (count + int(pool.approved[code])) * (self._scale / int(pool.size[code]))
            model.addConstr(chosen[code].sum() == count)
            if pool.counted[code]:
                model.addConstr(rate >= lowest)
                model.addConstr(rate <= lowest + self._gap)

    def solve(self, goal: Goal) -> Options:
        """Settles the gap, then the number funded, then the spend."""
        funded = self._counts.sum()
        if isinstance(goal, TradeOff):
            found = self._trade_off(goal.lam)
            self._gap.UB = found.gap[0] * self._scale
            self._model.addConstr(funded >= int(found.funded[0]))
        else:
            self._gap.LB = goal.max_gap * self._scale
            self._gap.UB = max(goal.max_gap, self._minimise(self._gap).gap[0]) * self._scale
        if isinstance(goal, MostApprovals):
            self._model.addConstr(funded >= int(self._minimise(-funded).funded[0]))
        return self._minimise(self._spend)

    def _trade_off(self, lam: float) -> Options:
        square, touched = self._model.addVar(), {0.0}
        while True:
            found = self._minimise(square - lam * self._scale**2 * self._counts.sum())
            gap = float(found.gap[0]) * self._scale
            if gap in touched:
                return found
            touched.add(gap)
            self._model.addConstr(square >= 2 * gap * self._gap - gap**2)

    def _minimise(self, objective: Any) -> Options:
        self._model.setObjective(objective)
        self._model.optimize()
        if self._model.Status != OPTIMAL:
            raise RecourseError(f"Gurobi stopped with status {self._model.Status}; {USE_EXACT}")
        return self._pool.options(self._counts.X.round().astype(np.int64)[:, None])
