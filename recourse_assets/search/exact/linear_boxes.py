"""Kernels that judge a box under a linear model, as a multiple-choice knapsack.

Computed inputs count as the most that they can add anywhere in the box.
"""

from recourse_assets.compiling import entry_point, stage
from recourse_assets.search.exact.boxes import (
    choose_split,
    copy_corner,
    corner_price,
    count_options,
)
from recourse_assets.search.exact.branching import close_box, goes_on, open_box
from recourse_assets.search.exact.change_limits import repeated_feature
from recourse_assets.search.exact.intervals import blame_sources, clear_blame, evaluate
from recourse_assets.search.exact.knapsack import (
    best_options,
    best_rate,
    total_gain,
    trim,
    widest_gap,
)
from recourse_assets.search.exact.links import aim_above
from recourse_assets.search.exact.records import (
    AGAIN,
    NONE,
    Box,
    Menu,
    Model,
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

OPTIMISM_SHARE = 0.25
"""Of the knapsack's own gap. Past it, narrowing the computed inputs is the better split."""
MOST_BLAME = 1e100
WORK_AN_OPTION, WORK_A_FOLD = 15, 3000


@entry_point
def advance_linear(model: Model, menu: Menu, work: Work, found: Shortlist) -> None:
    """Search on, from person to person, until it is time to pause."""
    while goes_on(work, found):
        feature = cut = NONE
        if open_box(model, menu, work, found):
            feature, cut = _examine(model, menu, work, found)
        close_box(model, work, found, feature, cut)


@stage
def _examine(model: Model, menu: Menu, work: Work, found: Shortlist) -> tuple[int, int]:
    """Where to split the top box, or NONE twice if it holds nothing more of interest."""
    state, options, notes = work.state[0], work.options, work.notes
    box, infeasible, feasible = work.boxes[state.depth], work.points[0], work.points[1]
    max_changes, taken = menu.max_changes[state.person], menu.taken[state.person]
    # Under a limit on changes, staying frees a place for another, so it costs less than shown.
    keep_home = max_changes < len(box)
    state.spent += WORK_AN_OPTION * count_options(box) + WORK_A_FOLD * model.folds
    required = demanded = state.required
    if model.folds:
        note_ranges(model, work.registers[0], work.ranges)
        required = failing_margin(model, work.ranges, required)
    need = required - state.base - computed_terms(model, work.registers[0])

    best_options(box, options, notes, 0.0, 1.0, max_changes, feasible)
    surplus = total_gain(feasible, options) - need
    if surplus <= 0:
        return NONE, NONE
    if model.computes and trim(box, options, notes, feasible, 0.0, 1.0, surplus, keep_home):
        return AGAIN, NONE
    copy_corner(box, notes, infeasible)
    rate, bound = 0.0, corner_price(box, options, notes)
    if not state.climbing:
        if total_gain(infeasible, options) > need:
            feasible = infeasible
        else:
            rate, bound = best_rate(box, options, notes, work.points, need, max_changes)

    broken = evaluate(model, feasible, options, work.registers[1])
    repeat = repeated_feature(feasible, box, notes, taken)
    if broken == NONE and repeat == NONE:
        _offer_point(model, work, feasible, found)
    if bound >= state.budget:
        return NONE, NONE
    if state.climbing and state.required > demanded:
        return AGAIN, NONE
    spare = state.budget - bound
    if rate > 0 and trim(box, options, notes, work.points[2], 1.0, rate, spare, keep_home):
        return AGAIN, NONE

    if repeat != NONE:
        home = notes[repeat].home
        return repeat, home if feasible[repeat].first > home else home - 1
    clear_blame(notes)
    if broken != NONE:
        blame_sources(notes, model.sources, broken, 1.0)
        return choose_split(box, options, notes, state.budget)
    feature, gap = widest_gap(options, infeasible, feasible)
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
    margin = least = state.base + total_gain(point, work.options) + computed_terms(model, registers)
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
