"""Kernels that judge a box under a tree model, by the best leaf that each tree can reach."""

import numpy as np

from recourse_assets.arrays import Ints
from recourse_assets.compiling import entry_point, kernel, stage
from recourse_assets.search.exact.boxes import choose_split, copy_corner, nearest
from recourse_assets.search.exact.branching import close_box, goes_on, open_box
from recourse_assets.search.exact.intervals import blame_sources, cells_of, clear_blame, evaluate
from recourse_assets.search.exact.links import aim_above, fold_score
from recourse_assets.search.exact.reachable import (
    has_rival,
    mark_best,
    rule_out_leaves,
    sum_of_best,
    withheld,
)
from recourse_assets.search.exact.records import NONE, Box, Menu, Model, Records, Shortlist, Work
from recourse_assets.search.exact.shortlist import offer

WORTH_WEIGHING = 5
"""With this many inputs in play, weighing their blame saves more time than it takes."""
WORK_A_WORD, WORK_A_TREE = 4, 6


@entry_point
def advance_masks(model: Model, menu: Menu, work: Work, found: Shortlist) -> None:
    """Search on, from person to person, until it is time to pause."""
    state, reachable = work.state[0], work.reachable
    while goes_on(work, found):
        feature = cut = NONE
        if state.depth == NONE:
            for word in range(reachable.shape[1]):
                reachable[0, word] = -1
        if open_box(model, menu, work, found):
            state.spent += WORK_A_WORD * reachable.shape[1] + WORK_A_TREE * len(model.first_leaves)
            feature, cut = _examine(model, work, found)
        if feature != NONE:
            leaves, copy = reachable[state.depth], reachable[state.depth + 1]
            for word in range(len(leaves)):
                copy[word] = leaves[word]
        close_box(model, work, found, feature, cut)


@stage
def _examine(model: Model, work: Work, found: Shortlist) -> tuple[int, int]:
    """Where to split the top box, or NONE twice if it holds nothing more of interest."""
    state, options, notes = work.state[0], work.options, work.notes
    box, reachable = work.boxes[state.depth], work.reachable[state.depth]
    corner, corner_leaves, at_corner = work.points[0], work.spare_masks[0], work.registers[1]
    state.spent += rule_out_leaves(model, box, options, work.registers[0], reachable)
    best = _best_margin(model, reachable, model.margin_error)
    if best <= state.required:
        return NONE, NONE

    if np.isnan(state.corner_margin):
        copy_corner(box, notes, corner)
        broken = evaluate(model, corner, options, at_corner)
        if broken != NONE:
            clear_blame(notes)
            blame_sources(notes, model.sources, broken, 1.0)
            return choose_split(box, options, notes, state.budget)
        for word in range(len(reachable)):
            corner_leaves[word] = reachable[word]
        state.spent += rule_out_leaves(model, corner, options, at_corner, corner_leaves)
        state.corner_margin = least = _best_margin(model, corner_leaves, model.margin_error)
        if model.folds and state.doubting:
            least = _best_margin(model, corner_leaves, -model.margin_error)
        aim_above(model, work.state, at_corner[model.cutoff].low)
        offer(corner, state.corner_margin, least, options, notes, work.state, found)
        if least > state.certain:
            return NONE, NONE  # Nothing here costs less than the corner.

    cutoff_may_fall = at_corner[model.cutoff].low > work.registers[0, model.cutoff].low
    is_flat = best <= state.corner_margin and (state.climbing or not cutoff_may_fall)
    # A gain too small to show in this sum may still show in the library's.
    if is_flat and not (state.doubting and has_rival(model, reachable, corner_leaves)):
        return NONE, NONE
    _blame(model, work)
    if cutoff_may_fall:
        blame_sources(notes, model.sources, model.cutoff, 1.0)
    feature, cut = choose_split(box, options, notes, state.budget)
    if feature != NONE and not model.axes[feature].in_formulas:
        cut = _between_cells(box, options, feature, cut)
    return feature, cut


@kernel
def _best_margin(model: Model, reachable: Ints, error: float) -> float:
    """For folds, their mean score once `error` is added to each one's margin."""
    if not model.folds:
        return model.bases[0] + sum_of_best(reachable, model.first_leaves, model.leaf_values)
    total = 0.0
    for fold in range(model.folds):
        trees = model.first_leaves[model.first_trees[fold] : model.first_trees[fold + 1]]
        margin = model.bases[fold] + sum_of_best(reachable, trees, model.leaf_values)
        total += fold_score(model, fold, margin + error)
    return total / model.folds


@stage
def _blame(model: Model, work: Work) -> None:
    """Blame the features behind each input that may lie in more than one cell."""
    depth, options, notes = work.state[0].depth, work.options, work.notes
    box, best_leaves, in_play = work.boxes[depth], work.spare_masks[1], len(model.computed)
    for feature in range(len(box)):
        spans = options[box[feature].first].cell != options[box[feature].last].cell
        notes[feature].blame = 1.0 if spans else 0.0
        in_play += spans
    weighing = in_play >= WORTH_WEIGHING
    if weighing:
        mark_best(model, work.reachable[depth], work.spare_masks[0], best_leaves, work.losses)
        for feature in range(len(box)):
            if notes[feature].blame:
                cell = options[nearest(box, notes, feature)].cell
                notes[feature].blame = withheld(model, feature, cell, best_leaves, work.losses)
    for column in model.computed:
        axis = model.axes[column]
        first, last = cells_of(axis, work.registers[0], model.thresholds)
        if first != last or work.registers[0, axis.register].blank:
            cell = cells_of(axis, work.registers[1], model.thresholds)[0]
            blame = withheld(model, column, cell, best_leaves, work.losses) if weighing else 1.0
            blame_sources(notes, model.sources, axis.register, blame)


@kernel
def _between_cells(box: Box, options: Records, feature: int, cut: int) -> int:
    """The closest cut that parts two cells, if the run has one."""
    first, last = box[feature].first, box[feature].last
    if options[first].cell == options[last].cell:
        return cut
    way = -1 if options[cut].cell == options[last].cell else 1
    while options[cut].cell == options[cut + 1].cell:
        cut += way
    return cut
