"""The best way to spend when every group's rate must lie between a floor and a ceiling."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recourse_assets.allocation.pool import Options, Pool, rate_difference, spending_limit
from recourse_assets.arrays import Floats, Ints

BATCH = 4096


class Windows:
    """Floors and ceilings are levels: positions in the sorted rates that some group can have.

    They don't bind a group that isn't counted.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._starts = np.cumsum([0, *(pool.available[:-1] + 1)])[:, None]
        self._totals = np.concatenate(pool.totals)
        size = np.repeat(pool.size, pool.available + 1)
        approved = np.concatenate(
            [a + np.arange(n + 1) for a, n in zip(pool.approved, pool.available, strict=True)]
        )
        self._rates, first = np.unique(approved / size, return_index=True)
        self._approved, self._size = approved[first], size[first]
        self.top = len(first) - 1

    def width(self, floor: Ints, ceiling: Ints) -> Floats:
        approved, size = self._approved, self._size
        return rate_difference(approved[ceiling], size[ceiling], approved[floor], size[floor])

    def ceiling(self, floor: Ints, width: float) -> Ints:
        """The highest level at most `width` above each floor."""
        level = np.searchsorted(self._rates, self._rates[floor] + width + 1e-15, side="right") - 1
        while (too_high := self.width(floor, level) > width).any():
            level -= too_high
        return level

    def lifted(self, budget: float) -> Options:
        """Every group funded up to the floor and no further, for each floor within the budget."""
        end = np.searchsorted(self._lifted.spend, spending_limit(budget), side="right")
        return self._lifted[: int(end)]

    def fill(self, floor: Ints, ceiling: Ints, budget: float) -> tuple[Ints, Options]:
        """The positions of the windows that can be met, and the most approvals in each of those.

        The floors must be within the budget. After them the cheapest people under the ceiling are
        funded, which also makes the spend the least for that many approvals.
        """
        met, filled = [], []
        for start in range(0, max(len(floor), 1), BATCH):
            least = self._least(floor[start : start + BATCH])
            most = self._most(ceiling[start : start + BATCH])
            (possible,) = np.nonzero((least <= most).all(axis=0))
            met.append(possible + start)
            filled.append(self._top_up(least.take(possible, 1), most.take(possible, 1), budget))
        return np.concatenate(met), self._pool.options(np.concatenate(filled, axis=1))

    def _least(self, floor: Ints) -> Ints:
        needed = -(-self._approved[floor] * self._pool.size[:, None] // self._size[floor])
        return np.maximum(needed - self._pool.approved[:, None], 0) * self._pool.counted[:, None]

    def _most(self, ceiling: Ints) -> Ints:
        allowed = self._approved[ceiling] * self._pool.size[:, None] // self._size[ceiling]
        allowed[~self._pool.counted] = self._pool.size[~self._pool.counted, None]
        return np.minimum(allowed - self._pool.approved[:, None], self._pool.available[:, None])

    def _top_up(self, least: Ints, most: Ints, budget: float) -> Ints:
        """Bisects, for all windows at once, on how far down the common queue the money lasts."""
        least, most = least + self._starts, most + self._starts

        def funded(reach: Ints) -> Ints:
            wanted = self._queue.take(reach, axis=1, mode="clip")
            return np.minimum(np.maximum(wanted, least), most)

        reach = np.zeros(least.shape[1], np.int64)
        for bit in reversed(range(self._queue.shape[1].bit_length())):
            further = reach + (1 << bit)
            fits = self._totals.take(funded(further)).sum(axis=0) <= spending_limit(budget)
            reach = np.where(fits, further, reach)
        return funded(reach) - self._starts

    @cached_property
    def _queue(self) -> NDArray[np.int32]:
        """Each group's place in `_totals` once the cheapest 0, 1, 2, ... of all are funded."""
        codes = np.arange(len(self._pool.size))
        order = np.argsort(np.concatenate(self._pool.costs), kind="stable")
        group = np.append(-1, np.repeat(codes, self._pool.available)[order])
        counts = np.cumsum(group == codes[:, None], axis=1, dtype=np.int32)
        return counts + self._starts.astype(np.int32)

    @cached_property
    def _lifted(self) -> Options:
        pool = self._pool
        highest = ((pool.approved + pool.available) / pool.size)[pool.counted].min()
        return pool.options(self._least(np.flatnonzero(self._rates <= highest)))
