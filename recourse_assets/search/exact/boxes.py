"""Kernels that open, shrink and split boxes, whatever the model."""

import numpy as np

from recourse_assets.compiling import kernel, stage
from recourse_assets.search.exact.intervals import cell_of
from recourse_assets.search.exact.records import (
    BLANK,
    NONE,
    VARIES,
    Box,
    Menu,
    Model,
    Records,
    Work,
)

TIE_BREAK = 1e-9
"""The most that a step's length adds to its price, so that the shorter of two equals wins."""


@stage
def open_root(model: Model, menu: Menu, work: Work, person: int) -> None:
    """List one person's options, and put the box of them all on the stack.

    A feature's prices fall to 0 at its home and rise after it: categories are sorted to fit.
    """
    options, end = work.options, 0
    state, has_terms = work.state[0], len(model.slopes) > 0
    state.dearest, state.base = 0.0, model.bases[0]
    for feature in range(len(work.notes)):
        place, axis = menu.places[person, feature], model.axes[feature]
        first = home = end
        stay = options[home]
        stay.value, stay.cell = place.value, place.cell
        stay.cost = stay.price = stay.gain = 0.0
        if has_terms and axis.direct:
            state.base += _term(model, feature, place.value, place.cell)
        end += 1
        for column in range(menu.first_columns[feature], menu.first_columns[feature + 1]):
            value, cost = menu.values[person, column], menu.costs[person, column]
            if cost == np.inf:
                continue
            slot, length = end, abs(value - place.value)
            price = cost + TIE_BREAK * length / (length + axis.span)
            if axis.unordered:
                while options[slot - 1].price > price:
                    options[slot] = options[slot - 1]
                    slot -= 1
            elif value < place.value:
                options[slot] = options[home]
                slot, home = home, slot
            option, cell = options[slot], menu.cells[column]
            if cell == VARIES:
                cell = cell_of(value, axis, model.thresholds)
            option.value, option.cost, option.price, option.cell = value, cost, price, cell
            option.gain = 0.0
            if has_terms and axis.direct:
                terms = model.cell_terms[0, feature]
                option.gain = model.slopes[0, feature] * (value - place.value)
                option.gain += terms[cell] - terms[place.cell]
            end += 1
        note = work.notes[feature]
        note.first, note.last, note.home = first, end - 1, home
        state.dearest += max(options[first].price, options[end - 1].price)
        run = work.boxes[0, feature]
        run.first, run.last, run.masked_first, run.masked_last = first, end - 1, NONE, NONE


@kernel
def _term(model: Model, feature: int, value: float, cell: int) -> float:
    if cell == BLANK:
        return model.blank_terms[0, feature]
    return model.slopes[0, feature] * value + model.cell_terms[0, feature, cell]


@kernel
def nearest(box: Box, notes: Records, feature: int) -> int:
    """The cheapest option in a feature's run."""
    return min(max(notes[feature].home, box[feature].first), box[feature].last)


@kernel
def corner_price(box: Box, options: Records, notes: Records) -> float:
    """The price of the box's cheapest point."""
    total = 0.0
    for feature in range(len(box)):
        total += options[nearest(box, notes, feature)].price
    return total


@kernel
def count_options(box: Box) -> int:
    total = 0
    for feature in range(len(box)):
        total += box[feature].last - box[feature].first + 1
    return total


@kernel
def copy_corner(box: Box, notes: Records, corner: Box) -> None:
    for feature in range(len(box)):
        corner[feature] = box[feature]
        corner[feature].first = corner[feature].last = nearest(box, notes, feature)


@kernel
def keep_affordable(box: Box, options: Records, notes: Records, spare: float) -> None:
    """Drop the options that cost `spare` or more above the corner's."""
    for feature in range(len(box)):
        near, first, last = nearest(box, notes, feature), box[feature].first, box[feature].last
        ceiling = options[near].price + spare
        while first < near and options[first].price >= ceiling:
            first += 1
        while last > near and options[last].price >= ceiling:
            last -= 1
        box[feature].first, box[feature].last = first, last


@kernel
def choose_split(box: Box, options: Records, notes: Records, budget: float) -> tuple[int, int]:
    """The feature with the most blame times spread of price, and the last option of one half.

    The cut falls at the middle price of the run's dearer side. It falls nearer while there is no
    budget, as most plans are short.
    """
    chosen, most = NONE, -1.0
    for feature in range(len(box)):
        run = box[feature]
        if run.first < run.last and notes[feature].blame > 0:
            dearest = max(options[run.first].price, options[run.last].price)
            weight = notes[feature].blame * (dearest - options[nearest(box, notes, feature)].price)
            if weight > most:
                chosen, most = feature, weight
    if chosen == NONE:
        return NONE, NONE
    run, cut = box[chosen], nearest(box, notes, chosen)
    upward = cut == run.first or (
        cut < run.last and options[run.last].price >= options[run.first].price
    )
    far, way = (run.last, 1) if upward else (run.first, -1)
    share = 0.3 if budget == np.inf else 0.5
    middle = options[cut].price + share * (options[far].price - options[cut].price)
    while cut + way != far and options[cut + way].price < middle:
        cut += way
    return chosen, cut if upward else cut - 1


@stage
def split(work: Work, feature: int, cut: int) -> None:
    """Halve the top box. The half with the corner goes on top, except on a climb."""
    state = work.state[0]
    later, sooner = work.boxes[state.depth], work.boxes[state.depth + 1]
    for each in range(len(later)):
        sooner[each] = later[each]
    if (nearest(later, work.notes, feature) <= cut) != state.climbing:
        sooner[feature].last, later[feature].first = cut, cut + 1
    else:
        sooner[feature].first, later[feature].last = cut + 1, cut
    state.depth += 1
    if state.climbing:
        state.corner_margin = np.nan
