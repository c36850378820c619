"""Kernels that judge a box under a linear model, as a multiple-choice knapsack.

At an exchange rate between margin and price, each feature has a best option by itself. What those
cost, plus the margin still lacking at that rate, is a lower bound on the price of any plan in the
box, however concave the prices are. The best rate is that between an `infeasible` point, which
falls short, and a `feasible` one, when no other point improves on them.

Computed inputs count as the most that they can add anywhere in the box.
"""

from typing import Any

import numpy as np

from recourse_assets.compiling import kernel, stage, subroutine
from recourse_assets.search.exact.boxes import choose_split, copy_corner, corner_price
from recourse_assets.search.exact.change_limits import must_change, repeated_feature
from recourse_assets.search.exact.intervals import blame_sources, clear_blame, evaluate
from recourse_assets.search.exact.links import aim_above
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
from recourse_assets.search.exact.terms import (
    computed_terms,
    failing_margin,
    mean_score,
    note_ranges,
    term_range,
)

MOST_RATES = 30
OPTIMISM_SHARE = 0.25
"""Of the knapsack's own gap. Past it, narrowing the computed inputs is the better split."""
MOST_BLAME = 1e100


@stage
def examine_linear(model: Model, menu: Menu, work: Work, found: Shortlist) -> tuple[int, int]:
    """Where to split the top box, or NONE twice if it holds nothing more of interest."""
    state, options, notes = work.state[0], work.options, work.notes
    box, infeasible, feasible = work.boxes[state.depth], work.points[0], work.points[1]
    max_changes, taken = menu.max_changes[state.person], menu.taken[state.person]
    # Under a limit on changes, staying frees a place for another, so it costs less than shown.
    keep_home = max_changes < len(box)
    required = demanded = state.required
    if model.folds:
        note_ranges(model, work.registers[0], work.ranges)
        required = failing_margin(model, work.ranges, required)
    need = required - state.base - computed_terms(model, work.registers[0])

    _best_options(box, options, notes, 0.0, 1.0, max_changes, feasible)
    surplus = _gain(feasible, options) - need
    if surplus <= 0:
        return NONE, NONE
    if model.computes and _trim(box, options, notes, feasible, 0.0, 1.0, surplus, keep_home):
        return AGAIN, NONE
    copy_corner(box, notes, infeasible)
    rate, bound = 0.0, corner_price(box, options, notes)
    if not state.climbing:
        if _gain(infeasible, options) > need:
            feasible = infeasible
        else:
            rate, bound = _best_rate(box, options, notes, work.points, need, max_changes)

    broken = evaluate(model, feasible, options, work.registers[1])
    repeat = repeated_feature(feasible, box, notes, taken)
    if broken == NONE and repeat == NONE:
        _offer_point(model, work, feasible, found)
    if bound >= state.budget:
        return NONE, NONE
    if state.climbing and state.required > demanded:
        return AGAIN, NONE
    spare = state.budget - bound
    if rate > 0 and _trim(box, options, notes, work.points[2], 1.0, rate, spare, keep_home):
        return AGAIN, NONE

    if repeat != NONE:
        home = notes[repeat].home
        return repeat, home if feasible[repeat].first > home else home - 1
    clear_blame(notes)
    if broken != NONE:
        blame_sources(notes, model.sources, broken, 1.0)
        return choose_split(box, options, notes, state.budget)
    feature, gap = _widest_gap(options, infeasible, feasible)
    if _blame_optimism(model, work, state.required - demanded) > OPTIMISM_SHARE * gap:
        source, cut = choose_split(box, options, notes, state.budget)
        if source != NONE:
            return source, cut
    if feature != NONE:
        return feature, (infeasible[feature].first + feasible[feature].first - 1) // 2
    for each in range(len(notes)):
        notes[each].blame = 1.0
    return choose_split(box, options, notes, 0.0)


@stage
def _offer_point(model: Model, work: Work, point: Box, found: Shortlist) -> None:
    state, registers = work.state[0], work.registers[1]
    margin = least = state.base + _gain(point, work.options) + computed_terms(model, registers)
    if model.folds:
        note_ranges(model, registers, work.ranges)
        error = -model.margin_error if state.doubting else model.margin_error
        least = mean_score(model, work.ranges, margin + error, 0)
        margin = mean_score(model, work.ranges, margin + model.margin_error, 1)
    aim_above(model, work.state, registers[model.cutoff].low)
    offer(point, margin, least, work.options, work.notes, work.state, found)


@stage
def _blame_optimism(model: Model, work: Work, cutoff_gap: float) -> float:
    """Blame the features behind what the box's bound promised and its point lacks, and sum it."""
    total = cutoff_gap if cutoff_gap > 0 else 0.0
    blame_sources(work.notes, model.sources, model.cutoff, min(total, MOST_BLAME))
    for column in model.computed:
        gap = term_range(model, 0, column, work.registers[0])[1]
        gap = min(gap - term_range(model, 0, column, work.registers[1])[1], MOST_BLAME)
        blame_sources(work.notes, model.sources, model.axes[column].register, gap)
        total += gap
    return total


@kernel
def _gain(point: Box, options: Records) -> float:
    total = 0.0
    for feature in range(len(point)):
        total += options[point[feature].first].gain
    return total


@subroutine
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


@subroutine
def _trim(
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
def _widest_gap(options: Records, one: Box, other: Box) -> tuple[int, float]:
    """The feature in whose gain two points differ most, or NONE, and by how much."""
    chosen, widest = NONE, 0.0
    for feature in range(len(one)):
        gap = abs(options[one[feature].first].gain - options[other[feature].first].gain)
        if gap > widest:
            chosen, widest = feature, gap
    return chosen, widest
