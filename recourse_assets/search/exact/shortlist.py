"""The kernels that keep the best points found so far."""

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.compiling import kernel
from recourse_assets.search.exact.boxes import TIE_BREAK, corner_price
from recourse_assets.search.exact.records import Box, Records, Shortlist

CHEAPER = 1 - 1e-14
"""A plan must cost less than this share of the best so far to replace it."""
HIGHER = 1e-9


@kernel
def offer(
    point: Box,
    margin: float,
    least: float,
    options: Records,
    notes: Records,
    states: Records,
    found: Shortlist,
) -> None:
    """List a point that obeys the rules if it is good enough, and ask more of the next one.

    `least` is its `margin`, less the rounding that `state.certain` doesn't allow for.
    """
    state, price = states[0], corner_price(point, options, notes)
    if margin <= state.required or price >= state.budget:
        return
    person, slot = state.person, 0
    if state.climbing:
        state.required = margin + HIGHER
    else:
        if least > state.certain:
            state.budget = state.to_beat = price * CHEAPER - state.saving
            found.floor[person] = min(found.floor[person], price)
        for other in range(found.prices.shape[1]):
            if found.prices[person, other] == price and _is_at(
                point, options, found.values[person, other]
            ):
                return
            if found.prices[person, other] > found.prices[person, slot]:
                slot = other
        dropped = max(price, found.prices[person, slot])
        found.floor[person] = min(found.floor[person], dropped)
        if dropped == price:
            return
    found.prices[person, slot], found.costs[person, slot] = price, 0.0
    for feature in range(len(point)):
        found.values[person, slot, feature] = options[point[feature].first].value
        found.costs[person, slot] += options[point[feature].first].cost


@kernel
def least_saving(costs: Floats, features: int) -> float:
    """If all costs are multiples of the least, so are all savings: just under that. Else 0.

    Equal steps on equal ranges tie in countless ways, which no bound can tell apart.
    """
    unit = np.inf
    for cost in costs:
        unit = min(unit, cost) if cost > 0 else unit
    for cost in costs:
        if cost < np.inf and abs(cost / unit - np.rint(cost / unit)) * features > 1e-6:
            return 0.0
    return max(0.999 * unit - features * TIE_BREAK, 0.0) if unit < np.inf else 0.0


@kernel
def _is_at(point: Box, options: Records, values: Floats) -> bool:
    differences = 0
    for feature in range(len(point)):
        differences += abs(options[point[feature].first].value - values[feature]) > 0
    return differences == 0
