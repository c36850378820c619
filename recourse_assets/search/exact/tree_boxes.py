"""Kernels that judge a box under a tree model, by the best leaf that each tree can reach."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from recourse_assets.arrays import Floats, Ints
from recourse_assets.search.exact.boxes import choose_split, copy_corner, corner_price
from recourse_assets.search.exact.compiling import kernel
from recourse_assets.search.exact.records import (
    BLANK,
    NONE,
    Box,
    Menu,
    Model,
    Records,
    Shortlist,
    Work,
)
from recourse_assets.search.exact.shortlist import offer
from recourse_assets.search.exact.ties import blame_causes, blame_only, broken_tie, follow_links


@kernel
def examine_trees(model: Model, menu: Menu, work: Work, found: Shortlist) -> tuple[int, int]:
    """Where to split the top box, or NONE twice if it holds nothing more of interest."""
    state, options, notes = work.state[0], work.options, work.notes
    box, reachable = work.boxes[state.depth], work.reachable[state.depth]
    base = menu.base[state.person]
    _rule_out_leaves(model, work, box, reachable)
    best = base + _sum_of_best(reachable, model.first_leaves, model.leaf_values)
    if best <= state.hope:
        return NONE, NONE

    if np.isnan(work.corner_margins[state.depth]):
        corner, leaves = work.points[0], work.spare_masks[0]
        copy_corner(box, notes, corner)
        follow_links(corner, options, notes, model.links)
        one, other = broken_tie(notes, menu.places[state.person], model.links, model.rules)
        if one != NONE:
            blame_only(notes, one, other)
            blame_causes(notes, model.links)
            return choose_split(box, options, notes)
        for word in range(len(leaves)):
            leaves[word] = reachable[word]
        _rule_out_leaves(model, work, corner, leaves)
        margin = base + _sum_of_best(leaves, model.first_leaves, model.leaf_values)
        work.corner_margins[state.depth] = margin
        offer(corner, margin, options, notes, work.state, found)
    settled = best <= max(work.corner_margins[state.depth], state.hope)
    if settled or corner_price(box, options, notes) >= state.budget:
        return NONE, NONE

    for feature in range(len(box)):
        spans_cells = options[box[feature].first].cell != options[box[feature].last].cell
        notes[feature].blame = 1.0 if spans_cells or model.axes[feature].pushed else 0.0
    blame_causes(notes, model.links)
    feature, cut = choose_split(box, options, notes)
    if feature != NONE and not model.axes[feature].pushed:
        cut = _between_cells(box, options, feature, cut)
    return feature, cut


@kernel
def _sum_of_best(reachable: Ints, first_leaves: Ints, leaf_values: Floats) -> float:
    total = 0.0
    for tree in range(len(first_leaves)):
        leaf = first_leaves[tree]
        bits = reachable[leaf >> 6] >> (leaf & 63)
        while bits == 0:
            leaf = (leaf | 63) + 1
            bits = reachable[leaf >> 6]
        total += leaf_values[leaf + trailing_zeros(bits)]
    return total


@kernel
def _rule_out_leaves(model: Model, work: Work, box: Box, reachable: Ints) -> None:
    """Clear the leaves that the box has lost since its mask was last brought up to date."""
    options, notes = work.options, work.notes
    for feature in range(len(box)):
        run, axis = box[feature], model.axes[feature]
        new_first, new_last = run.first != run.masked_first, run.last != run.masked_last
        if not (new_first or new_last or axis.pushed):
            continue
        run.masked_first, run.masked_last = run.first, run.last
        low, high = options[run.first].cell, options[run.last].cell
        if low == BLANK:
            _apply_cut(model, axis.cut, reachable)
        elif axis.levels:
            _keep_levels(model, work, box, feature, reachable)
        else:
            if axis.pushed:
                thresholds = model.thresholds[axis.threshold : axis.threshold + axis.cells - 1]
                low = _cell_of(notes[feature].least, thresholds)
                high = _cell_of(notes[feature].most, thresholds)
            if new_first or axis.pushed:
                _apply_cut(model, axis.cut + 1 + low, reachable)
            if new_last or axis.pushed:
                _apply_cut(model, axis.cut + 2 * axis.cells - high, reachable)


@kernel
def _apply_cut(model: Model, index: int, reachable: Ints) -> None:
    cut = model.cuts[index]
    mask = model.masks[cut.mask]
    for word in range(len(reachable)):
        reachable[word] &= mask[word]
    for position in range(cut.first, cut.stop):
        leaf = model.doomed[position]
        reachable[leaf >> 6] &= ~(1 << (leaf & 63))


@kernel
def _keep_levels(model: Model, work: Work, box: Box, feature: int, reachable: Ints) -> None:
    union = work.spare_masks[1]
    for word in range(len(union)):
        union[word] = 0
    for option in range(box[feature].first, box[feature].last + 1):
        mask = model.masks[model.cuts[model.axes[feature].cut + 1 + work.options[option].cell].mask]
        for word in range(len(union)):
            union[word] |= mask[word]
    for word in range(len(union)):
        reachable[word] &= union[word]


@kernel
def _cell_of(value: float, thresholds: Floats) -> int:
    low, high = 0, len(thresholds)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if value <= thresholds[middle] else (middle + 1, high)
    return low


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
