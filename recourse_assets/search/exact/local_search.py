"""Kernels that look for a cheaper plan near the best so far, under a tree model.

One walk of the trees gives the margin after any change of a single input. From a jolted copy of the
best plan, a descent makes the changes that gain most for their price until it is approved, and then
those that save most while it stays so. Each person's draws are the same fixed sequence.
"""

from typing import NamedTuple

import numpy as np

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.compiling import entry_point, kernel, stage, subroutine
from recourse_assets.search.exact.boxes import corner_price, keep_affordable
from recourse_assets.search.exact.change_limits import limit_changes
from recourse_assets.search.exact.intervals import WORK_A_FORMULA_STEP, cells_of, evaluate
from recourse_assets.search.exact.links import aim_above, fold_score
from recourse_assets.search.exact.records import (
    BLANK,
    NONE,
    Forest,
    Menu,
    Model,
    Records,
    Shortlist,
    Work,
    record,
)
from recourse_assets.search.exact.shortlist import offer
from recourse_assets.search.exact.walking import child_for

OVERSHOOT = 1.3
"""A descent may pass through plans that cost this many times the best."""
FRESH_STARTS = 0.15
WORK_A_NODE, WORK_AN_OPTION, WORK_A_FOLD = 12, 20, 30

# An input's cell at the point, those that are worth trying, and the last tree to have tried them.
PLACE = record(cell=int, first=int, last=int, tree=int)


class Survey(NamedTuple):
    """The surroundings of one point."""

    places: Records
    margins: Floats
    """(2, folds): at the point, and after the change in hand."""
    gains: Floats
    """(folds, cells of all inputs): what moving one input there adds to the margin."""
    draws: Ints
    """The last number drawn."""


def survey_for(model: Model, forest: Forest) -> Survey:
    return Survey(
        places=np.zeros(len(model.axes), dtype=PLACE),
        margins=np.zeros((2, len(model.bases))),
        gains=np.zeros((len(model.bases), forest.first_cells[-1] + 1)),
        draws=np.ones(1, dtype=np.int64),
    )


@entry_point
def descend(
    model: Model,
    menu: Menu,
    work: Work,
    found: Shortlist,
    forest: Forest,
    survey: Survey,
    allowance: int,
) -> int:
    """Make one descent, and list the plans on its way. Returns the work."""
    state, options, notes = work.state[0], work.options, work.notes
    point, reach = work.points[0], work.points[1]
    state.budget, spent = state.to_beat, 0
    for feature in range(len(reach)):
        reach[feature].first, reach[feature].last = notes[feature].first, notes[feature].last
    keep_affordable(reach, options, notes, state.to_beat)
    held = _jolt(work, found, survey.draws)
    for feature in range(len(reach)):
        run, option = reach[feature], point[feature].first
        run.first, run.last = min(run.first, option), max(run.last, option)
    # Added to each change's price, this sets how much the descent prefers long steps.
    scale = min(state.to_beat, state.dearest / len(point))
    overhead = 0.3 * scale * _draw(survey.draws) ** 2 + 1e-12

    for _ in range(4 * len(point) + 16):
        is_lawful = evaluate(model, point, options, work.registers[1]) == NONE
        is_lawful &= limit_changes(
            point, notes, menu.max_changes[state.person], menu.taken[state.person]
        )
        _place(model, work, survey.places)
        spent += _survey(forest, model.axes, model.bases, survey)
        aim_above(model, work.state, work.registers[1, model.cutoff].low)
        margin = _margin(model, survey.margins[0], model.margin_error)
        least = _margin(model, survey.margins[0], -model.margin_error) if state.doubting else margin
        surplus = least - state.certain if is_lawful else -np.inf
        if surplus > 0:
            offer(point, margin, least, options, notes, work.state, found)
        feature, option, tried = _best_change(
            model, menu, work, forest, survey, surplus, held, overhead
        )
        spent += tried
        if (feature == NONE and held == NONE) or spent > allowance:
            break
        if feature != NONE:
            point[feature].first = point[feature].last = option
        held = NONE
    state.budget, state.corner_margin = min(state.to_beat, state.cap), np.nan
    return spent


