"""The depth-first search over boxes, and the loop that drives it from Python.

Until it has a good plan, a search of trees or formulas wastes its time on boxes that cost far more
than the answer. So one that outlasts EASY_NODES starts again in rounds, with a rising cap on the
price.
"""

import time
from dataclasses import dataclass
from threading import Event

import numpy as np

from recourse_assets.compiling import entry_point, kernel, stage
from recourse_assets.decision.approval import Aim
from recourse_assets.search.exact import records
from recourse_assets.search.exact.boxes import corner_price, keep_affordable, open_root, split
from recourse_assets.search.exact.change_limits import limit_changes
from recourse_assets.search.exact.intervals import evaluate, set_person
from recourse_assets.search.exact.linear_boxes import examine_linear
from recourse_assets.search.exact.links import aim_above
from recourse_assets.search.exact.records import AGAIN, NONE, Menu, Model, Records, Shortlist, Work
from recourse_assets.search.exact.shortlist import least_saving
from recourse_assets.search.exact.tree_boxes import examine_trees

NODES_A_TURN = 4096
"""The kernel hands back control this often, so that Python can read the clock or stop."""
DEPTH_A_FEATURE = 64
EASY_NODES = 200
NODES_FOR_TIES = 2000
"""After so many boxes, a search stops looking for shorter steps at the same cost."""
FIRST_CAP = 1e-4
CAP_GROWTH = 1.4


@dataclass(frozen=True)
class Goal:
    """The cheapest points that may pass `aim`, or with no aim the highest point.

    With several `slots`, the cheapest point beyond doubt and the doubtful ones that cost less.
    """

    aim: Aim | None
    slots: int = 1


def search_menu(
    model: Model, menu: Menu, goal: Goal, node_limit: int, time_limit: float | None, stop: Event
) -> Shortlist:
    """Search for each person in turn. Once `stop` is set the result is of no use."""
    people, features = menu.places.shape
    found = Shortlist(
        values=np.full((people, goal.slots, features), np.nan),
        costs=np.full((people, goal.slots), np.nan),
        prices=np.full((people, goal.slots), np.inf),
        floor=np.full(people, np.inf),
        nodes=np.zeros(people, dtype=np.int64),
    )
    work = _workspace(model, menu)
    state = work.state[0]
    state["depth"], state["climbing"], state["doubting"] = NONE, goal.aim is None, goal.slots > 1
    state["aim"], state["certain"] = np.nan, np.inf
    if goal.aim:
        state["tier"], state["safety"] = goal.aim.tier, goal.aim.margin
    timed, since = NONE, 0.0
    while (person := int(state["person"])) < people and not stop.is_set():
        if person != timed:
            timed, since = person, time.monotonic()
        out_of_time = time_limit is not None and time.monotonic() - since > time_limit
        _advance(model, menu, work, found, int(node_limit), out_of_time)
    return found


def _workspace(model: Model, menu: Menu) -> Work:
    features, words = menu.places.shape[1], model.masks.shape[1]
    depth = DEPTH_A_FEATURE * (features + 1)
    return Work(
        state=np.zeros(1, dtype=records.STATE),
        options=np.empty(len(menu.cells) + features, dtype=records.OPTION),
        notes=np.zeros(features, dtype=records.NOTE),
        boxes=np.empty((depth, features), dtype=records.RUN),
        reachable=np.empty((depth, words), dtype=np.int64),
        points=np.empty((3, features), dtype=records.RUN),
        registers=np.stack([model.registers] * 2),
        ranges=np.empty((len(model.bases), 2)),
        losses=np.empty(len(model.leaf_values)),
        spare_masks=np.empty((2, words), dtype=np.int64),
    )


@entry_point
def _advance(
    model: Model,
    menu: Menu,
    work: Work,
    found: Shortlist,
    node_limit: int,
    out_of_time: bool,
) -> None:
    """Take the search one turn further, going on from person to person."""
    state, loosely_bounded = work.state[0], len(model.first_leaves) > 0 or len(model.code) > 0
    for _ in range(NODES_A_TURN):
        person = state.person
        if found.nodes[person] == 0:
            state.to_beat, state.cap, state.cleared, state.saving = np.inf, np.inf, 0.0, 0.0
            if state.climbing:
                state.required = -np.inf
            if model.computes:
                set_person(menu.places[person], work.registers[0])
                set_person(menu.places[person], work.registers[1])
        if state.depth == NONE:
            open_root(model, menu, work, person)
            state.depth, state.corner_margin = 0, np.nan
            state.budget = min(state.to_beat, state.cap)
        found.nodes[person] += 1
        if found.nodes[person] == NODES_FOR_TIES and not state.climbing:
            state.saving = least_saving(menu.costs[person], len(work.notes))
            state.to_beat -= state.saving
            state.budget = min(state.budget, state.to_beat)
        feature, cut = _examine(model, menu, work, found)
        if feature == NONE:
            state.depth, state.corner_margin = state.depth - 1, np.nan
        elif feature != AGAIN:
            split(work, feature, cut)

        # End this person's search, begin the next round, or begin the first.
        finished = state.depth == NONE and state.cap >= state.to_beat
        spent = found.nodes[person] >= node_limit or state.depth + 1 == len(work.boxes)
        if finished or spent or out_of_time:
            least = min(_least_open(work.boxes, work.options, work.notes, state.depth), state.cap)
            if least < state.to_beat:
                found.floor[person] = min(found.floor[person], max(least, state.cleared))
            state.person, state.depth, out_of_time = person + 1, NONE, False
            if state.person == len(menu.places):
                return
        elif state.depth == NONE:
            state.cleared = state.cap
            state.cap = state.cap * CAP_GROWTH if state.cap <= state.dearest else np.inf
        elif found.nodes[person] == EASY_NODES and loosely_bounded and not state.climbing:
            state.cleared = _least_open(work.boxes, work.options, work.notes, state.depth)
            state.cap, state.depth = 2 * max(state.cleared, FIRST_CAP * state.dearest), NONE


@kernel
def _least_open(boxes: Records, options: Records, notes: Records, top: int) -> float:
    least = np.inf
    for depth in range(top + 1):
        least = min(least, corner_price(boxes[depth], options, notes))
    return least


@stage
def _examine(model: Model, menu: Menu, work: Work, found: Shortlist) -> tuple[int, int]:
    """Shrink the top box to what the budget and the rules allow, then let the model judge it."""
    state, options, notes = work.state[0], work.options, work.notes
    box, person = work.boxes[state.depth], state.person
    spare = state.budget - corner_price(box, options, notes)
    if spare <= 0 or not limit_changes(box, notes, menu.max_changes[person], menu.taken[person]):
        return NONE, NONE
    keep_affordable(box, options, notes, spare)
    if evaluate(model, box, options, work.registers[0]) != NONE:
        return NONE, NONE
    aim_above(model, work.state, work.registers[0, model.cutoff].low)
    if len(model.first_leaves):
        return examine_trees(model, work, found)
    return examine_linear(model, menu, work, found)
