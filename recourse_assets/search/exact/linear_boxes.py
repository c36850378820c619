"""Kernels that judge a box under a linear model, as a multiple-choice knapsack.

At an exchange rate between margin and price, each feature has a best option by itself. What those
cost, plus the margin still lacking at that rate, is a lower bound on the price of any plan in the
box, however concave the prices are. The best rate is that between an `infeasible` point, which
falls short, and a `feasible` one, when no other point improves on them.
"""

import numpy as np

from recourse_assets.compiling import kernel, stage
from recourse_assets.search.exact.boxes import choose_split, copy_corner, corner_price
from recourse_assets.search.exact.records import (
    AGAIN,
    NONE,
    Box,
    Menu,
    Model,
    Records,
    Shortlist,
    Work,
)
from recourse_assets.search.exact.shortlist import offer
from recourse_assets.search.exact.ties import (
    blame_only,
    broken_tie,
    follow_links,
    must_change,
    repeated_feature,
)

MOST_RATES = 30


@stage
def examine_linear(model: Model, menu: Menu, work: Work, found: Shortlist) -> tuple[int, int]:
    """Where to split the top box, or NONE twice if it holds nothing more of interest."""
    state, options, notes = work.state[0], work.options, work.notes
    box, infeasible, feasible = work.boxes[state.depth], work.points[0], work.points[1]
    base, places = menu.base[state.person], menu.places[state.person]
    max_changes = menu.max_changes[state.person]
    rounding, unsettled = _rounding(notes, places, model.links)
    need = state.required - base - rounding

    _best_options(box, options, notes, 0.0, 1.0, max_changes, feasible)
    if _gain(feasible, options) <= need:
        return NONE, NONE
    copy_corner(box, notes, infeasible)
    rate, bound = 0.0, corner_price(box, options, notes)
    if not state.climbing:
        if _gain(infeasible, options) > need:
            feasible = infeasible
        else:
            rate, bound = _best_rate(box, options, notes, work.points, need, max_changes)

    follow_links(feasible, options, notes, model.links)
    one, other = broken_tie(notes, places, model.links, model.rules)
    repeat = repeated_feature(feasible, box, notes, menu.taken[state.person])
    margin = base + _gain(feasible, options) + _rounding(notes, places, model.links)[0]
    if one == NONE and repeat == NONE:
        offer(feasible, margin, options, notes, work.state, found)
    if bound >= state.budget:
        return NONE, NONE
    if state.climbing and base + _gain(feasible, options) + rounding <= state.required:
        return NONE, NONE

    spare = state.budget - bound
    if rate > 0 and _drop_by_reduced_cost(
        box, options, notes, work.points[2], rate, spare, max_changes
    ):
        return AGAIN, NONE
    if repeat != NONE:
        home = notes[repeat].home
        return repeat, home if feasible[repeat].first > home else home - 1
    if one != NONE or unsettled != NONE:
        if one == NONE:
            one = other = unsettled
        blame_only(notes, one, other, model.links)
        return choose_split(box, options, notes, state.budget)
    return _split_between(box, options, notes, infeasible, feasible)


@kernel
def _gain(point: Box, options: Records) -> float:
    total = 0.0
    for feature in range(len(point)):
        total += options[point[feature].first].gain
    return total


@kernel
def _rounding(notes: Records, places: Records, links: Records) -> tuple[float, int]:
    """The most that rounded links add to the margin, and a cause that leaves this uncertain."""
    total, unsettled = 0.0, NONE
    for index in range(len(links)):
        link = links[index]
        cause, pull = notes[link.cause], places[link.effect].pull
        if link.whole and cause.least == cause.most:
            push = link.by * (cause.least - cause.start)
            total += pull * (np.rint(push) - push)
        elif link.max_rounding > 0 and cause.least < cause.most:
            total, unsettled = total + link.max_rounding * abs(pull), link.cause
    return total, unsettled


@kernel
def _best_options(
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
            worth = per_gain * options[option].gain - per_price * options[option].price
            if worth > most:
                best, most = option, worth
        point[feature].first = point[feature].last = best
        changes += best != notes[feature].home
    for _ in range(changes - max_changes):
        weakest, least = NONE, np.inf
        for feature in range(len(box)):
            if must_change(point, notes, feature) and not must_change(box, notes, feature):
                choice = options[point[feature].first]
                worth = per_gain * choice.gain - per_price * choice.price
                if worth < least:
                    weakest, least = feature, worth
        point[weakest].first = point[weakest].last = notes[weakest].home


@kernel
def _best_rate(
    box: Box, options: Records, notes: Records, points: Records, need: float, max_changes: int
) -> tuple[float, float]:
    """Draw the two points together. Returns the rate and its bound; `trial` is its point."""
    infeasible, feasible, trial = points[0], points[1], points[2]
    rate = bound = 0.0
    for _ in range(MOST_RATES):
        infeasible_price, infeasible_gain = (
            corner_price(infeasible, options, notes),
            _gain(infeasible, options),
        )
        rate = corner_price(feasible, options, notes) - infeasible_price
        rate = max(rate / (_gain(feasible, options) - infeasible_gain), 0.0)
        _best_options(box, options, notes, 1.0, rate, max_changes, trial)
        gain = _gain(trial, options)
        bound = corner_price(trial, options, notes) + rate * (need - gain)
        if bound >= (infeasible_price + rate * (need - infeasible_gain)) * (1 - 1e-14):
            break
        replaced = feasible if gain > need else infeasible
        for feature in range(len(box)):
            replaced[feature] = trial[feature]
    return rate, bound


@kernel
def _drop_by_reduced_cost(
    box: Box,
    options: Records,
    notes: Records,
    trial: Box,
    rate: float,
    spare: float,
    max_changes: int,
) -> bool:
    """Trim options that would lift the bound by `spare`. True if there were any."""
    trimmed = False
    for feature in range(len(box)):
        best, first, last = trial[feature].first, box[feature].first, box[feature].last
        ceiling = options[best].price - rate * options[best].gain + spare
        # Under a limit on changes, staying frees a place for another, so it costs less than shown.
        home = notes[feature].home if max_changes < len(box) else NONE
        while (
            first != home
            and first < best
            and (options[first].price - rate * options[first].gain >= ceiling)
        ):
            first += 1
        while (
            last != home
            and last > best
            and (options[last].price - rate * options[last].gain >= ceiling)
        ):
            last -= 1
        trimmed |= first != box[feature].first or last != box[feature].last
        box[feature].first, box[feature].last = first, last
    return trimmed


@kernel
def _split_between(
    box: Box, options: Records, notes: Records, infeasible: Box, feasible: Box
) -> tuple[int, int]:
    """Part the two points where their gains differ most. If they are one, split anywhere."""
    chosen, widest = NONE, 0.0
    for feature in range(len(box)):
        gap = abs(options[feasible[feature].first].gain - options[infeasible[feature].first].gain)
        if gap > widest:
            chosen, widest = feature, gap
        notes[feature].blame = 1.0
    if chosen == NONE:
        return choose_split(box, options, notes, 0.0)
    return chosen, (infeasible[chosen].first + feasible[chosen].first - 1) // 2
