"""Kernels that judge a box under a tree model, by what all its trees can gain on one budget.

The best leaf of each tree may take the whole budget, each in its own way. Here only the leaves that
the budget affords stay alive, their gains become steps along the features, and a knapsack says
whether the steps that one budget buys can reach the aim.
"""

from recourse_assets.compiling import entry_point, kernel, stage
from recourse_assets.search.exact.boxes import (
    choose_split,
    copy_corner,
    corner_price,
    count_options,
)
from recourse_assets.search.exact.branching import close_box, goes_on, open_box
from recourse_assets.search.exact.intervals import blame_sources, clear_blame, evaluate
from recourse_assets.search.exact.knapsack import best_options, best_rate, total_gain, trim
from recourse_assets.search.exact.links import aim_above, fold_score
from recourse_assets.search.exact.records import (
    AGAIN,
    NONE,
    Forest,
    Menu,
    Model,
    Records,
    Shortlist,
    Work,
)
from recourse_assets.search.exact.sharing.gains import set_gains, slots_of, weigh_folds
from recourse_assets.search.exact.sharing.listing import list_leaves
from recourse_assets.search.exact.sharing.living import find_alive, set_tolls, shorten
from recourse_assets.search.exact.sharing.records import Lists, Sharing
from recourse_assets.search.exact.sharing.splitting import halve_gain
from recourse_assets.search.exact.sharing.steps import build_steps, note_repaid
from recourse_assets.search.exact.shortlist import offer

ROUNDING = 1e-12
"""Prices added up in another order may differ by less than this share."""
DOUBTFUL_GAIN = 1e-12
"""What a leaf that ties with the corner's may gain by the library's own arithmetic."""
WORTH_ANOTHER_LOOK = 0.1
"""A box whose corner has used up this share of the spare budget is judged afresh."""
WORK_AN_OPTION, WORK_A_FOLD = 30, 2000


@entry_point
def advance_shared(
    model: Model,
    menu: Menu,
    work: Work,
    found: Shortlist,
    forest: Forest,
    lists: Lists,
    sharing: Sharing,
) -> bool:
    """Search on until it is time to pause. False if the leaves are too many to list."""
    state = work.state[0]
    while goes_on(work, found):
        feature = cut = NONE
        is_root = state.depth == NONE
        if open_box(model, menu, work, found):
            broken, spare = _lay_out(model, work, sharing, is_root)
            if is_root:
                spent = list_leaves(forest, model.axes, lists, sharing, spare)
                if spent == NONE:
                    return False
                state.spent += spent
                for fold in range(len(model.bases)):
                    lists.bases[0, fold] = model.bases[fold]
            state.spent += set_tolls(sharing, spare) + find_alive(lists, sharing, state.depth)
            feature, cut = _examine(model, menu, work, found, lists, sharing, broken)
        if feature != NONE:
            state.spent += shorten(lists, sharing, state.depth)
            lists.stack[state.depth + 1] = lists.stack[state.depth]
            for fold in range(len(model.bases)):
                lists.bases[state.depth + 1, fold] = lists.bases[state.depth, fold]
        close_box(model, work, found, feature, cut)
    return True


@stage
def _lay_out(model: Model, work: Work, sharing: Sharing, is_root: bool) -> tuple[int, float]:
    """Set the top box's spans. Returns a condition that its corner breaks, and the spare budget."""
    state, options, notes, spans = work.state[0], work.options, work.notes, sharing.spans
    box, corner = work.boxes[state.depth], work.points[0]
    copy_corner(box, notes, corner)
    broken = evaluate(model, corner, options, work.registers[1])
    for column in range(len(spans)):
        span = spans[column]
        span.first, span.near, span.last = 0, 0, NONE
        if model.axes[column].direct:
            span.first, span.last = box[column].first, box[column].last
            span.near = corner[column].first
            for option in range(span.first, span.last + 1 if is_root else 0):
                sharing.cells[option] = options[option].cell
                sharing.prices[option], sharing.repaid[option] = options[option].price, 0.0
    for index in range(len(model.computed)):
        span = spans[model.computed[index]]
        span.first, span.last = slots_of(model, index, work.registers[0], len(options))
        span.near = slots_of(model, index, work.registers[1], len(options))[1]
    for column in range(len(spans) if is_root else 0):
        span = spans[column]
        span.priced_first, span.priced_last = span.first, span.last
    # A leaf must outlive every box in it whose corner is within the budget.
    budget = min(state.budget, 2 * state.dearest + 1)
    return broken, budget * (1 + ROUNDING) - corner_price(box, options, notes)