@stage
def _jolt(work: Work, found: Shortlist, draws: Ints) -> int:
    """Set the point that a descent starts from. Returns a feature to leave alone at first."""
    state, options, notes = work.state[0], work.options, work.notes
    point, reach, prices = work.points[0], work.points[1], found.prices[work.state[0].person]
    is_first, best = draws[0] == 1, NONE
    for slot in range(len(prices)):
        if state.to_beat <= prices[slot] < (np.inf if best == NONE else prices[best]):
            best = slot
    if not is_first and _draw(draws) < FRESH_STARTS:
        best = NONE
    held, changes = NONE, 0
    for feature in range(len(point)):
        chosen = notes[feature].home
        for option in range(notes[feature].first, notes[feature].last + 1 if best != NONE else 0):
            if options[option].value == found.values[state.person, best, feature]:
                chosen = option
        point[feature].first = point[feature].last = chosen
        if chosen != notes[feature].home:
            changes += 1
            held = feature if _draw(draws) * changes < 1 else held
    if is_first:
        return NONE
    if held != NONE:
        home, kept = notes[held].home, max(2 * _draw(draws) - 1, 0.0)
        point[held].first = point[held].last = home + int(kept * (point[held].first - home))
    while _draw(draws) < (0.4 if state.to_beat < np.inf else 0.8):
        feature = int(_draw(draws) * len(point))
        home, end = (
            notes[feature].home,
            reach[feature].first if _draw(draws) < 0.5 else reach[feature].last,
        )
        point[feature].first = point[feature].last = home + round(_draw(draws) ** 2 * (end - home))
    return held


@stage
def _place(model: Model, work: Work, places: Records) -> None:
    point, reach, options = work.points[0], work.points[1], work.options
    for column in range(len(places)):
        axis, place = model.axes[column], places[column]
        place.first, place.last, place.tree = 0, axis.cells - 1, NONE
        if not axis.direct:
            place.cell = cells_of(axis, work.registers[1], model.thresholds)[1]
            continue
        place.cell = options[point[column].first].cell
        if reach[column].first == reach[column].last:
            place.last = NONE
        elif not axis.levels:
            place.first, place.last = (
                options[reach[column].first].cell,
                options[reach[column].last].cell,
            )


@subroutine
def _survey(forest: Forest, axes: Records, bases: Floats, survey: Survey) -> int:
    """Fill the point's margins and the gains around it. Returns the work."""
    nodes, places, left_levels, visited = forest.nodes, survey.places, forest.left_levels, 0
    for fold in range(len(bases)):
        survey.margins[0, fold] = bases[fold]
        for column in range(len(places)):
            zero = forest.first_cells[column] - BLANK
            for cell in range(places[column].first, places[column].last + 2):
                survey.gains[fold, zero + cell] = 0.0
    for tree in range(len(forest.roots)):
        fork, fold = forest.roots[tree], forest.folds[tree]
        own = forest.values[_follow(nodes, axes, left_levels, places, fork, NONE, 0)[0]]
        survey.margins[0, fold] += own
        # Where the path first asks for an input, follow its other cells down, a run at a time.
        while nodes[fork].input != NONE:
            moved = nodes[fork].input
            place, zero = places[moved], forest.first_cells[moved] - BLANK
            cell = place.first
            while cell <= place.last and place.tree != tree:
                leaf, last, steps = _follow(nodes, axes, left_levels, places, fork, moved, cell)
                survey.gains[fold, zero + cell] += forest.values[leaf] - own
                survey.gains[fold, zero + last + 1] -= forest.values[leaf] - own
                cell, visited = last + 1, visited + steps
            place.tree, visited = tree, visited + 2
            fork = child_for(nodes[fork], place.cell, axes[moved].levels, left_levels)
    for fold in range(len(bases)):
        for column in range(len(places)):
            zero = forest.first_cells[column] - BLANK
            for cell in range(places[column].first, places[column].last):
                survey.gains[fold, zero + cell + 1] += survey.gains[fold, zero + cell]
    return WORK_A_NODE * visited


