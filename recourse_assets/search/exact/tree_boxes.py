"""Kernels that judge a box under a tree model, by the best leaf that each tree can reach."""

import numpy as np

from recourse_assets.compiling import kernel, stage
from recourse_assets.search.exact.boxes import choose_split, copy_corner
from recourse_assets.search.exact.reachable import (
    mark_best,
    rule_out_leaves,
    sum_of_best,
    weigh_blame,
)
from recourse_assets.search.exact.records import NONE, Box, Menu, Model, Records, Shortlist, Work
from recourse_assets.search.exact.shortlist import offer
from recourse_assets.search.exact.ties import blame_causes, blame_only, broken_tie, follow_links

WORTH_WEIGHING = 5
"""With this many features in play, weighing their blame saves more time than it takes."""


@stage
def examine_trees(model: Model, menu: Menu, work: Work, found: Shortlist) -> tuple[int, int]:
    """Where to split the top box, or NONE twice if it holds nothing more of interest."""
    state, options, notes = work.state[0], work.options, work.notes
    box, reachable = work.boxes[state.depth], work.reachable[state.depth]
    base, corner, corner_leaves = menu.base[state.person], work.points[0], work.spare_masks[0]
    first_leaves, values = model.first_leaves, model.leaf_values
    rule_out_leaves(model, box, options, notes, reachable)
    best = base + sum_of_best(reachable, first_leaves, values)
    if best <= state.required:
        return NONE, NONE

    if np.isnan(state.corner_margin):
        copy_corner(box, notes, corner)
        if len(model.links) or len(model.rules):
            follow_links(corner, options, notes, model.links)
            one, other = broken_tie(notes, menu.places[state.person], model.links, model.rules)
            if one != NONE:
                blame_only(notes, one, other, model.links)
                return choose_split(box, options, notes, state.budget)
        for word in range(len(reachable)):
            corner_leaves[word] = reachable[word]
        rule_out_leaves(model, corner, options, notes, corner_leaves)
        state.corner_margin = base + sum_of_best(corner_leaves, first_leaves, values)
        offer(corner, state.corner_margin, options, notes, work.state, found)
    # Either no point here outscores the corner, or none can cost less than it does.
    if best <= max(state.corner_margin, state.required) or state.corner_margin > state.certain:
        return NONE, NONE

    in_play = _blame_spans(box, options, notes, model.axes)
    if len(model.links):
        blame_causes(notes, model.links)
    elif in_play >= WORTH_WEIGHING:
        mark_best(first_leaves, values, reachable, corner_leaves, work.spare_masks[1], work.losses)
        weigh_blame(model, box, options, notes, work.spare_masks[1], work.losses)
    feature, cut = choose_split(box, options, notes, state.budget)
    if feature != NONE and not model.axes[feature].pushed:
        cut = _between_cells(box, options, feature, cut)
    return feature, cut


@kernel
def _blame_spans(box: Box, options: Records, notes: Records, axes: Records) -> int:
    """Blame the features that may lie in more than one cell, and count them."""
    count = 0
    for feature in range(len(box)):
        spans = options[box[feature].first].cell != options[box[feature].last].cell
        notes[feature].blame = 1.0 if spans or axes[feature].pushed else 0.0
        count += spans
    return count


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
