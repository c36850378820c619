"""A figure for each group of an attribute, and its gap from the reference, with 95% intervals."""

from typing import NamedTuple

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.groups.attributes import Attribute

Z = 1.959963984540054
FEWEST_FOR_A_MEDIAN = 6  # With fewer, even the least and the greatest are no 95% interval.


class GroupFigure(NamedTuple):
    """One entry a group, NaN where nothing can be said. A gap is the reference's less its own."""

    value: Floats
    low: Floats
    high: Floats
    gap: Floats
    gap_low: Floats
    gap_high: Floats


@np.errstate(invalid="ignore", divide="ignore")
def rates(attribute: Attribute, holds: Mask, among: Mask) -> GroupFigure:
    """The weighted share for whom something holds, with Wilson's interval."""
    holds, weights = holds[among], _Weights(attribute, among)
    rate = np.array([each[holds].sum() / each.sum() for each in weights])
    low, high = _wilson(rate, weights.effective_sizes())
    related = weights.correlations([holds - each for each in rate])
    return _with_gaps(rate, low, high, attribute.reference, related)


@np.errstate(invalid="ignore", divide="ignore")
def medians(attribute: Attribute, values: Floats) -> GroupFigure:
    """The weighted median of the values that aren't blank, with Woodruff's interval."""
    among = np.flatnonzero(np.isfinite(values))
    among = among[np.argsort(values[among])]
    values, weights = values[among], _Weights(attribute, among)
    sizes, found = weights.effective_sizes(), np.full((3, len(attribute.labels)), np.nan)
    for group, (each, size) in enumerate(zip(weights, sizes, strict=True)):
        if size > 0:
            reach = min(Z / (2 * np.sqrt(size)), 0.5 - 1e-6)
            shares = 0.5 + np.array([-reach, -1e-9, 1e-9, reach])
            low, below, above, high = values[np.searchsorted(np.cumsum(each), shares)]
            found[:, group] = (below + above) / 2, low, high
    found[1:, ~(sizes.round(6) >= FEWEST_FOR_A_MEDIAN)] = np.nan
    related = weights.correlations([(values <= each) - 0.5 for each in found[0]])
    return _with_gaps(found[0], found[1], found[2], attribute.reference, related)


def regressed_rates(attribute: Attribute, holds: Mask) -> GroupFigure:
    """Least squares on the chances, with White's errors. It may stray outside 0 to 1."""
    present = attribute.sizes > 0
    chances, count = attribute.members[:, present], len(attribute.labels)
    rate, covariance = np.full(count, np.nan), np.full((count, count), np.nan)
    moments = chances.T @ chances
    if len(chances) > len(moments) > 0 and np.linalg.cond(moments) < 1e10:
        inverse = np.linalg.inv(moments)
        rate[present] = inverse @ (holds @ chances)
        scores = chances * (holds - chances @ rate[present])[:, None]
        covariance[np.ix_(present, present)] = inverse @ (scores.T @ scores) @ inverse
    base, variance = attribute.reference, covariance.diagonal().clip(0)
    reach, gap = Z * np.sqrt(variance), rate[base] - rate
    gap_reach = Z * np.sqrt((variance[base] + variance - 2 * covariance[base]).clip(0))
    return GroupFigure(rate, rate - reach, rate + reach, gap, gap - gap_reach, gap + gap_reach)


class _Weights(list[Floats]):
    """For each group, weights over some of the people that add up to 1, or else are NaN."""

    def __init__(self, attribute: Attribute, among: Mask | np.ndarray) -> None:
        groups = (attribute.weights(group)[among] for group in range(len(attribute.labels)))
        super().__init__(each / each.sum() for each in groups)
        self._reference = attribute.reference

    def effective_sizes(self) -> Floats:
        """Kish's: the number of people, where the groups are known."""
        return np.array([1 / (each @ each) if len(each) else np.nan for each in self])

    def correlations(self, residuals: list[Floats]) -> Floats:
        """Of each group's figure with the reference's. By chances, they share their people."""
        base = self[self._reference] * residuals[self._reference]
        pulls = (each * own for each, own in zip(self, residuals, strict=True))
        return np.nan_to_num([own @ base / np.sqrt((own @ own) * (base @ base)) for own in pulls])


def _wilson(rate: Floats, size: Floats) -> tuple[Floats, Floats]:
    middle = (size * rate + Z**2 / 2) / (size + Z**2)
    reach = Z * np.sqrt(size * rate * (1 - rate) + Z**2 / 4) / (size + Z**2)
    return (middle - reach).clip(0, rate), (middle + reach).clip(rate, 1)


def _with_gaps(value: Floats, low: Floats, high: Floats, base: int, related: Floats) -> GroupFigure:
    """Newcombe's interval for a difference, from the intervals of its two sides."""

    def joined(one: Floats, other: Floats) -> Floats:
        return np.sqrt((one**2 + other**2 - 2 * related * one * other).clip(0))

    under, over, gap = value - low, high - value, value[base] - value
    reach_down, reach_up = joined(under[base], over), joined(over[base], under)
    reach_down[base] = reach_up[base] = 0
    return GroupFigure(value, low, high, gap, gap - reach_down, gap + reach_up)
