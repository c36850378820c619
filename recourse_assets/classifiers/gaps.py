"""Rewrites splits at which some numbers go the way of blanks as plain thresholds.

XGBoost does this to the zeros of a sparse matrix and to its `missing` value, and LightGBM to
zeros under `zero_as_missing`.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.forms import Trees
from recourse_assets.classifiers.structure import LEAF, Unreadable

MOST_NODES = 500_000
_PER_NODE = ("feature", "left", "right", "threshold", "left_levels", "blank_goes_left", "value")

Reach = dict[int, tuple[float, float, bool]]
"""For each number tested so far: the values (low, high] that get here, and whether blanks do."""


def add_nodes(trees: Trees, **entries: Any) -> Trees:
    """Appends nodes. The fields that are not given are zero."""
    grown: dict[str, Any] = {}
    for name in _PER_NODE:
        old = getattr(trees, name)
        new = entries.get(name, np.zeros((len(entries["feature"]), *old.shape[1:])))
        grown[name] = np.concatenate([old, np.asarray(new, dtype=old.dtype)])
    return replace(trees, **grown)


def route_gaps(trees: Trees, splits: Ints, after: Floats, until: Floats, go_left: Mask) -> Trees:
    """At each node of `splits`, the values in (after, until] ignore the threshold and `go_left`."""
    first = len(trees.feature) + np.arange(len(splits))
    second = first + len(splits)
    entrance = np.append(np.arange(len(trees.feature)), LEAF)
    entrance[splits] = first
    trees = replace(
        trees, roots=entrance[trees.roots], left=entrance[trees.left], right=entrance[trees.right]
    )
    # Two tests before each such node single the gap out. They share children until unfolded.
    shared = add_nodes(
        trees,
        feature=np.tile(trees.feature[splits], 2),
        threshold=np.concatenate([after, until]),
        left=np.concatenate([splits, np.where(go_left, trees.left[splits], trees.right[splits])]),
        right=np.concatenate([second, splits]),
        blank_goes_left=np.zeros(2 * len(splits)),
    )
    return _unfolded(shared)


def _unfolded(trees: Trees) -> Trees:
    """Gives each parent its own copy of a shared child, less the branches that it can't reach."""
    feature, threshold = trees.feature.tolist(), trees.threshold.tolist()
    children = list(zip(trees.left.tolist(), trees.right.tolist(), strict=True))
    originals: list[int] = []
    links: list[list[int]] = []

    def branches(node: int, reach: Reach) -> list[tuple[int, Reach]]:
        tested, (left, right) = feature[node], children[node]
        if tested == LEAF:
            return []
        if trees.has_levels[tested]:
            return [(left, reach), (right, reach)]
        low, high, blank = reach.get(tested, (-np.inf, np.inf, True))
        blank_left = bool(trees.blank_goes_left[node])
        sides = {
            left: (low, min(high, threshold[node]), blank and blank_left),
            right: (max(low, threshold[node]), high, blank and not blank_left),
        }
        return [
            (child, reach | {tested: side})
            for child, side in sides.items()
            if side[0] < side[1] or side[2]
        ]

    def copy(node: int, reach: Reach) -> int:
        while len(onward := branches(node, reach)) == 1:
            node, reach = onward[0]
        position = len(originals)
        if position > MOST_NODES:
            raise Unreadable(
                "the trees are too large to read with numbers that count as blanks; "
                "give XGBoost dense input (sparse_threshold=0), and leave blanks as NaN"
            )
        originals.append(node)
        links.append([LEAF, LEAF])
        links[position] = [copy(*branch) for branch in onward] or links[position]
        return position

    roots = np.array([copy(root, {}) for root in trees.roots.tolist()])
    copied = {name: getattr(trees, name)[originals] for name in _PER_NODE}
    copied["left"], copied["right"] = np.array(links).T.copy()
    return replace(trees, roots=roots, **copied)
