"""How far apart the groups' approval rates are, as a difference and as a ratio."""

from collections.abc import Sequence
from functools import lru_cache
from math import exp, log, nan, sqrt
from typing import NamedTuple

import numpy as np

from recourse_assets.allocation.pool import Pool, rate_difference
from recourse_assets.arrays import Ints, Mask
from recourse_assets.groups.attributes import Attribute

CHI_SQUARE_95 = 3.841458820694124


class ImpactRatio(NamedTuple):
    """The adverse-impact ratio and its 95% interval. NaN where there is nothing to divide by."""

    ratio: float
    low: float
    high: float


UNDEFINED = ImpactRatio(nan, nan, nan)


def disparity(pool: Pool, funded: Ints) -> tuple[float, ImpactRatio]:
    """Compares the advantaged group with the other, or else the highest rate with the lowest."""
    if len(pool.size) == 1:
        return 0.0, UNDEFINED
    approved, size = pool.approved + funded, pool.size
    by_rate = np.argsort(approved / size, kind="stable")
    behind, *_, ahead = by_rate[pool.counted[by_rate]]
    if behind == pool.advantaged:
        behind, ahead = ahead, behind
    gap = rate_difference(approved[ahead], size[ahead], approved[behind], size[behind])
    counts = approved[behind], size[behind], approved[ahead], size[ahead]
    return float(gap), impact_ratio(*map(int, counts))


def widest_disparity(attributes: Sequence[Attribute], approved: Mask) -> tuple[float, ImpactRatio]:
    """Compares a reference with the group that is furthest from it, under any attribute."""
    gaps = [
        (float(gap), each, group)
        for each in attributes
        for group, gap in zip(each.compared, each.gaps(approved)[each.compared], strict=True)
    ]
    gap, attribute, group = max(gaps, key=lambda each: abs(each[0]))
    totals, sizes, base = attribute.totals(approved), attribute.sizes, attribute.reference
    return gap, impact_ratio(*map(float, (totals[group], sizes[group], totals[base], sizes[base])))


@lru_cache(maxsize=16)  # A sweep asks for the same "before" at every budget.
def impact_ratio(
    approved: float, size: float, base_approved: float, base_size: float
) -> ImpactRatio:
    """One rate over a base rate, with Koopman's score interval, which holds at rates of 0 and 1."""
    if base_approved == 0:
        return UNDEFINED

    def plausible(ratio: float) -> bool:
        # The likeliest base rate under this ratio is the smaller root of a quadratic.
        both = approved + base_approved
        middle = ratio * (size + base_approved) + approved + base_size
        base = 2 * both / (middle + sqrt(max(middle**2 - 4 * ratio * (size + base_size) * both, 0)))
        variance = ratio * base * ((1 - ratio * base) / size + ratio * (1 - base) / base_size)
        miss = approved / size - ratio * base_approved / base_size
        return miss**2 <= CHI_SQUARE_95 * variance

    def edge(inside: float, outside: float) -> float:
        for _ in range(45):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if plausible(exp(middle)) else (inside, middle)
        return exp(inside)

    ratio = approved * base_size / (size * base_approved)
    if ratio == 0:
        return ImpactRatio(0.0, 0.0, edge(-40, 40))
    return ImpactRatio(ratio, edge(log(ratio), -40), edge(log(ratio), 40))
