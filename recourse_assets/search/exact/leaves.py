"""Trees as bit masks: for each cut through a feature, the leaves that can still be reached."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.forms import LEAF, Trees
from recourse_assets.config.features import Feature
from recourse_assets.search.exact.records import CUT, Records

WORD = 64
MASK_BYTES = 64 * 2**20
"""A model whose masks would take more keeps every nth one, and lists of leaves in between."""


@dataclass(frozen=True, eq=False)
class LeafMasks:
    """A feature's cuts are: blank; then each level, or each lower end and then each upper end."""

    thresholds: list[Floats]
    first_leaves: Ints
    leaf_values: Floats
    first_cuts: Ints
    cuts: Records
    masks: Ints
    excluded: Ints


def leaf_masks(trees: Trees, features: Sequence[Feature]) -> LeafMasks:
    layers = list(split_layers(trees))
    first_leaves, leaf_at_bit = _lay_out(trees, layers)
    thresholds = [
        np.empty(0) if feature.levels else np.unique(trees.threshold[trees.feature == column])
        for column, feature in enumerate(features)
    ]
    all_bytes = 2 * sum(map(len, thresholds)) * len(leaf_at_bit) // 8
    table = _CutTable(stride=1 + all_bytes // MASK_BYTES)
    first_cuts = []
    for column, feature in enumerate(features):
        first_cuts.append(len(table.cuts))
        for reached in _levels_reaching(trees, layers, column, len(feature.levels)).T:
            table.add_set(reached[leaf_at_bit])
        if not feature.levels:
            top = len(thresholds[column])
            low, high = _cells_reaching(trees, layers, column, thresholds[column])
            table.add_side(high[leaf_at_bit], top)
            table.add_side(top - low[leaf_at_bit], top)
    return LeafMasks(
        thresholds,
        first_leaves,
        trees.value[leaf_at_bit].astype(float),
        np.array(first_cuts),
        np.array(table.cuts, dtype=CUT),
        np.array(table.masks),
        np.concatenate(table.excluded),
    )


class _CutTable:
    def __init__(self, stride: int) -> None:
        self.stride = stride
        self.cuts: list[tuple[int, int, int]] = []
        self.masks: list[Ints] = []
        self.excluded: list[Ints] = [np.empty(0, dtype=np.int64)]

    def add_set(self, reached: Mask) -> None:
        self.cuts.append((len(self.masks), 0, 0))
        self.masks.append(np.packbits(reached, bitorder="little").view("<i8"))

    def add_side(self, last_cut: Ints, top: int) -> None:
        """The cuts 0 to `top`, each of which a leaf survives up to its `last_cut`."""
        excludable = np.flatnonzero(last_cut < top)
        excludable = excludable[np.argsort(last_cut[excludable])]
        offsets = sum(map(len, self.excluded)) + np.searchsorted(
            last_cut[excludable], np.arange(top + 1)
        )
        self.excluded.append(excludable)
        for cut in range(top + 1):
            if cut % self.stride == 0:
                self.add_set(last_cut >= cut)
            else:
                self.cuts.append(
                    (len(self.masks) - 1, offsets[cut - cut % self.stride], offsets[cut])
                )


def split_layers(trees: Trees) -> Iterator[Ints]:
    """The nodes that split, by depth."""
    nodes = trees.roots
    while len(nodes := nodes[trees.feature[nodes] != LEAF]):
        yield nodes
        nodes = np.concatenate([trees.left[nodes], trees.right[nodes]])


def _lay_out(trees: Trees, layers: list[Ints]) -> tuple[Ints, Ints]:
    """Each tree's first bit, and each bit's leaf. A tree that fits in one word stays in one."""
    tree_of = np.full(len(trees.feature), -1)
    tree_of[trees.roots] = np.arange(len(trees.roots))
    for nodes in layers:
        tree_of[trees.left[nodes]] = tree_of[trees.right[nodes]] = tree_of[nodes]
    leaves = np.flatnonzero((trees.feature == LEAF) & (tree_of >= 0))
    leaves = leaves[np.lexsort((-trees.value[leaves], tree_of[leaves]))]
    sizes = np.bincount(tree_of[leaves])
    first_bits, end = np.empty_like(sizes), 0
    for tree, size in enumerate(sizes):
        first_bits[tree] = end + (-end % WORD if end % WORD + size > WORD else 0)
        end = first_bits[tree] + size
    # Spare bits repeat the leaf before them, which changes no tree's best.
    repeats = np.ones_like(leaves)
    repeats[np.cumsum(sizes) - 1] += np.diff(first_bits, append=end + -end % WORD) - sizes
    return first_bits, np.repeat(leaves, repeats)


def _levels_reaching(trees: Trees, layers: list[Ints], column: int, levels: int) -> Mask:
    """For each node, whether a blank, and then each level, of one feature can reach it."""
    reached = np.ones((len(trees.feature), 1 + levels), dtype=bool)
    for nodes in layers:
        other = (trees.feature[nodes] != column)[:, None]
        left = np.column_stack([trees.blank_goes_left[nodes], trees.left_levels[nodes, :levels]])
        reached[trees.left[nodes]] = reached[nodes] & (other | left)
        reached[trees.right[nodes]] = reached[nodes] & (other | ~left)
    return reached


def _cells_reaching(
    trees: Trees, layers: list[Ints], column: int, thresholds: Floats
) -> tuple[Ints, Ints]:
    """For each node, the first and last cell of one feature that can reach it."""
    top = len(thresholds)
    low, high = np.zeros_like(trees.left), np.full_like(trees.left, top)
    for nodes in layers:
        here, left, right = trees.feature[nodes] == column, trees.left[nodes], trees.right[nodes]
        last_left = np.searchsorted(thresholds, trees.threshold[nodes])
        low[left], high[right] = low[nodes], high[nodes]
        high[left] = np.minimum(high[nodes], np.where(here, last_left, top))
        low[right] = np.maximum(low[nodes], np.where(here, last_left + 1, 0))
    return low, np.where(low > high, -1, high)
