"""Kernels for a multiple-choice knapsack: one option a feature, to gain enough at least price.

At an exchange rate between gain and price, each feature has a best option by itself. What those
cost, plus the gain still lacking at that rate, is a lower bound on the price of any plan in the
box, however concave the prices are. The best rate is that between an `infeasible` point, which
falls short, and a `feasible` one, when no other point improves on them.
"""

from typing import Any

import numpy as np

from recourse_assets.compiling import kernel, subroutine
from recourse_assets.search.exact.boxes import corner_price
from recourse_assets.search.exact.change_limits import must_change
from recourse_assets.search.exact.records import NONE, Box, Records

MOST_RATES = 30


@kernel
def total_gain(point: Box, options: Records) -> float:
    total = 0.0
    for feature in range(len(point)):
        total += options[point[feature].first].gain
    return total


@subroutine
def best_options(
    box: Box,
    options: Records,
    notes: Records,
    per_price: float,
    per_gain: float,
    max_changes: int,
    point: Box,
) -> None:
    """The point of most worth, gain less price at the given weights, with few enough changes."""
    changes = 0
    for feature in range(len(box)):
        best, most = NONE, -np.inf
        for option in range(box[feature].first, box[feature].last + 1):
            worth = _worth(options[option], per_price, per_gain)
            if worth > most:
                best, most = option, worth
        point[feature].first = point[feature].last = best
        changes += best != notes[feature].home
    for _ in range(changes - max_changes):
        weakest, least = NONE, np.inf
        for feature in range(len(box)):
            if must_change(point, notes, feature) and not must_change(box, notes, feature):
                worth = _worth(options[point[feature].first], per_price, per_gain)
                if worth < least:
                    weakest, least = feature, worth
        point[weakest].first = point[weakest].last = notes[weakest].home


@kernel
def best_rate(
    box: Box, options: Records, notes: Records, points: Records, need: float, max_changes: int
) -> tuple[float, float]:
    """Draw the two points together. Returns the rate and its bound; `trial` is its point."""
    infeasible, feasible, trial = points[0], points[1], points[2]
    rate = bound = 0.0
    for _ in range(MOST_RATES):
        infeasible_price, infeasible_gain = (
            corner_price(infeasible, options, notes),
            total_gain(infeasible, options),
        )
        rate = corner_price(feasible, options, notes) - infeasible_price
        rate = max(rate / (total_gain(feasible, options) - infeasible_gain), 0.0)
        best_options(box, options, notes, 1.0, rate, max_changes, trial)
        gain = total_gain(trial, options)
        bound = corner_price(trial, options, notes) + rate * (need - gain)
        if bound >= (infeasible_price + rate * (need - infeasible_gain)) * (1 - 1e-14):
            break
        replaced = feasible if gain > need else infeasible
        for feature in range(len(box)):
            replaced[feature] = trial[feature]
    return rate, bound


@subroutine
def trim(
    box: Box,
    options: Records,
    notes: Records,
    best: Box,
    per_price: float,
    per_gain: float,
    spare: float,
    keep_home: bool,
) -> bool:
    """Drop the options that are worth `spare` less than `best`'s. True if there were any."""
    trimmed = False
    for feature in range(len(box)):
        own, first, last = best[feature].first, box[feature].first, box[feature].last
        floor = _worth(options[own], per_price, per_gain) - spare
        home = notes[feature].home if keep_home else NONE
        while (
            first != home and first < own and _worth(options[first], per_price, per_gain) <= floor
        ):
            first += 1
        while last != home and last > own and _worth(options[last], per_price, per_gain) <= floor:
            last -= 1
        trimmed |= first != box[feature].first or last != box[feature].last
        box[feature].first, box[feature].last = first, last
    return trimmed


@kernel
def _worth(option: Any, per_price: float, per_gain: float) -> float:
    return per_gain * option.gain - per_price * option.price


@kernel
def widest_gap(options: Records, one: Box, other: Box) -> tuple[int, float]:
    """The feature in whose gain two points differ most, or NONE, and by how much."""
    chosen, widest = NONE, 0.0
    for feature in range(len(one)):
        gap = abs(options[one[feature].first].gain - options[other[feature].first].gain)
        if gap > widest:
            chosen, widest = feature, gap
    return chosen, widest