@kernel
def _follow(
    nodes: Records,
    axes: Records,
    left_levels: Mask,
    places: Records,
    node: int,
    moved: int,
    cell: int,
) -> tuple[int, int, int]:
    """The leaf with one input moved to `cell`, the last cell that shares it, and the steps."""
    last, steps = cell if axes[moved].levels else places[moved].last, 0
    while nodes[node].input != NONE:
        column = nodes[node].input
        asked = cell if column == moved else places[column].cell
        has_levels = axes[column].levels
        if column == moved and not has_levels and cell <= nodes[node].cell:
            last = min(last, nodes[node].cell)
        node, steps = child_for(nodes[node], asked, has_levels, left_levels), steps + 1
    return node, last, steps


@stage
def _best_change(
    model: Model,
    menu: Menu,
    work: Work,
    forest: Forest,
    survey: Survey,
    surplus: float,
    held: int,
    overhead: float,
) -> tuple[int, int, int]:
    """A feature or NONE, its new option, and the work.

    Where a change moves several inputs, the sum of their gains is only a guess at its own.
    """
    state, options, notes = work.state[0], work.options, work.notes
    point, reach, registers = work.points[0], work.points[1], work.registers[0]
    price, margins = corner_price(point, options, notes), survey.margins[1]
    ceiling = price * (1 - 1e-14) if surplus > 0 else OVERSHOOT * state.to_beat
    max_changes, taken = menu.max_changes[state.person], menu.taken[state.person]
    chosen, chosen_option, most, spent = NONE, NONE, 0.0, 0
    for feature in range(len(point)):
        axis, own, liking = model.axes[feature], point[feature].first, 1 + 0.5 * _draw(survey.draws)
        for option in range(
            reach[feature].first, reach[feature].last + 1 if feature != held else 0
        ):
            extra = options[option].price - options[own].price
            if option == own or price + extra >= ceiling:
                continue
            spent += WORK_AN_OPTION + WORK_A_FOLD * model.folds
            point[feature].first = point[feature].last = option
            cutoff = work.registers[1, model.cutoff].low
            if axis.in_formulas or surplus == -np.inf:
                spent += WORK_A_FORMULA_STEP * len(model.code)
                if evaluate(model, point, options, registers) != NONE:
                    continue
                cutoff = registers[model.cutoff].low
            for fold in range(len(margins)):
                gains, margin = survey.gains[fold], survey.margins[0, fold]
                if axis.direct:
                    margin += gains[forest.first_cells[feature] - BLANK + options[option].cell]
                for index in range(len(model.computed) if axis.in_formulas else 0):
                    column = model.computed[index]
                    cell = cells_of(model.axes[column], registers, model.thresholds)[1]
                    if cell != BLANK:
                        margin += gains[forest.first_cells[column] - BLANK + cell]
                margins[fold] = margin
            aim_above(model, work.state, cutoff)
            after = (
                _margin(
                    model, margins, -model.margin_error if state.doubting else model.margin_error
                )
                - state.certain
            )
            if surplus > 0:
                merit = -extra * (after > 0)
            else:
                progress = (
                    1 / (1 - min(after, 0.0)) if surplus == -np.inf else min(after, 1e-9) - surplus
                )
                merit = (progress > 1e-12) * progress / (max(extra, 0.0) + overhead)
            if merit * liking > most and limit_changes(point, notes, max_changes, taken):
                chosen, chosen_option, most = feature, option, merit * liking
        point[feature].first = point[feature].last = own
    return chosen, chosen_option, spent


@kernel
def _margin(model: Model, margins: Floats, error: float) -> float:
    """For folds, their mean score once `error` is added to each one's margin."""
    if not model.folds:
        return margins[0]
    total = 0.0
    for fold in range(model.folds):
        total += fold_score(model, fold, margins[fold] + error)
    return total / model.folds


@kernel
def _draw(draws: Ints) -> float:
    """Park and Miller's generator: a number between 0 and 1."""
    draws[0] = draws[0] * 48271 % 2147483647
    return draws[0] / 2147483647
