"""Programs with a yes or no for each of very many people, and few rows, solved by HiGHS.

HiGHS never sees everyone. The relaxation treats a bucket of people as one variable, and splits
the buckets in which the rows' prices favour some members and not others. Once none is left to
split, its optimum is everyone's. An integer program then decides the few people near the margin.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from recourse_assets.allocation.programs import IntegerProgram
from recourse_assets.arrays import Floats, Ints, Mask

PIECES = 64
ALL_APART = 1000
"""Up to so many people, each has a bucket of their own."""
ALL_OPEN = 40
"""Up to so many, the integer program decides everyone."""
MARGINS = (3, 10)
"""How many people to leave open for each row, at the first attempt and at the second."""
NODES = 200
TOLERANCE = 1e-7


class Relaxed(NamedTuple):
    shares: Floats
    """How much of each person is taken. All in a bucket have the same."""
    reduced: Floats
    """What taking each person adds to the objective, at the rows' prices."""
    bound: float
    """No choice has a lower objective."""


class Highs:
    """For a series of programs on the same people. It starts each from the last one's buckets."""

    def __init__(self, people: int) -> None:
        self._buckets = np.arange(people) if people <= ALL_APART else _pieces(people)

    def may_keep(self, program: IntegerProgram) -> bool:
        relaxed = self._relax(program)
        return relaxed is not None and relaxed.bound <= TOLERANCE

    def _relax(self, program: IntegerProgram) -> Relaxed | None:
        """None if no mix of the present buckets keeps the limits."""
        while solved := _over_buckets(program, self._buckets):
            shares, prices, value = solved
            reduced = program.objective + prices @ program.rows
            bound = float(reduced.clip(max=0).sum() - prices @ program.limits)
            split = _renumbered(2 * self._buckets + (reduced < -TOLERANCE))
            if (
                value - bound <= TOLERANCE * max(1, abs(value))
                or split.max() == self._buckets.max()
            ):
                return Relaxed(shares, reduced, bound)
            self._buckets = split
        return None

    def solve(self, program: IntegerProgram) -> tuple[Mask | None, float]:
        if (relaxed := self._relax(program)) is None:
            return None, -np.inf
        shares = _at_a_vertex(program, relaxed.shares)
        back = np.zeros(len(program.limits))
        for margin in MARGINS:
            open_ = _near_the_margin(program, shares, relaxed.reduced, margin)
            chosen = (shares > 0.5) & ~open_
            found = _integer(_restricted(program, open_, chosen), back)
            if found.x is None:
                continue
            chosen[open_] = found.x[:-1] > 0.5
            if not (passed := program.passed_by(chosen)).any():
                is_whole = open_.all() and not back.any()
                return chosen, found.mip_dual_bound if is_whole else relaxed.bound
            back[passed] += 1e-5  # HiGHS forgives a little, so the next attempt stands back.
        return None, relaxed.bound


def _pieces(people: int) -> Ints:
    return np.arange(people) * min(PIECES, people) // people


def _renumbered(buckets: Ints) -> Ints:
    return (np.cumsum(np.bincount(buckets) > 0) - 1)[buckets]


def _restricted(program: IntegerProgram, open_: Mask, taken: Floats | Mask) -> IntegerProgram:
    """For the open people alone, once the others are taken as given."""
    left = program.limits - program.rows @ np.where(open_, 0.0, taken)
    return IntegerProgram(program.objective[open_], program.rows[:, open_], left, program.elastic)


def _over_buckets(program: IntegerProgram, buckets: Ints) -> tuple[Floats, Floats, float] | None:
    """Each person's share, each row's price, and the objective."""
    sizes = np.bincount(buckets)
    objective, *rows = (np.bincount(buckets, r) / sizes for r in (program.objective, *program.rows))
    found = linprog(
        np.append(objective, 1),
        A_ub=np.column_stack([np.array(rows), -program.elastic]),
        b_ub=program.limits,
        bounds=np.column_stack([np.zeros(len(sizes) + 1), np.append(sizes, np.inf)]),
        method="highs-ds",
        options={"presolve": False},
    )
    if not found.success:
        return None
    return (found.x[:-1] / sizes)[buckets], (-found.ineqlin.marginals).clip(0), found.fun


def _is_partial(shares: Floats) -> Mask:
    return np.abs(shares - shares.round()) > 1e-9


def _at_a_vertex(program: IntegerProgram, shares: Floats) -> Floats:
    """An equally good answer, in which no more people are partly taken than there are rows."""
    shares = shares.copy()
    while (count := (partial := _is_partial(shares)).sum()) > len(program.rows):
        alike = np.unique(shares[partial], return_inverse=True)[1]
        buckets = np.empty(count, np.int64)
        for each in range(alike.max() + 1):
            buckets[alike == each] = each * PIECES + _pieces(int((alike == each).sum()))
        solved = _over_buckets(_restricted(program, partial, shares), _renumbered(buckets))
        if solved is None or _is_partial(solved[0]).all():
            break
        shares[partial] = solved[0]
    return shares


def _near_the_margin(program: IntegerProgram, shares: Floats, reduced: Floats, margin: int) -> Mask:
    """The partly taken, and for each row those whose change of side relieves it most cheaply."""
    if len(shares) <= ALL_OPEN:
        return np.ones(len(shares), bool)
    open_, change = _is_partial(shares), np.where(shares > 0.5, -1.0, 1.0)
    loss = np.abs(reduced) + TOLERANCE
    for row in (*program.rows, program.objective):
        relief = -change * row / loss
        open_[np.argpartition(-relief, margin)[:margin]] = True
    # Where many tie, those may all be alike. A few from every cost give other ways to move.
    open_[np.linspace(0, len(open_) - 1, 4 * margin).astype(np.int64)] = True
    return open_


def _integer(program: IntegerProgram, back: Floats) -> Any:
    people = np.ones(len(program.objective))
    rows = np.column_stack([program.rows, -program.elastic])
    return milp(
        np.append(program.objective, 1),
        constraints=LinearConstraint(rows, ub=program.limits - back),
        integrality=np.append(people, 0),
        bounds=Bounds(0, np.append(people, np.inf)),
        options={"node_limit": NODES},
    )
