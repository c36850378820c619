"""Choosing whom a budget helps."""

from collections.abc import Collection, Hashable, Mapping
from math import inf
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from recourse_assets.allocation.baselines import BASELINES
from recourse_assets.allocation.goals import check_amount, read_goal
from recourse_assets.allocation.many_gaps import ManyGaps
from recourse_assets.allocation.one_attribute import OneAttribute
from recourse_assets.allocation.pool import Pool
from recourse_assets.allocation.population import read_population
from recourse_assets.allocation.result import Allocation
from recourse_assets.config.allocation import ONE_GAP_METHODS
from recourse_assets.errors import RecourseError

ONE_GAP = "the gap of a single attribute whose groups are known"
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
    groups: Mapping[str, Any] | None = None,
    reference: Mapping[str, Hashable] | None = None,
    method: str = "aviator",
    score: ArrayLike | None = None,
    solver: str = "exact",
) -> Allocation:
    """Chooses which rejected people to fund. Of equally good choices, the cheapest is returned.

    The columns cover everyone, approved people included, and are matched by position. `cost` is
    NaN where there is no plan. `group` holds labels, or is true for the advantaged group. In
    its place, `groups` gives several attributes by name, each as labels or as a column of chances
    a group, and `reference` the group of each that gaps start from.

    - `budget`: the least gap² − `lam` · funded; `lam` defaults to 0.01 / people.
    - `budget` and `max_gap`: the most approvals with |gap| at most `max_gap`.
    - `max_gap`: the least spend that brings |gap| to `max_gap`.
    - `budget` and no `group`, or several attributes, or chances: the most approvals.

    The method "aviator" finds the optimum. "masage" (which needs `score`), "avatar" and "cheapest"
    fund people in a fixed order, and take no notice of `lam` or `solver`.
    """
    allocator = Allocator(
        cost=cost,
        group=group,
        approved=approved,
        advantaged=advantaged,
        groups=groups,
        reference=reference,
        score=score,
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
        groups: Mapping[str, Any] | None = None,
        reference: Mapping[str, Hashable] | None = None,
        score: ArrayLike | None = None,
    ) -> None:
        self.people = people = read_population(
            cost=cost,
            approved=approved,
            group=group,
            advantaged=advantaged,
            groups=groups,
            reference=reference,
            score=score,
        )
        sole = people.sole_attribute
        self._engine = OneAttribute(Pool(people, sole)) if sole else ManyGaps(people)

    @property
    def has_gaps(self) -> bool:
        return any(len(each.compared) for each in self.people.attributes)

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
        goal = read_goal(budget, lam, max_gap, len(self.people.cost))
        if max_gap is not None and not self.has_gaps:
            raise RecourseError("max_gap limits the gap between groups; give a group, or drop it")
        budget = inf if budget is None else float(budget)
        if isinstance(self._engine, OneAttribute):
            return self._engine.allocate(goal, budget, max_gap, method, solver)
        if lam is not None:
            raise RecourseError(f"lam weighs {ONE_GAP}; give max_gap, which limits every gap")
        if method in ONE_GAP_METHODS:
            raise RecourseError(f"{method} closes {ONE_GAP}; use 'aviator' or 'cheapest'")
        return self._engine.allocate(None if max_gap is None else goal, budget, method, solver)

    def frontier(self, *, budget: float, points: int | None = None) -> pd.DataFrame:
        """Every best trade of approvals against |gap| within the budget, or at most `points`.

        The columns are funded, approvals, gap and spend. Both funded and |gap| rise down the table.
        """
        check_amount("budget", budget)
        if points is not None and not (isinstance(points, int | np.integer) and points >= 2):
            raise RecourseError(f"points is {points!r}; use 2 or more, or None for every point")
        if not isinstance(self._engine, OneAttribute):
            raise RecourseError(
                f"the frontier follows {ONE_GAP}; allocate for each max_gap instead"
            )
        return self._engine.frontier(float(budget), points)


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise RecourseError(f"{name} is {value!r}; use one of {', '.join(map(repr, choices))}")
