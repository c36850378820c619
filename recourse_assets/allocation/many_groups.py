"""The exact optimum for three or more groups, by branch and bound over windows of rates.

Filling an optimum's own window, from its lowest rate to its highest, does at least as well as the
optimum. So it is enough to search windows. A block of them can fund no more people than its widest
member, at a gap no less than its narrowest; blocks that could still win are split, all at once.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from recourse_assets.allocation.goals import (
    Goal,
    LeastSpend,
    MostApprovals,
    TradeOff,
    beats,
    best,
    undominated,
)
from recourse_assets.allocation.pool import Options, Pool
from recourse_assets.allocation.windows import Windows
from recourse_assets.arrays import Mask

FEW = 16  # Fewer blocks than this cost no less to judge, so they are split again first.


class ManyGroups:
    def __init__(self, pool: Pool) -> None:
        self._windows = Windows(pool)

    def solve(self, goal: Goal, budget: float) -> Options:
        holder = best(goal, self._windows.lifted(budget))
        if isinstance(goal, LeastSpend):
            return holder
        if isinstance(goal, MostApprovals):
            return self._slide(goal, budget, holder)
        return self._trade_off(goal, budget, holder)

    def frontier(self, budget: float, points: int | None) -> Options:
        """Holds the least gap for every number of approvals, or for `points` evenly spaced ones."""
        ends = self.solve(MostApprovals(0.0), budget) + self.solve(MostApprovals(1.0), budget)
        fewest, most = ends.funded
        steps = min(most - fewest + 1, points or np.inf)
        targets = np.linspace(fewest, most, int(steps)).round().astype(np.int64)
        front = undominated(ends)

        def promising(found: Options, bounds: Options) -> Mask:
            nonlocal front
            front = undominated(front + found)
            reached = np.searchsorted(targets, bounds.funded, side="right") - 1
            held = front[np.searchsorted(front.funded, targets)[np.maximum(reached, 0)]]
            return (bounds.gap < held.gap) | (bounds.gap == held.gap) & (
                bounds.funded > held.funded
            )

        self._explore(budget, promising)
        return front[np.unique(np.searchsorted(front.funded, targets))]

    def _trade_off(self, goal: TradeOff, budget: float, holder: Options) -> Options:
        def promising(found: Options, bounds: Options) -> Mask:
            nonlocal holder
            holder = best(goal, holder + found)
            return beats(goal, bounds, holder)

        self._explore(budget, promising)
        return holder

    def _explore(self, budget: float, promising: Callable[[Options, Options], Mask]) -> None:
        """Shows `promising` what each square block of windows achieves, and the most it might."""
        windows, last_floor = self._windows, len(self._windows.lifted(budget)) - 1
        floor, ceiling, side = np.array([0]), np.array([0]), 1 << (windows.top + 1).bit_length()
        while side > 1 and len(floor):
            side //= 2
            floor = np.add.outer(floor, [0, 0, side, side]).ravel()
            ceiling = np.add.outer(ceiling, [0, side, 0, side]).ravel()
            exists = (floor <= last_floor) & (ceiling <= windows.top) & (floor < ceiling + side)
            floor, ceiling = floor[exists], ceiling[exists]
            if len(floor) < FEW and side > 1:
                continue
            met, found = windows.fill(floor, np.minimum(ceiling + side - 1, windows.top), budget)
            floor, ceiling = floor[met], ceiling[met]
            narrowest = windows.width(np.minimum(floor + side - 1, last_floor), ceiling)
            keep = promising(found, replace(found, gap=np.maximum(narrowest, 0)))
            floor, ceiling = floor[keep], ceiling[keep]

    def _slide(self, goal: MostApprovals, budget: float, holder: Options) -> Options:
        """With the width known, only the floor is left to search."""
        windows, last_floor = self._windows, len(self._windows.lifted(budget)) - 1
        width = max(goal.max_gap, float(holder.gap[0]))
        floor, side = np.array([0]), FEW ** len(np.base_repr(last_floor, FEW))
        while side > 1 and len(floor):
            side //= FEW
            floor = np.add.outer(floor, np.arange(FEW) * side).ravel()
            floor = floor[floor <= last_floor]
            _, found = windows.fill(floor, windows.ceiling(floor, width), budget)
            holder = best(goal, holder + found)
            highest = windows.ceiling(np.minimum(floor + side - 1, last_floor), width)
            met, widest = windows.fill(floor, highest, budget)
            floor = floor[met][beats(goal, replace(widest, gap=np.zeros(len(met))), holder)]
        return holder
