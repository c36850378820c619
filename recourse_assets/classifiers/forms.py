"""A classifier's structure, over the encoded features of `Dataset.X`.

Scalers, imputers, encoders and each library's rounding are already folded in, and a higher
margin always means a better chance of the favourable class.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask

LEAF = -1
REFUSED = -1e6
"""The share of the margin of a level that the classifier refuses, so that no plan goes there."""
_CELLS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Trees:
    """margin = base + the sum of one leaf a tree. All but `roots` have one entry a node."""

    base: float
    roots: Ints
    feature: Ints
    """The position in `Dataset.features`, or LEAF."""
    left: Ints
    right: Ints
    threshold: Floats
    """For numbers and yes/no features: left if and only if value <= threshold, in float64.

    Infinite where the split only tells blanks from values."""
    left_levels: Mask
    """For features with levels: shape (nodes, most levels), True where a level goes left."""
    blank_goes_left: Mask
    value: Floats
    """A leaf's share of the margin."""
    has_levels: Mask = field(kw_only=True)
    """One entry a feature."""


@dataclass(frozen=True, eq=False)
class Linear:
    """margin = base + the sum of one term a feature."""

    base: float
    slope: Floats
    """For numbers and yes/no features the term is slope * value. One entry a feature."""
    level_terms: Floats
    """For features with levels: shape (features, most levels)."""
    blank_terms: Floats
    has_levels: Mask = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class Scorer:
    score: Callable[[pd.DataFrame], Floats]
    """The favourable class's chance, by the user's own `predict_proba`, for a frame like X.

    NaN for a row that the classifier refuses: see `takes_blank` and `takes_level`."""
    takes_blank: Mask
    """For each feature, whether the classifier can score a person who has no value for it."""
    form: Trees | Linear | None
    """None where the structure can't be read, and `why_opaque` says why."""
    link: Literal["logit", "identity"] = "logit"
    """margin = link(score)."""
    why_opaque: str = ""
    score_encoded: Callable[[Floats], Floats] = field(kw_only=True)
    """`score` for an encoded matrix, which spares building a frame."""
    takes_level: Mask = field(kw_only=True)
    """Shape (features, most levels): False for a level that makes the classifier raise."""


def margins(form: Trees | Linear, encoded: Floats) -> Floats:
    """The margin of each row. An unseen level counts as a blank."""
    if isinstance(form, Linear):
        return form.base + linear_terms(form, encoded).sum(axis=1)
    encoded = unseen_as_blank(encoded, form.has_levels)
    result = np.empty(len(encoded))
    size = max(1, _CELLS_AT_ONCE // len(form.roots))
    for start in range(0, len(encoded), size):
        leaves = _leaves(form, encoded[start : start + size])
        result[start : start + size] = form.value[leaves].sum(axis=1)
    return form.base + result


def linear_terms(form: Linear, encoded: Floats) -> Floats:
    """Each feature's term of the margin, in the shape of `encoded`."""
    encoded = unseen_as_blank(encoded, form.has_levels)
    terms = encoded * form.slope
    for feature in np.flatnonzero(form.has_levels):
        levels = np.nan_to_num(encoded[:, feature]).astype(np.int64)
        terms[:, feature] = form.level_terms[feature, levels]
    return np.where(np.isnan(encoded), form.blank_terms, terms)


def unseen_as_blank(encoded: Floats, has_levels: Mask) -> Floats:
    return np.where(has_levels & (encoded < 0), np.nan, encoded) if has_levels.any() else encoded


def goes_left(trees: Trees, splits: Ints, values: Floats) -> Mask:
    """Where each of the nodes `splits` sends its own entry of `values`."""
    blank = np.isnan(values)
    left = np.where(blank, trees.blank_goes_left[splits], values <= trees.threshold[splits])
    named = trees.has_levels[trees.feature[splits]] & ~blank
    left[named] = trees.left_levels[splits[named], values[named].astype(np.int64)]
    return left


def _leaves(trees: Trees, encoded: Floats) -> Ints:
    """The leaf that each row reaches in each tree."""
    nodes = np.tile(trees.roots, len(encoded))
    moving = np.flatnonzero(trees.feature[nodes] != LEAF)
    while len(moving):
        at = nodes[moving]
        left = goes_left(trees, at, encoded[moving // len(trees.roots), trees.feature[at]])
        nodes[moving] = at = np.where(left, trees.left[at], trees.right[at])
        moving = moving[trees.feature[at] != LEAF]
    return nodes.reshape(len(encoded), len(trees.roots))
