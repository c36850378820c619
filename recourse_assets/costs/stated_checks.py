"""Checking a stated price over every move that some people are allowed.

The search's proofs need a price that is 0 or more and never falls as the step grows. The shortest
and the longest step settle that for most formulas; for the rest, every step is priced.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.costs.stated_price import StatedPrice
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.decision.grid import Grid
from recourse_assets.decision.limits import Limits
from recourse_assets.decision.moves import may_choose, reach, values_between
from recourse_assets.errors import RecourseError
from recourse_assets.formulas.operations import TOLERANCE

DOWN, UP = -1, 1
PRICES_AT_ONCE = 2**19
PEOPLE_AT_ONCE = 2**14


@dataclass(frozen=True, eq=False)
class Inspection:
    """One price, and the people who might pay it. A fault raises a RecourseError."""

    price: StatedPrice
    data: Dataset
    profiles: Floats
    limits: Limits
    index: pd.Index | Sequence[str]

    def blank(self, direction: int) -> Mask:
        """Whose price is blank for some move that way."""
        blank = np.zeros(len(self.profiles), bool)
        if direction in self.price.sound_directions:
            return blank
        longest = self.limits.rise if direction == UP else self.limits.fall
        if not longest[:, list(self.data.features).index(self.price.name)].any():
            return blank
        near, far = self._ends(direction)
        movers = np.flatnonzero(direction * near <= direction * far)
        for rows in _batches(movers, PEOPLE_AT_ONCE):
            rows = rows[~self.price.surely_rises(self.profiles[rows], near[rows], far[rows])]
            if len(rows):
                ends = np.concatenate([near[rows], far[rows]])
                values = values_between(self.data, self.price.name, ends.min(), ends.max())
                for few in _batches(rows, max(1, PRICES_AT_ONCE // max(1, len(values)))):
                    blank[few] = self._every_move(few, values, direction)
        return blank

    def refuse_if_undefined(self, direction: int) -> None:
        """A price that fails for all who can move that way is at fault, and not their values."""
        near, far = self._ends(direction)
        complete = ~np.isnan(self.profiles[:, self.price.columns]).any(axis=1)
        movers = np.flatnonzero(complete & (direction * near <= direction * far))
        if self.blank(direction)[movers].all() and len(movers):
            side = "up" if direction == UP else "down"
            problem = f"is blank for everyone, on some allowed move {side}"
            raise self._fault(problem, "Look for a division by 0, or a log or root of a negative.")

    @property
    def _start(self) -> Floats:
        return self.profiles[:, self.price.columns[0]]

    def _ends(self, direction: int) -> tuple[Floats, Floats]:
        """Each person's nearest and furthest destination; out of order if they have none."""
        start, grid = self._start, Grid.of(self.data.features[self.price.name])
        low, high = reach(self.data, self.price.name, start, self.limits)
        if direction == UP:
            return np.maximum(low, grid.ceil(np.nextafter(start, np.inf))), high
        return np.minimum(high, grid.floor(np.nextafter(start, -np.inf))), low

    def _every_move(self, rows: Ints, values: Floats, direction: int) -> Mask:
        values = values[::direction]  # Away from the start.
        name, start, ends = self.price.name, self._start[rows], values[None, :]
        allowed = may_choose(self.data, name, start, ends, self.limits[rows])
        allowed &= direction * ends > direction * start[:, None]
        if self.price.formula is None and allowed.any():
            raise RecourseError(
                f"Person {self.index[rows[allowed.any(axis=1)][0]]} may change {name!r}, which has "
                "no price. Add one, or keep it fixed for them."
            )
        prices = np.where(allowed, self.price(self.profiles[rows], ends), np.nan)
        for row, end in np.argwhere(prices < 0)[:1]:
            raise self._fault(
                f"is {prices[row, end]:g} {self._move(rows[row], values[end])}",
                "It must be 0 or more: use abs(step) or max(..., 0), or forbid the move.",
            )
        if self.data.features[name].kind != "category":
            dearest = np.fmax.accumulate(prices, axis=1)
            for row, end in np.argwhere(prices < dearest * (1 - TOLERANCE))[:1]:
                raise self._fault(
                    f"falls to {prices[row, end]:g} {self._move(rows[row], values[end])}, "
                    f"though a shorter step costs {dearest[row, end]:g}",
                    "A longer step must cost at least as much.",
                )
        return np.any(allowed & np.isnan(prices), axis=1)

    def _move(self, row: int, end: float) -> str:
        levels = self.data.features[self.price.name].levels
        start, stop = (
            repr(levels[int(x)]) if levels else f"{x:.15g}" for x in (self._start[row], end)
        )
        return f"for person {self.index[row]}'s move from {start} to {stop}"

    def _fault(self, problem: str, fix: str) -> RecourseError:
        return RecourseError(f"The price of {self.price.name!r} {problem}. {fix}")


def _batches(rows: Ints, size: int) -> Iterator[Ints]:
    return (rows[first : first + size] for first in range(0, len(rows), size))
