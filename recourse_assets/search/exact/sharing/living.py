"""Kernels that find which listed leaves live in a box, and hand a shorter list to its halves.

A gate's *toll* packs two numbers, so that one sum over a leaf's gates gives both: what passing it
adds to the corner's price, in shares of the spare budget rounded down, and 1 if the corner doesn't
pass it. The inner loops then need no branch.
"""

import numpy as np

from recourse_assets.arrays import Ints
from recourse_assets.compiling import kernel, subroutine
from recourse_assets.search.exact.records import Records
from recourse_assets.search.exact.sharing.records import Lists, Sharing

SHARES = 2**20
MOVES = 2**16
"""A toll is this times its shares, plus its count of moves."""
CLOSED = SHARES * MOVES
WORTH_COPYING = 0.7
TRUST = 0.8
"""In what earlier boxes showed of how much of a toll is repaid."""
WORK_A_SLOT, WORK_A_GATE, WORK_A_LEAF, WORK_A_TREE, WORK_A_COPY = 10, 1, 4, 20, 30


@subroutine
def set_tolls(sharing: Sharing, spare: float) -> int:
    """Also clears the steps. Returns the work."""
    tolls, gates, prices, slots = sharing.tolls, sharing.gates, sharing.prices, 0
    mirror, scale = len(tolls) - 1, SHARES / spare
    for column in range(len(sharing.spans)):
        span = sharing.spans[column]
        first, near, last = span.first, span.near, span.last
        for slot in range(min(first, span.priced_first), max(last, span.priced_last) + 1):
            toll = CLOSED
            if first <= slot <= last:
                toll = int(min((prices[slot] - prices[near]) * scale, SHARES)) * MOVES + 1
            tolls[slot] = toll if slot > near else 0
            tolls[mirror - slot] = toll if slot < near else 0
            up, down = gates[slot], gates[mirror - slot]
            up.step = down.step = 0.0
            up.room = down.room = toll * (1 - TRUST * sharing.repaid[slot])
            up.side, down.side = 2 * column, 2 * column + 1
            slots += 1
        span.priced_first, span.priced_last = first, last
    return WORK_A_SLOT * slots


@subroutine
def find_alive(lists: Lists, sharing: Sharing, depth: int) -> int:
    """Fill `alive`, `standings`, and each fold's corner and best margin. Returns the work."""
    own, leaves, gates = lists.stack[depth], lists.leaves, lists.gates
    sums, tolls, alive, folds = sharing.sums, sharing.tolls, sharing.alive, sharing.folds
    total = sums[own.gates_first] = 0
    for place in range(np.uint64(own.gates_first), np.uint64(own.gates_end)):
        total += tolls[gates[place]]
        sums[place + np.uint64(1)] = total
    for fold in range(len(folds)):
        folds[fold].corner = folds[fold].best = lists.bases[depth, fold]
    count = np.uint64(0)
    for index in range(own.stop - own.first):
        tree, corner = lists.trees[own.first + index], np.uint64(0)
        for leaf in range(np.uint64(tree.first), np.uint64(tree.stop)):
            toll = sums[leaves[leaf].stop] - sums[leaves[leaf].first]
            alive[count] = leaf
            count += np.uint64(toll < CLOSED)
            corner += leaf * np.uint64(toll == 0)
        sharing.standings[index].corner, sharing.standings[index].stop = corner, count
        folds[tree.fold].corner += leaves[corner].value
        folds[tree.fold].best += leaves[alive[count - np.uint64(1)]].value
    spent = WORK_A_GATE * (own.gates_end - own.gates_first) + WORK_A_LEAF * own.size
    return spent + WORK_A_TREE * (own.stop - own.first)


@subroutine
def shorten(lists: Lists, sharing: Sharing, depth: int) -> int:
    """Copy the live leaves to a new list, if that is much shorter and fits. Returns the work.

    A tree with one leaf left joins the base, and a gate that the whole box passes is left out.
    """
    own, leaves, gates = lists.stack[depth], lists.leaves, lists.gates
    count = own.stop - own.first
    living = sharing.standings[count - 1].stop if count else 0
    if (
        living >= WORTH_COPYING * own.size
        or own.stop + count > len(lists.trees)
        or own.leaves_end + living > len(leaves)
        or 2 * own.gates_end - own.gates_first > len(gates)
    ):
        return 0
    passed = _last_passed(sharing.spans, len(sharing.gates) - 1, sharing.scratch)
    trees_end, leaves_end, gates_end, start = own.stop, own.leaves_end, own.gates_end, 0
    for index in range(count):
        fold, stop = lists.trees[own.first + index].fold, sharing.standings[index].stop
        if stop - start == 1:
            lists.bases[depth, fold] += leaves[sharing.alive[start]].value
        else:
            tree = lists.trees[trees_end]
            tree.first, tree.stop, tree.fold = leaves_end, leaves_end + stop - start, fold
            trees_end += 1
            for entry in range(start, stop):
                leaf, copy = leaves[sharing.alive[entry]], leaves[leaves_end]
                copy.value, copy.first = leaf.value, gates_end
                for place in range(np.uint64(leaf.first), np.uint64(leaf.stop)):
                    gates[np.uint64(gates_end)] = gate = gates[place]
                    gates_end += gate > passed[sharing.gates[gate].side]
                copy.stop, leaves_end = gates_end, leaves_end + 1
        start = stop
    own.first, own.stop, own.size = own.stop, trees_end, leaves_end - own.leaves_end
    own.gates_first, own.gates_end, own.leaves_end = own.gates_end, gates_end, leaves_end
    return WORK_A_COPY * living


@kernel
def _last_passed(spans: Records, mirror: int, out: Ints) -> Ints:
    """For each side, the furthest gate that every point of the box passes."""
    for column in range(len(spans)):
        out[2 * column], out[2 * column + 1] = spans[column].first, mirror - spans[column].last
    return out
