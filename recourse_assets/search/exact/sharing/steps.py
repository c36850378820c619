"""Kernels that bound each tree's gain over the corner by rising steps, one stair a side.

Whichever leaf a point lands in, it passes that leaf's gates, so the steps up to those gates must
add up to the leaf's gain. Any way of making them do so gives a true bound. A tight one
puts what a leaf still lacks where it tempts least: at the gate whose toll is furthest from repaid.
"""

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.compiling import kernel, subroutine
from recourse_assets.search.exact.boxes import nearest
from recourse_assets.search.exact.records import Box, Records
from recourse_assets.search.exact.sharing.living import MOVES
from recourse_assets.search.exact.sharing.records import CHAIN_END, Lists, Sharing

FORGETTING = 0.3
WORK_A_BETTER_LEAF = 70


@subroutine
def build_steps(lists: Lists, sharing: Sharing, depth: int, least_gain: float) -> int:
    """Returns the work. A leaf that ranks above the corner's gains at least `least_gain`."""
    own, leaves, alive, sums = lists.stack[depth], lists.leaves, sharing.alive, sharing.sums
    gates, tolls, chains, needed = sharing.gates, sharing.tolls, sharing.chains, sharing.scratch
    better = 0
    for index in range(own.stop - own.first):
        standing = sharing.standings[index]
        first = standing.stop
        while alive[np.uint64(first - 1)] != standing.corner:
            first -= 1
        if first == standing.stop:
            continue
        better += standing.stop - first
        floor = leaves[standing.corner].value
        weight = sharing.folds[lists.trees[own.first + index].fold].weight
        # Leaves that need one move leave no choice, so they go first, and may cover the others.
        for several in range(2):
            for entry in range(np.uint64(first), np.uint64(standing.stop)):
                leaf = leaves[alive[entry]]
                moves = (sums[leaf.stop] - sums[leaf.first]) & (MOVES - 1)
                if (moves > 1) != several:
                    continue
                lacking = max(weight * (leaf.value - floor), least_gain)
                count = np.uint64(0)
                for place in range(np.uint64(leaf.first), np.uint64(leaf.stop)):
                    needed[count] = gate = lists.gates[place]
                    count += np.uint64(tolls[gate] != 0)
                roomiest = needed[0]
                for each in range(count):
                    gate = needed[each]
                    lacking -= _height(gates, chains, gate)
                    roomiest = gate if gates[gate].room > gates[roomiest].room else roomiest
                if lacking > 0:
                    _raise(gates, chains, roomiest, lacking)
        for side in range(len(chains)):
            chains[side] = CHAIN_END
    return WORK_A_BETTER_LEAF * better


@kernel
def note_repaid(box: Box, options: Records, notes: Records, repaid: Floats, rate: float) -> None:
    """`rate` is the price that the knapsack put on a unit of gain."""
    for feature in range(len(box)):
        corner_price = options[nearest(box, notes, feature)].price
        for option in range(box[feature].first, box[feature].last + 1):
            if options[option].price > corner_price:
                share = rate * options[option].gain / (options[option].price - corner_price)
                repaid[option] += FORGETTING * (min(share, 1.0) - repaid[option])


@kernel
def _height(gates: Records, chains: Ints, gate: int) -> float:
    """Of the tree's own stair at a gate."""
    height, link = 0.0, chains[gates[gate].side]
    while link <= gate:
        height, link = height + gates[link].own, gates[link].further
    return height


@kernel
def _raise(gates: Records, chains: Ints, gate: int, amount: float) -> None:
    """Raise the tree's stair at a gate. Further out, only what is then lower rises with it."""
    before, link = CHAIN_END, chains[gates[gate].side]
    while link < gate:
        before, link = link, gates[link].further
    if link != gate:
        gates[gate].own, gates[gate].further = 0.0, link
        if before == CHAIN_END:
            chains[gates[gate].side] = gate
        else:
            gates[before].further = gate
    gates[gate].own += amount
    gates[gate].step += amount
    link = gates[gate].further
    while link != CHAIN_END and amount > 0:
        absorbed = min(amount, gates[link].own)
        gates[link].own -= absorbed
        gates[link].step -= absorbed
        amount, link = amount - absorbed, gates[link].further
