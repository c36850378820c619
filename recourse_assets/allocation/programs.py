"""A choice of people as an integer program, and what is asked of a solver."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from recourse_assets.allocation.pool import ROUNDING
from recourse_assets.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class IntegerProgram:
    """The least objective · x + excess, where rows · x ≤ limits + elastic · excess.

    x is 0 or 1 for each person, and the excess is 0 or more.
    """

    objective: Floats
    rows: Floats
    limits: Floats
    elastic: Floats

    def passed_by(self, chosen: Mask) -> Mask:
        """The rows that are not elastic, and whose limits this choice passes."""
        over = self.rows @ chosen - self.limits
        return (over > ROUNDING * np.abs(self.limits)) & (self.elastic == 0)


class Solver(Protocol):
    def may_keep(self, program: IntegerProgram) -> bool:
        """For a program with no objective: False only if every choice needs some excess."""

    def solve(self, program: IntegerProgram) -> tuple[Mask | None, float]:
        """A choice that keeps the limits, if one is found, and a bound on the objective."""
