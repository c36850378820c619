"""Rewrites splits that are no plain thresholds or sets of levels as several that are.

The new splits share their children, until the trees are `unfolded`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.forms import Trees
from recourse_assets.classifiers.structure import LEAF, Unreadable

MOST_NODES = 500_000
_MOST_SHARED_NODES = 4 * MOST_NODES
_PER_NODE = ("feature", "left", "right", "threshold", "left_levels", "blank_goes_left", "value")

Reach = dict[int, tuple[float, float, int]]
"""For each feature tested so far, what gets here: the numbers (low, high], and a set of bits.

The lowest bit stands for a blank, and the others for the levels."""


def add_nodes(trees: Trees, **entries: Any) -> Trees:
    """Appends nodes. The fields that are not given are zero."""
    grown: dict[str, Any] = {}
    for name in _PER_NODE:
        old = getattr(trees, name)
        new = entries.get(name, np.zeros((len(entries["feature"]), *old.shape[1:])))
        grown[name] = np.concatenate([old, np.asarray(new, dtype=old.dtype)])
    return replace(trees, **grown)


def route_gaps(trees: Trees, splits: Ints, after: Floats, until: Floats, go_left: Mask) -> Trees:
    """At each node of `splits`, the values in (after, until] ignore the threshold and `go_left`.

    XGBoost sends the zeros of a sparse matrix and its `missing` value the way of blanks, and
    LightGBM zeros under `zero_as_missing`.
    """
    first = len(trees.feature) + np.arange(len(splits))
    second = first + len(splits)
    entrance = np.append(np.arange(len(trees.feature)), LEAF)
    entrance[splits] = first
    trees = replace(
        trees, roots=entrance[trees.roots], left=entrance[trees.left], right=entrance[trees.right]
    )
    # Two tests before each such node single the gap out.
    return add_nodes(
        trees,
        feature=np.tile(trees.feature[splits], 2),
        threshold=np.concatenate([after, until]),
        left=np.concatenate([splits, np.where(go_left, trees.left[splits], trees.right[splits])]),
        right=np.concatenate([second, splits]),
        blank_goes_left=np.zeros(2 * len(splits)),
    )


def graft(trees: Trees, splits: Sequence[Ints], tests: Trees, to_shrink: str) -> Trees:
    """Puts each tree of `tests` in the place of its `splits`. A leaf of 1 stands for left.

    `tests` is as `as_trees` makes it.
    """
    fields = {name: getattr(trees, name).copy() for name in _PER_NODE}
    added: list[dict[str, Any]] = []
    count, ends = len(trees.feature), [*tests.roots[1:], len(tests.feature)]
    for places, root, end in zip(splits, tests.roots, ends, strict=True):
        inner = root + np.flatnonzero(tests.feature[root:end] != LEAF)
        # For each of the places, the node that each of the test's own becomes.
        goes_left = tests.value[root:end] == 1
        becomes = np.where(goes_left, trees.left[places, None], trees.right[places, None])
        if not len(inner):
            fields["threshold"][places] = np.inf if goes_left[0] else -np.inf
            fields["left_levels"][places] = fields["blank_goes_left"][places] = goes_left[0]
            continue
        fresh = count + np.arange(len(places) * (len(inner) - 1)).reshape(len(places), -1)
        becomes[:, inner - root] = np.column_stack([places, fresh])
        count += fresh.size
        if count > _MOST_SHARED_NODES:
            raise _too_large(to_shrink)
        copies = {
            name: getattr(tests, name)[np.tile(inner, (len(places), 1))] for name in _PER_NODE
        }
        for side in ("left", "right"):
            copies[side] = np.take_along_axis(becomes, copies[side] - root, axis=1)
        for name, values in copies.items():
            fields[name][places] = values[:, 0]
        added.append({name: np.concatenate(values[:, 1:]) for name, values in copies.items()})
    whole: dict[str, Any] = {
        name: np.concatenate([fields[name], *(part[name] for part in added)]) for name in _PER_NODE
    }
    return replace(trees, **whole)


def _too_large(to_shrink: str) -> Unreadable:
    return Unreadable(f"its trees need over {MOST_NODES:,} nodes as plain splits; {to_shrink}")


def unfolded(trees: Trees, to_shrink: str) -> Trees:
    """Gives each parent its own copy of a shared child, less the branches that it can't reach."""
    feature, threshold = trees.feature.tolist(), trees.threshold.tolist()
    children = list(zip(trees.left.tolist(), trees.right.tolist(), strict=True))
    bits = np.column_stack([trees.blank_goes_left, trees.left_levels])
    left_bits = [int.from_bytes(row, "little") for row in np.packbits(bits, 1, bitorder="little")]
    # A number has no levels, and a feature with levels no numbers.
    anything = [
        (0.0, 0.0, (1 << bits.shape[1]) - 1) if named else (-np.inf, np.inf, 1)
        for named in trees.has_levels
    ]
    originals: list[int] = []
    links: list[list[int]] = []

    def branches(node: int, reach: Reach) -> list[tuple[int, Reach]]:
        tested, (left, right) = feature[node], children[node]
        if tested == LEAF:
            return []
        low, high, members = reach.get(tested, anything[tested])
        sides = (
            (left, (low, min(high, threshold[node]), members & left_bits[node])),
            (right, (max(low, threshold[node]), high, members & ~left_bits[node])),
        )
        return [
            (child, reach | {tested: side}) for child, side in sides if side[0] < side[1] or side[2]
        ]

    def copy(node: int, reach: Reach) -> int:
        while len(onward := branches(node, reach)) == 1:
            node, reach = onward[0]
        position = len(originals)
        if position > MOST_NODES:
            raise _too_large(to_shrink)
        originals.append(node)
        links.append([LEAF, LEAF])
        links[position] = [copy(*branch) for branch in onward] or links[position]
        return position

    roots = np.array([copy(root, {}) for root in trees.roots.tolist()])
    copied = {name: getattr(trees, name)[originals] for name in _PER_NODE}
    copied["left"], copied["right"] = np.array(links).T.copy()
    return replace(trees, roots=roots, **copied)
