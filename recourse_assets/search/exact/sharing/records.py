"""The arrays of the shared bound.

Each input has a row of *slots*: a direct input's are its options, and a computed input's are its
cells, BLANK first. A leaf lies behind *gates*, each of which asks for a slot or any beyond it on
one *side* of an input. Gate `slot` opens upwards and gate `mirror - slot` downwards, so on either
side a later gate is further out.
"""

from typing import NamedTuple

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.search.exact.records import Forest, Model, Records, Work, record

MOST_ENTRIES = 2**24
LEAST_ROOM = 2**16
COPIES = 4
"""Room for the root's list and the ever shorter ones below it, in sizes of the whole model."""
CHAIN_END = 2**32 - 1
"""Further out than any gate, so a walk up to a gate needs no other test."""

# The slots of an input that a box holds, with the corner's. Tolls were last set for `priced_*`.
SPAN = record(first=int, near=int, last=int, priced_first=int, priced_last=int)
# Three pools hold the lists, and `first` and `stop` point into the next pool down.
LIST = record(first=int, stop=int, size=int, leaves_end=int, gates_first=int, gates_end=int)
TREE = record(first=np.int32, stop=np.int32, fold=np.int32)
LEAF = record(value=float, first=np.uint32, stop=np.uint32)
# A listed tree in the top box: its corner's leaf, and where its entries in `alive` end.
STANDING = record(corner=int, stop=int)
# `step` is the gain credited to passing a gate. `own` is the part from the tree in hand, whose
# gates on one side are chained by `further`. `room` is the part of its toll that gains don't repay.
GATE = record(step=float, own=float, room=float, further=np.uint32, side=np.uint32)
# A node whose input's slots, `first` to `last`, go several ways. The walk is in `start` to `end`.
FORK = record(node=int, first=int, last=int, start=int, end=int, price=float)
# `weight` turns a gain in the fold's margin into one in the model's.
FOLD = record(corner=float, best=float, weight=float)


class Lists(NamedTuple):
    """For each box on the stack, the leaves that may be live in it."""

    stack: Records
    bases: Floats
    """For each box and fold, the margin from the trees that are no longer listed."""
    trees: Records
    leaves: Records
    gates: Ints


class Sharing(NamedTuple):
    """What the bound works out for the top box."""

    spans: Records
    cells: Ints
    """Of each slot."""
    prices: Floats
    """Of each slot; 0 for a computed input's."""
    repaid: Floats
    """Of each slot: a running mean of the share of its price that its gain was worth."""
    gates: Records
    tolls: Ints
    """Of each gate."""
    sums: Ints
    """Running totals of the tolls along a list."""
    alive: Ints
    standings: Records
    folds: Records
    chains: Ints
    """For each side, the nearest gate at which the tree in hand has a step."""
    scratch: Ints
    """Room for one gate a side."""
    forks: Records
    free_gains: Floats
    """Of each computed input, with its carrier at the corner."""
    carriers: Ints


def lists_for(model: Model, forest: Forest, work: Work) -> Lists:
    """Pages that no list reaches are never touched, and so take no memory."""
    gates, leaves = (
        min(COPIES * size + LEAST_ROOM, MOST_ENTRIES)
        for size in (forest.path_lengths, forest.leaves)
    )
    return Lists(
        stack=np.zeros(len(work.boxes), dtype=LIST),
        bases=np.empty((len(work.boxes), len(model.bases))),
        trees=np.empty(leaves + len(forest.roots), dtype=TREE),
        leaves=np.empty(leaves, dtype=LEAF),
        gates=np.empty(gates, dtype=np.uint32),
    )


def sharing_for(model: Model, forest: Forest, work: Work, lists: Lists) -> Sharing:
    inputs = len(model.axes)
    cells = [np.arange(-1, count) for count in model.axes["cells"][model.computed]]
    slots = np.concatenate([np.zeros(len(work.options), dtype=np.int64), *cells])
    return Sharing(
        spans=np.zeros(inputs, dtype=SPAN),
        cells=slots,
        prices=np.zeros(len(slots)),
        repaid=np.zeros(len(slots)),
        gates=np.zeros(2 * len(slots), dtype=GATE),
        tolls=np.zeros(2 * len(slots), dtype=np.int64),
        sums=np.empty(len(lists.gates) + 1, dtype=np.int64),
        alive=np.empty(len(lists.leaves) + 1, dtype=np.uint32),
        standings=np.empty(len(forest.roots), dtype=STANDING),
        folds=np.empty(len(model.bases), dtype=FOLD),
        chains=np.full(2 * inputs, CHAIN_END, dtype=np.uint32),
        scratch=np.empty(2 * inputs + 1, dtype=np.uint32),
        forks=np.empty(forest.depth + 1, dtype=FORK),
        free_gains=np.empty(len(model.computed)),
        carriers=np.empty(len(model.computed), dtype=np.int64),
    )
