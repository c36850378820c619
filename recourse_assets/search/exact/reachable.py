"""Kernels for masks of the leaves that a box can still reach."""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from recourse_assets.arrays import Floats, Ints
from recourse_assets.compiling import kernel, subroutine
from recourse_assets.search.exact.intervals import cells_of
from recourse_assets.search.exact.records import BLANK, Box, Model, Records

trailing_zeros: Any = numbers.trailing_zeros


@kernel
def best_leaf(reachable: Ints, leaf: int) -> int:
    """The first reachable leaf from a tree's first. Unsigned indexes spare numba a check."""
    bits = reachable[np.uint64(leaf >> 6)] >> (leaf & 63)
    while bits == 0:
        leaf = (leaf | 63) + 1
        bits = reachable[np.uint64(leaf >> 6)]
    return leaf + trailing_zeros(bits)


@kernel
def sum_of_best(reachable: Ints, first_leaves: Ints, leaf_values: Floats) -> float:
    # Two sums take turns, so that no addition waits for the one before it.
    one = other = 0.0
    for tree in range(len(first_leaves)):
        one, other = other, one + leaf_values[np.uint64(best_leaf(reachable, first_leaves[tree]))]
    return one + other


@kernel
def has_rival(model: Model, reachable: Ints, corner: Ints) -> bool:
    """Whether any tree can reach a leaf that ranks before the corner's."""
    rivals = 0
    for first in model.first_leaves:
        rivals += best_leaf(reachable, first) != best_leaf(corner, first)
    return rivals > 0


@kernel
def rule_out_leaves(
    model: Model, box: Box, options: Records, registers: Records, reachable: Ints
) -> int:
    """Clear the leaves that the box has lost since its mask was last used. Returns the work."""
    spent = len(model.computed) * len(reachable)
    cuts, masks, excluded = model.cuts, model.masks, model.excluded
    for feature in range(len(box)):
        run, axis = box[feature], model.axes[feature]
        new_first, new_last = run.first != run.masked_first, run.last != run.masked_last
        if not (axis.direct and (new_first or new_last)):
            continue
        run.masked_first, run.masked_last = run.first, run.last
        low, high = options[run.first].cell, options[run.last].cell
        if axis.levels or low == BLANK:
            _keep_any(options[run.first : run.last + 1], masks, cuts[axis.cut].mask + 1, reachable)
            spent += (run.last - run.first + 1) * len(reachable)
            continue
        if new_first:
            spent += _apply_cut(cuts[axis.cut + 1 + low], masks, excluded, reachable)
        if new_last:
            spent += _apply_cut(cuts[axis.cut + 2 * axis.cells - high], masks, excluded, reachable)
    for column in model.computed:
        axis = model.axes[column]
        low, high = cells_of(axis, registers, model.thresholds)
        _keep_cells(
            axis, low, high, registers[axis.register].blank, cuts, masks, excluded, reachable
        )
    return spent


@subroutine
def _keep_cells(
    axis: Any,
    low: int,
    high: int,
    blank: bool,
    cuts: Records,
    masks: Ints,
    excluded: Ints,
    reachable: Ints,
) -> None:
    """Keep the leaves that an input reaches from these cells or, if it may be, when blank."""
    of_blank = cuts[axis.cut].mask
    if axis.levels or low == BLANK:
        for word in range(len(reachable)):
            union = masks[of_blank, word] if blank else 0
            for cell in range(low, high + 1):
                union |= masks[of_blank + 1 + cell, word]
            reachable[word] &= union
        return
    lower, upper = cuts[axis.cut + 1 + low], cuts[axis.cut + 2 * axis.cells - high]
    if blank:
        for word in range(len(reachable)):
            within = masks[lower.mask, word] & masks[upper.mask, word]
            reachable[word] &= within | masks[of_blank, word]
    else:
        _apply_cut(lower, masks, excluded, reachable)
        _apply_cut(upper, masks, excluded, reachable)


@kernel
def withheld(model: Model, column: int, cell: int, best: Ints, losses: Floats) -> float:
    """The root of what the corner loses in the trees whose `best` leaf this cell rules out."""
    axis = model.axes[column]
    lower = axis.cut + 1 + cell
    upper = lower if axis.levels or cell == BLANK else axis.cut + 2 * axis.cells - cell
    one, other = model.masks[model.cuts[lower].mask], model.masks[model.cuts[upper].mask]
    lost = 1e-9
    for word in range(len(best)):
        bits = best[word] & ~(one[word] & other[word])
        while bits:
            lost += losses[64 * word + trailing_zeros(bits)]
            bits &= bits - 1
    return np.sqrt(lost)


@kernel
def mark_best(model: Model, reachable: Ints, corner: Ints, best: Ints, losses: Floats) -> None:
    """Set each tree's best leaf in `best`, and note how far the corner's leaf is below it."""
    first_leaves, values = model.first_leaves, model.leaf_values
    for word in range(len(best)):
        best[word] = 0
    for tree in range(len(first_leaves)):
        leaf = best_leaf(reachable, first_leaves[tree])
        best[leaf >> 6] |= 1 << (leaf & 63)
        losses[leaf] = values[leaf] - values[best_leaf(corner, first_leaves[tree])]


@kernel
def _apply_cut(cut: Any, masks: Ints, excluded: Ints, reachable: Ints) -> int:
    mask = masks[cut.mask]
    for word in range(len(reachable)):
        reachable[word] &= mask[word]
    for position in range(cut.first, cut.stop):
        reachable[excluded[position] >> 6] &= ~(1 << (excluded[position] & 63))
    return len(reachable) // 2 + 2 * (cut.stop - cut.first)


@kernel
def _keep_any(options: Records, masks: Ints, first_level: int, reachable: Ints) -> None:
    """Keep the leaves that any of the options reach. A blank's mask precedes the levels'."""
    for word in range(len(reachable)):
        union = 0
        for option in range(len(options)):
            union |= masks[first_level + options[option].cell, word]
        reachable[word] &= union