@stage
def _examine(
    model: Model,
    menu: Menu,
    work: Work,
    found: Shortlist,
    lists: Lists,
    sharing: Sharing,
    broken: int,
) -> tuple[int, int]:
    """Where to split the top box, or NONE twice if it holds nothing more of interest."""
    state, options, notes = work.state[0], work.options, work.notes
    box, required = work.boxes[state.depth], state.required
    cutoff = work.registers[1, model.cutoff].low
    corner_margin, least, best = _margins(model, sharing.folds, state.doubting)
    if best <= required:
        return NONE, NONE
    if broken == NONE:
        aim_above(model, work.state, cutoff)
        offer(work.points[0], corner_margin, least, options, notes, work.state, found)
        if least > state.certain:
            return NONE, NONE  # Nothing here costs less than the corner.

    need = required - weigh_folds(model, sharing.folds)
    state.spent += build_steps(lists, sharing, state.depth, DOUBTFUL_GAIN * state.doubting)
    state.spent += WORK_AN_OPTION * count_options(box) + WORK_A_FOLD * model.folds
    need -= set_gains(model, work, sharing)
    price, count = corner_price(box, options, notes), count_options(box)
    if not _is_within_budget(menu, work, sharing, need):
        return NONE, NONE
    if corner_price(box, options, notes) > price + WORTH_ANOTHER_LOOK * (state.budget - price):
        return AGAIN, NONE

    clear_blame(notes)
    if broken != NONE:
        blame_sources(notes, model.sources, broken, 1.0)
    else:
        feature, cut, hoped_gain = halve_gain(box, options, notes, work.points[1])
        free_gain = 0.0
        for index in range(len(model.computed)):
            register = model.axes[model.computed[index]].register
            blame_sources(notes, model.sources, register, sharing.free_gains[index])
            free_gain = max(free_gain, sharing.free_gains[index])
        if 2 * hoped_gain > free_gain:
            return feature, cut
        if cutoff > work.registers[0, model.cutoff].low:
            blame_sources(notes, model.sources, model.cutoff, 1.0)
    feature, cut = choose_split(box, options, notes, state.budget)
    if feature == NONE and count_options(box) < count:
        return AGAIN, NONE
    return feature, cut


@kernel
def _margins(model: Model, folds: Records, doubting: bool) -> tuple[float, float, float]:
    """The corner's margin, the same less rounding, and the margin of the best live leaves."""
    if not model.folds:
        return folds[0].corner, folds[0].corner, folds[0].best
    corner = least = best = 0.0
    error = model.margin_error
    for fold in range(model.folds):
        corner += fold_score(model, fold, folds[fold].corner + error)
        least += fold_score(model, fold, folds[fold].corner + (-error if doubting else error))
        best += fold_score(model, fold, folds[fold].best + error)
    return corner / model.folds, least / model.folds, best / model.folds


@stage
def _is_within_budget(menu: Menu, work: Work, sharing: Sharing, need: float) -> bool:
    """Whether the gains can exceed `need`. If so, drop the options with which they can't."""
    state, options, notes, points = work.state[0], work.options, work.notes, work.points
    box, max_changes = work.boxes[state.depth], menu.max_changes[state.person]
    best_options(box, options, notes, 0.0, 1.0, max_changes, points[1])
    if total_gain(points[1], options) <= need:
        return False
    if need < 0:
        return True
    copy_corner(box, notes, points[0])
    rate, bound = best_rate(box, options, notes, points, need, max_changes)
    note_repaid(box, options, notes, sharing.repaid, rate)
    spare = state.budget - bound
    if spare > 0 and rate > 0:
        trim(box, options, notes, points[2], 1.0, rate, spare, max_changes < len(box))
    return spare > 0
