"""LightGBM's text model. It compares in float64, and a value on a split point goes left."""

from typing import Any

import numpy as np

from recourse_assets.classifiers.forms import LEAF
from recourse_assets.classifiers.structure import Ensemble, Nodes, Unreadable, set_bits

_ZERO = float(np.float32(1e-35))  # LightGBM takes anything this small for zero
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NOTHING_MISSING, _ZERO_MISSING = 0, 1


def read_lightgbm(model: Any) -> Ensemble:
    # Like `predict`, this stops at the best iteration.
    text = model.booster_.model_to_string().partition("\nend of trees")[0]
    header, *trees = (_entries(block) for block in text.split("\nTree="))
    objective, *options = header.get("objective", "custom").split()
    if objective not in ("binary", "cross_entropy"):
        raise Unreadable(f"LightGBM's objective is {objective}, and only binary is read")
    scale = float(dict(option.split(":") for option in options).get("sigmoid", 1))
    if "average_output" in header:
        scale /= len(trees)
    return Ensemble(0.0, [_nodes(tree, scale) for tree in trees], gap=(-_ZERO, _ZERO))


def _entries(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _nodes(tree: dict[str, str], scale: float) -> Nodes:
    if tree.get("is_linear") == "1":
        raise Unreadable("LightGBM's linear_tree has a slope in each leaf")

    def numbers(key: str, dtype: type = np.int64) -> Any:
        return np.array(tree.get(key, "").split(), dtype=dtype)

    leaves, points = numbers("leaf_value", float), numbers("threshold", float)
    decision = numbers("decision_type")
    categorical, missing = decision & _CATEGORICAL > 0, decision >> 2
    # A split that saw no blanks takes one for zero; a split on categories sends it right.
    blank_left = np.where(missing == _NOTHING_MISSING, points >= 0, decision & _DEFAULT_LEFT > 0)
    bounds, words = numbers("cat_boundaries"), numbers("cat_threshold")

    def then_leaves(splits: Any, filler: Any) -> Any:
        return np.concatenate([splits, np.full(len(leaves), filler)])

    def children(key: str) -> Any:
        child = numbers(key)
        return then_leaves(np.where(child < 0, len(points) + ~child, child), LEAF)

    return Nodes(
        column=then_leaves(numbers("split_feature"), LEAF),
        left=children("left_child"),
        right=children("right_child"),
        threshold=then_leaves(np.where(points == -_ZERO, np.nextafter(-_ZERO, -1), points), 0.0),
        blank_goes_left=then_leaves(blank_left & ~categorical, False),
        value=np.concatenate([np.zeros(len(points)), leaves * scale]),
        heeds_gap=then_leaves((missing == _ZERO_MISSING) & ~categorical, False),
        codes={
            int(node): set_bits(words[bounds[int(points[node])] : bounds[int(points[node]) + 1]])
            for node in np.flatnonzero(categorical)
        },
    )
