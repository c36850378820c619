"""What makes one way to spend better than another.

A goal ranks options by a list of keys: lower is better, and later keys break ties. A limit on the
gap is the key `max(gap, limit)`, so the nearest option wins when none meets the limit.
"""

from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from recourse_assets.allocation.pool import Options
from recourse_assets.arrays import Ints, Mask
from recourse_assets.errors import RecourseError

Keys: TypeAlias = tuple[NDArray[np.number], ...]


@dataclass(frozen=True)
class TradeOff:
    """The least gap² − λ · funded, for λ above 0."""

    lam: float

    def keys(self, options: Options) -> Keys:
        return options.gap**2 - self.lam * options.funded, options.spend, options.gap


@dataclass(frozen=True)
class MostApprovals:
    max_gap: float

    def keys(self, options: Options) -> Keys:
        return np.maximum(options.gap, self.max_gap), -options.funded, options.spend


@dataclass(frozen=True)
class LeastSpend:
    max_gap: float

    def keys(self, options: Options) -> Keys:
        return np.maximum(options.gap, self.max_gap), options.spend, options.funded


Goal: TypeAlias = TradeOff | MostApprovals | LeastSpend


def default_lam(people: int) -> float:
    """Eq. 6's λ weighs a count against a rate, so it has to shrink as the table grows."""
    return 0.01 / max(people, 1)


def check_amount(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise RecourseError(f"{name} is {value!r}; use a number that is 0 or more")


def read_goal(budget: float | None, lam: float | None, max_gap: float | None, people: int) -> Goal:
    for name, value in (("budget", budget), ("lam", lam), ("max_gap", max_gap)):
        if value is not None:
            check_amount(name, value)
    if max_gap is not None:
        if lam is not None:
            raise RecourseError("lam and max_gap both say how much the gap matters; give only one")
        if max_gap > 1:
            raise RecourseError(f"max_gap is {max_gap}, but it is a share; 2 points is 0.02")
        return LeastSpend(float(max_gap)) if budget is None else MostApprovals(float(max_gap))
    if budget is None:
        raise RecourseError("there is nothing to aim for; give a budget, a max_gap or both")
    if lam == 0:
        return LeastSpend(0.0)
    # Past 1, an approval outweighs any gap. A greater λ would only round the gap away.
    return TradeOff(default_lam(people) if lam is None else min(float(lam), 2.0))


def best(goal: Goal, options: Options) -> Options:
    """The one option that ranks first; of equals, the earliest."""
    first, *others = goal.keys(options)
    tied: Ints = np.flatnonzero(first == first.min())
    for key in others:
        tied = tied[key[tied] == key[tied].min()]
    return options[tied[:1]]


def beats(goal: Goal, options: Options, holder: Options) -> Mask:
    """Which options rank strictly before the single option `holder`."""
    ahead, level = np.zeros(len(options), bool), np.ones(len(options), bool)
    for key, held in zip(goal.keys(options), goal.keys(holder), strict=True):
        ahead |= level & (key < held)
        level &= key == held
    return ahead


def undominated(options: Options) -> Options:
    """The options that no other matches on both approvals and gap, by rising approvals."""
    least = np.full(options.funded.max() + 2, np.inf)
    np.minimum.at(least, options.funded, options.gap)
    least = np.minimum.accumulate(least[::-1])[::-1]
    front = options[
        (options.gap == least[options.funded]) & (options.gap < least[options.funded + 1])
    ]
    order = np.lexsort((front.spend, front.funded))
    return front[order[np.unique(front.funded[order], return_index=True)[1]]]
