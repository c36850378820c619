"""The steps of the depth-first search over boxes that are the same under every bound.

Until it has a good plan, a search of trees or formulas wastes its time on boxes that cost far more
than the answer. So one that doesn't end soon starts again in rounds, with a rising cap on the
price.
"""

import numpy as np

from recourse_assets.compiling import kernel, stage
from recourse_assets.search.exact.boxes import corner_price, keep_affordable, open_root, split
from recourse_assets.search.exact.change_limits import limit_changes
from recourse_assets.search.exact.intervals import WORK_A_FORMULA_STEP, evaluate, set_person
from recourse_assets.search.exact.links import aim_above
from recourse_assets.search.exact.records import AGAIN, NONE, Menu, Model, Records, Shortlist, Work
from recourse_assets.search.exact.shortlist import least_saving

NODES_BEFORE_ROUNDS, WORK_BEFORE_ROUNDS = 200, 400_000
"""Large trees reach the second first. It is in addition to listing the options a few times."""
NODES_FOR_TIES = 2000
"""After so many boxes, a search stops looking for shorter steps at the same cost."""
FIRST_CAP = 1e-4
LEAST_GROWTH, MOST_GROWTH = 0.04, 0.4
LONG_ROUND = 10**6
WORK_AN_OPTION, WORK_A_FEATURE = 10, 25


@stage
def goes_on(work: Work, found: Shortlist) -> bool:
    state = work.state[0]
    return (
        state.person < state.pause_person
        and state.spent < state.pause_spent
        and found.nodes[state.person] < state.pause_nodes
        and state.depth + 1 < len(work.boxes)
    )


@stage
def open_box(model: Model, menu: Menu, work: Work, found: Shortlist) -> bool:
    """Shrink the top box to what the budget and the rules allow. False if nothing is left.

    With no box on the stack, a round begins.
    """
    state, options, notes = work.state[0], work.options, work.notes
    person = state.person
    if found.nodes[person] == 0:
        state.to_beat, state.cap, state.cleared, state.saving = np.inf, np.inf, 0.0, 0.0
        state.growth, state.last_round, state.nodes_before = MOST_GROWTH, 0, NONE
        if state.climbing:
            state.required = -np.inf
        if model.computes:
            for row in range(2):
                set_person(menu.places[person], work.registers[row])
    if state.depth == NONE:
        open_root(model, menu, work, person)
        state.depth, state.corner_margin = 0, np.nan
        state.budget = min(state.to_beat, state.cap)
        state.spent += WORK_AN_OPTION * notes[len(notes) - 1].last
    found.nodes[person] += 1
    state.spent += WORK_A_FEATURE * len(notes) + WORK_A_FORMULA_STEP * len(model.code)
    if found.nodes[person] == NODES_FOR_TIES and not state.climbing:
        state.saving = least_saving(menu.costs[person], len(notes))
        state.to_beat -= state.saving
        state.budget = min(state.budget, state.to_beat)

    box = work.boxes[state.depth]
    spare = state.budget - corner_price(box, options, notes)
    if spare <= 0 or not limit_changes(box, notes, menu.max_changes[person], menu.taken[person]):
        return False
    keep_affordable(box, options, notes, spare)
    if evaluate(model, box, options, work.registers[0]) != NONE:
        return False
    aim_above(model, work.state, work.registers[0, model.cutoff].low)
    return True


@stage
def close_box(model: Model, work: Work, found: Shortlist, feature: int, cut: int) -> None:
    """Drop or split the top box. That may end a round or a person's search, or begin the rounds."""
    state, has_trees = work.state[0], len(model.first_leaves) > 0
    if feature == NONE:
        state.depth, state.corner_margin = state.depth - 1, np.nan
    elif feature != AGAIN:
        split(work, feature, cut)

    nodes = found.nodes[state.person]
    listing = WORK_AN_OPTION * work.notes[len(work.notes) - 1].last
    is_long = nodes >= NODES_BEFORE_ROUNDS and (has_trees or len(model.code) > 0)
    is_long |= has_trees and state.spent >= WORK_BEFORE_ROUNDS + 20 * listing
    if state.depth == NONE and state.cap >= state.to_beat:
        state.person, state.spent = state.person + 1, 0
    elif state.depth == NONE:
        _raise_cap(work.state, nodes)
    elif is_long and state.nodes_before == NONE and not state.climbing:
        state.nodes_before, state.spent_before = nodes, state.spent
        state.cleared = np.inf
        for depth in range(state.depth + 1):
            price = corner_price(work.boxes[depth], work.options, work.notes)
            state.cleared = min(state.cleared, price)
        state.cap, state.depth = 2 * max(state.cleared, FIRST_CAP * state.dearest), NONE


@kernel
def _raise_cap(states: Records, nodes: int) -> None:
    """By as much as makes each long round two or three times the work of the last.

    A round of a single box was far from the answer, so the cap doubles.
    """
    state = states[0]
    this_round = state.spent - state.spent_before
    if this_round > max(3 * state.last_round, LONG_ROUND):
        state.growth = max(0.7 * state.growth, LEAST_GROWTH)
    elif this_round < 2 * state.last_round:
        state.growth = min(state.growth / 0.7, MOST_GROWTH)
    factor = 2 if nodes == state.nodes_before + 1 else 1 + state.growth
    state.nodes_before, state.spent_before, state.last_round = nodes, state.spent, this_round
    state.cleared, state.cap = (
        state.cap,
        state.cap * factor if state.cap <= state.dearest else np.inf,
    )
