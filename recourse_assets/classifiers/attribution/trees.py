"""Exact interventional Shapley values of a sum of trees.

Take one leaf, the person and one background row. A mix of the two reaches the leaf only if it
takes from the person the a features on which the row fails the path, and from the row the b on
which the person fails. Each of the first then earns value * (a-1)! b! / (a+b)!, and each of the
second loses value * a! (b-1)! / (a+b)!. A feature that both fail closes the leaf.

A path's distinct features are numbered from the root, as slots, and sets of them are bit masks.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.special import beta

from recourse_assets.arrays import Floats, Ints
from recourse_assets.classifiers.attribution.kernels import Paths, add_from_tables, add_from_walks
from recourse_assets.classifiers.forms import Trees, unseen_as_blank
from recourse_assets.classifiers.structure import LEAF

_MOST_BITS = 62
MOST_TABLE_SLOTS = 8
_MOST_TABLE_CELLS = 20_000_000
LEAST_TABLE_ROWS = 100
"""Fewer people are quicker walked, and a server then never builds the tables."""


def tree_explainer(trees: Trees, background: Floats) -> Callable[[Floats], Floats] | None:
    """None if the background, or the features on one path, are more than a bit mask holds."""
    layers = _layers(trees)
    slot, on_path = _slots(trees, layers)
    slots = on_path.shape[1]
    if max(slots, len(background)) > _MOST_BITS:
        return None
    arrays = {name: np.ascontiguousarray(getattr(trees, name)) for name in Paths._fields[:-3]}
    paths = Paths(**arrays, slot=slot, on_path=on_path, depth=len(layers))
    sides = _sides(trees, unseen_as_blank(background, trees.has_levels))
    counts = np.arange(slots + 1)
    # share[a, b] = (a-1)! b! / (a+b)!, for one of the background's rows
    share = np.where(counts[:, None], beta(counts[:, None].clip(1), counts + 1), 0) / len(
        background
    )
    leaves = np.flatnonzero(trees.feature == LEAF)
    fits = slots <= MOST_TABLE_SLOTS and len(leaves) * slots * 2**slots <= _MOST_TABLE_CELLS
    table_of = np.cumsum(trees.feature == LEAF) - 1

    @cache
    def tables() -> Floats:
        failed = _failed_slots(trees, layers, slot, sides, len(background))[leaves]
        return _tables(failed, share) * trees.value[leaves, None, None]

    def explain(rows: Floats) -> Floats:
        columns = np.array(unseen_as_blank(rows, trees.has_levels).T, order="C")
        values = np.zeros(columns.shape)
        if fits and len(rows) >= LEAST_TABLE_ROWS:
            add_from_tables(paths, tables(), table_of, columns, values)
        else:
            add_from_walks(paths, sides, len(background), share, columns, values)
        return values.T

    return explain


def _layers(trees: Trees) -> list[Ints]:
    """The splits at each depth."""
    layers, nodes = [], trees.roots
    while len(splits := nodes[trees.feature[nodes] != LEAF]):
        layers.append(splits)
        nodes = np.concatenate([trees.left[splits], trees.right[splits]])
    return layers


def _slots(trees: Trees, layers: list[Ints]) -> tuple[Ints, np.ndarray]:
    """Each split's slot, and for each node the features in the slots above it (LEAF if none)."""
    slot = np.zeros(len(trees.feature), dtype=np.int64)
    width = max(1, min(len(layers), len(trees.has_levels)))
    on_path = np.full((len(slot), width), LEAF, dtype=np.int32)
    for splits in layers:
        above, feature = on_path[splits], trees.feature[splits]
        slot[splits] = ((above == feature[:, None]) | (above == LEAF)).argmax(axis=1)
        above[np.arange(len(splits)), slot[splits]] = feature
        on_path[trees.left[splits]] = on_path[trees.right[splits]] = above
    return slot, np.ascontiguousarray(on_path[:, : slot.max() + 1])


def _sides(trees: Trees, background: Floats) -> Ints:
    """For each split, the background rows that go left, as a bit mask."""
    splits, sides = np.flatnonzero(trees.feature != LEAF), np.zeros_like(trees.feature)
    for bit, row in enumerate(background):
        sides[splits] |= trees.goes_left(splits, row[trees.feature[splits]]).astype(int) << bit
    return sides


def _failed_slots(trees: Trees, layers: list[Ints], slot: Ints, sides: Ints, rows: int) -> Ints:
    """Shape (nodes, rows): the slots on which each background row strays from the node's path."""
    failed = np.zeros((len(slot), rows), dtype=np.int64)
    for splits in layers:
        left = sides[splits, None] >> np.arange(rows) & 1
        failed[trees.left[splits]] = failed[splits] | (1 - left) << slot[splits, None]
        failed[trees.right[splits]] = failed[splits] | left << slot[splits, None]
    return failed


def _tables(failed: Ints, share: Floats) -> Floats:
    """Shape (leaves, slots that the person fails, slots): each slot's value at a leaf worth 1."""
    masks = np.arange(2 ** (len(share) - 1))
    member = masks[:, None] >> np.arange(len(share) - 1) & 1
    a, b = member.sum(axis=1)[:, None], member.sum(axis=1)
    earned = share[a, b][..., None] * member[:, None] - share[b, a][..., None] * member
    earned[masks[:, None] & masks > 0] = 0
    rows = np.zeros((len(failed), len(masks)))
    np.add.at(rows, (np.arange(len(failed))[:, None], failed), 1)
    return np.tensordot(rows, earned, axes=1)
