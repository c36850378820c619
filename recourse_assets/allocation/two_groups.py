"""The exact optimum for two groups, in time linear in the number of people.

Fix how many are funded in one group. Each goal then wants the other group a known distance from
parity, so only the two whole numbers around that point, cut to the budget left, can be best.
"""

from collections.abc import Iterator
from functools import reduce
from operator import add

import numpy as np

from recourse_assets.allocation.goals import Goal, MostApprovals, TradeOff, best, undominated
from recourse_assets.allocation.pool import Options, Pool, affordable, spending_limit

BATCH = 16_384  # Small enough for the working arrays to stay in the processor's cache.
NUDGE = 1e-6  # Keeps both sides of a limit in view when it falls on a whole person.


class TwoGroups:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def solve(self, goal: Goal, budget: float) -> Options:
        fixed = int(np.argmin([affordable(total, budget) for total in self._pool.totals]))
        lead = _ideal_lead(goal, int(self._pool.size[1 - fixed]))
        winners = [best(goal, batch) for batch in self._candidates(fixed, lead, budget)]
        return best(goal, reduce(add, winners))

    def frontier(self, budget: float, points: int | None) -> Options:
        """The whole frontier, whatever `points` is.

        At each of its points the group behind is at parity or out of money, or funding one more
        of its people would be better on both counts.
        """
        sides = [reduce(add, self._candidates(fixed, 0.0, budget)) for fixed in (0, 1)]
        return undominated(sides[0] + sides[1])

    def _candidates(self, fixed: int, lead: float, budget: float) -> Iterator[Options]:
        pool, other = self._pool, 1 - fixed
        end = affordable(pool.totals[fixed], budget) + 1
        for start in range(0, end, BATCH):
            count = np.arange(start, min(start + BATCH, end))
            left = spending_limit(budget) - pool.totals[fixed][count]
            most = np.searchsorted(pool.totals[other], left, side="right") - 1
            parity = (pool.approved[fixed] + count) * (pool.size[other] / pool.size[fixed])
            below = np.floor(parity + (lead - pool.approved[other]))
            counts = np.empty((2, 2, len(count)), np.int64)
            counts[fixed] = count
            counts[other] = np.clip([below, below + 1], 0, most)
            yield pool.options(counts.reshape(2, -1))


def _ideal_lead(goal: Goal, size: int) -> float:
    """How many people past parity the goal would take a group of this size."""
    if isinstance(goal, TradeOff):
        return goal.lam * size**2 / 2
    reach = goal.max_gap * size - NUDGE
    return reach if isinstance(goal, MostApprovals) else -reach
