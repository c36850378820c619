"""Allocation under several attributes, or groups that are known only by chances.

Every gap is linear in who is funded, so a goal is a program with two rows a gap, one for the
budget and one for the number funded.
"""

from functools import cached_property
from math import ceil, floor, inf
from typing import NamedTuple, TypeAlias

import numpy as np

from recourse_assets.allocation.goals import Goal, LeastSpend, MostApprovals, TradeOff
from recourse_assets.allocation.gurobi import Gurobi
from recourse_assets.allocation.pool import GAP_ROUNDING, affordable, running_total
from recourse_assets.allocation.population import Population
from recourse_assets.allocation.programs import IntegerProgram, Solver
from recourse_assets.allocation.result import Allocation, Outcome
from recourse_assets.arrays import Floats, Mask

NEAREST_TO = 1e-4
"""A gap that is out of reach is approached to within a hundredth of a point."""

Limited: TypeAlias = MostApprovals | LeastSpend


class Choice(NamedTuple):
    """`taken` follows the order of `Population.cheapest_first`. `bound` is as in the result."""

    taken: Mask
    bound: float


class ManyGaps:
    def __init__(self, people: Population) -> None:
        self._people, self._rows = people, people.cheapest_first
        self._cost = people.cost[self._rows]
        self._total = running_total(self._cost)
        self._before = np.concatenate(
            [each.gaps(people.approved)[each.compared] for each in people.attributes]
        )
        self._effects = np.array(
            [
                each.weights(each.reference)[self._rows] / each.sizes[each.reference]
                - each.weights(group)[self._rows] / each.sizes[group]
                for each in people.attributes
                for group in each.compared
            ]
        )
        # Rows are counted in people and in typical plans, well clear of the solvers' tolerances.
        self._scale, paid = len(people.cost), self._cost[self._cost > 0]
        self._unit = float(np.median(paid)) if len(paid) else 1.0

    def allocate(self, goal: Goal | None, budget: float, method: str, solver: str) -> Allocation:
        """With no limit on the gaps, the cheapest people are the best to fund."""
        assert not isinstance(goal, TradeOff)
        taken, bound = self._optimum(goal, budget, solver) if goal else self._in_order(None, budget)
        if method == "cheapest":
            taken = self._in_order(goal, budget).taken
        chosen = self._people.marked(self._rows[taken])
        max_gap = goal.max_gap if goal else None
        return Outcome(self._people, chosen, budget, max_gap, bound).by_attribute()

    def _in_order(self, goal: Limited | None, budget: float) -> Choice:
        """All that the budget allows, or as many as suit a goal for the gap."""
        most = count = affordable(self._total, budget)
        if goal:
            missed = np.maximum(self._widest_in_order[: most + 1], goal.max_gap + GAP_ROUNDING)
            stops = np.flatnonzero(missed == missed.min())
            count = stops[-1 if isinstance(goal, MostApprovals) else 0]
        return Choice(np.arange(len(self._rows)) < count, most)

    def _optimum(self, goal: Limited, budget: float, solver_name: str) -> Choice:
        """The best within `max_gap`, or else within the narrowest limit that can be kept."""
        blind = self._in_order(None, budget)
        free = blind if isinstance(goal, MostApprovals) else Choice(blind.taken & False, 0.0)
        if self._widest(free.taken) <= goal.max_gap + GAP_ROUNDING or not blind.taken.any():
            return free
        from recourse_assets.allocation.highs import Highs  # scipy is slow to load.

        solver = Gurobi() if solver_name == "gurobi" else Highs(len(self._rows))
        closing = self._program(np.zeros(len(self._rows)), goal.max_gap, budget, elastic=True)
        if solver.may_keep(closing) and (found := self._best(solver, goal, goal.max_gap, budget)):
            return found
        attempts = (solver.solve(closing)[0], self._in_order(goal, budget).taken)
        nearest = min((each for each in attempts if each is not None), key=self._widest)
        if (limit := self._widest(nearest)) <= goal.max_gap + GAP_ROUNDING:
            return Choice(nearest, free.bound)
        limit = ceil(limit / NEAREST_TO) * NEAREST_TO
        while not (found := self._best(solver, goal, limit, budget)) and limit < 1:
            limit *= 1.25  # So few choices keep this limit that the search found none of them.
        return found or Choice(nearest, free.bound)

    def _best(self, solver: Solver, goal: Limited, limit: float, budget: float) -> Choice | None:
        spend = self._cost / self._unit
        if isinstance(goal, LeastSpend):
            taken, least = solver.solve(self._program(spend, limit, inf))
            return (
                None
                if taken is None
                else Choice(taken, float(np.clip(least * self._unit, 0, self._cost @ taken)))
            )
        taken, least = solver.solve(self._program(-np.ones(len(spend)), limit, budget))
        if taken is None:
            return None
        cheaper, _ = solver.solve(self._program(spend, limit, budget, funded=int(taken.sum())))
        options = [each for each in (taken, cheaper) if each is not None]
        best = min(options, key=lambda each: (-each.sum(), spend @ each))
        return Choice(best, floor(1e-6 - least))

    def _program(
        self, objective: Floats, limit: float, budget: float, funded: int = 0, elastic: bool = False
    ) -> IntegerProgram:
        room = self._scale * (limit + GAP_ROUNDING / 2 + np.append(-self._before, self._before))
        money = min(budget, 2 * self._total[-1]) / self._unit
        gives = np.append(np.full(len(room), float(elastic)), [0, 0])
        return IntegerProgram(objective, self._matrix, np.append(room, [money, -funded]), gives)

    @cached_property
    def _matrix(self) -> Floats:
        gaps = self._scale * self._effects
        return np.vstack([gaps, -gaps, self._cost / self._unit, -np.ones(len(self._cost))])

    def _widest(self, taken: Mask) -> float:
        return float(np.abs(self._before + self._effects @ taken).max())

    @cached_property
    def _widest_in_order(self) -> Floats:
        """Once the cheapest 0, 1, 2, ... people are funded."""
        widest = np.zeros(len(self._total))
        for before, effects in zip(self._before, self._effects, strict=True):
            widest = np.maximum(widest, np.abs(before + running_total(effects)))
        return widest
