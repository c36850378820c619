"""A classifier's structure, over the encoded features of `Dataset.with_derived`.

Scalers, imputers, encoders and each library's rounding are already folded in, and a higher
margin is never worse for the person. In every form, an unseen level counts as a blank.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.links import IDENTITY, Link
from recourse_assets.classifiers.structure import LEAF

REFUSED = -1e6
"""The share of the margin of a level or bin that the classifier refuses, so no plan goes there."""
FLOAT32_ERROR = 2.0**-24
_LEAST_ERROR = 2.0**-40  # leaves room for the search, which adds the leaves up in its own order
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

    def margins(self, encoded: Floats) -> Floats:
        encoded = unseen_as_blank(encoded, self.has_levels)
        result = np.empty(len(encoded))
        size = max(1, _CELLS_AT_ONCE // len(self.roots))
        for start in range(0, len(encoded), size):
            leaves = self._leaves(encoded[start : start + size])
            result[start : start + size] = self.value[leaves].sum(axis=1)
        return self.base + result

    def in_use(self) -> Mask:
        """For each feature, whether the margin may depend on it."""
        return np.isin(np.arange(len(self.has_levels)), self.feature)

    def split_points(self, feature: int) -> Floats:
        """The rising values of a number, just above which the margin may jump."""
        points = np.unique(self.threshold[self.feature == feature])
        return points[np.isfinite(points)]

    def rounding_error(self, rows: Floats, theirs: Floats, precision: float) -> float:
        """How far the library's margin may lie from this one, given `theirs` on some rows.

        It rounds each partial sum of leaves, with a relative error of up to `precision`.
        """
        largest = np.zeros(len(self.roots))
        nodes, tree = self.roots, np.arange(len(self.roots))
        while len(nodes):
            np.maximum.at(largest, tree, np.abs(self.value[nodes]) * (self.value[nodes] != REFUSED))
            splits = self.feature[nodes] != LEAF
            nodes = np.concatenate([self.left[nodes[splits]], self.right[nodes[splits]]])
            tree = np.tile(tree[splits], 2)
        additions = min(len(largest), 4 * np.sqrt(len(largest))) + 2
        error = max(precision, _LEAST_ERROR) * additions * (1 + abs(self.base) + largest.sum())
        seen = np.abs(theirs - self.margins(rows))
        return float(max(error, 2 * seen.max(initial=0)))

    def goes_left(self, splits: Ints, values: Floats) -> Mask:
        """Where each of the nodes `splits` sends its own entry of `values`."""
        blank = np.isnan(values)
        left = np.where(blank, self.blank_goes_left[splits], values <= self.threshold[splits])
        named = self.has_levels[self.feature[splits]] & ~blank
        left[named] = self.left_levels[splits[named], values[named].astype(np.int64)]
        return left

    def _leaves(self, encoded: Floats) -> Ints:
        """The leaf that each row reaches in each tree."""
        nodes = np.tile(self.roots, len(encoded))
        moving = np.flatnonzero(self.feature[nodes] != LEAF)
        while len(moving):
            splits = nodes[moving]
            left = self.goes_left(splits, encoded[moving // len(self.roots), self.feature[splits]])
            nodes[moving] = children = np.where(left, self.left[splits], self.right[splits])
            moving = moving[self.feature[children] != LEAF]
        return nodes.reshape(len(encoded), len(self.roots))


@dataclass(frozen=True, eq=False)
class Linear:
    """margin = base + the sum of one term a feature. Its methods are those of `Trees`.

    The term of a number or a yes/no feature is slope * value plus the term of the value's cell.
    """

    base: float
    slope: Floats
    """One entry a feature."""
    thresholds: tuple[Floats, ...]
    """For each feature, the rising values that part its cells. One of them is in the lower cell."""
    cell_terms: Floats
    """Shape (features, most cells). The cells of a feature with levels are its levels."""
    blank_terms: Floats
    has_levels: Mask = field(kw_only=True)

    def terms(self, encoded: Floats) -> Floats:
        """Each feature's term of the margin, in the shape of `encoded`."""
        encoded = unseen_as_blank(encoded, self.has_levels)
        terms = encoded * self.slope
        for feature in np.flatnonzero(self.cell_terms.any(axis=1)):
            values = encoded[:, feature]
            if self.has_levels[feature]:
                cells = np.nan_to_num(values).astype(np.int64)
            else:
                cells = np.searchsorted(self.thresholds[feature], values)
            terms[:, feature] += self.cell_terms[feature, cells]
        return np.where(np.isnan(encoded), self.blank_terms, terms)

    def margins(self, encoded: Floats) -> Floats:
        return self.base + self.terms(encoded).sum(axis=1)

    def in_use(self) -> Mask:
        return (self.slope != 0) | (self.blank_terms != 0) | self.cell_terms.any(axis=1)

    def split_points(self, feature: int) -> Floats:
        return self.thresholds[feature]

    def rounding_error(self, rows: Floats, theirs: Floats, precision: float) -> float:
        """A linear model may mix precisions, so this goes by the sample."""
        seen, size = np.abs(theirs - self.margins(rows)), np.abs(self.terms(rows)).sum(axis=1)
        return float(8 * seen.max(initial=0) + 1e-13 * (1 + abs(self.base) + size.max(initial=0)))


@dataclass(frozen=True, eq=False)
class Folds:
    """margin = the mean of each member's link of its own margin. All are of one kind."""

    members: tuple[tuple[Trees | Linear, Link], ...]

    def margins(self, encoded: Floats) -> Floats:
        return np.mean([link(form.margins(encoded)) for form, link in self.members], axis=0)

    def in_use(self) -> Mask:
        return np.logical_or.reduce([form.in_use() for form, _ in self.members])

    def split_points(self, feature: int) -> Floats:
        return np.unique(np.concatenate([form.split_points(feature) for form, _ in self.members]))


Form = Trees | Linear | Folds


@dataclass(frozen=True, eq=False, kw_only=True)
class Scorer:
    """A model whose scores are oriented: higher is better, and the user's is `sign * score`."""

    score: Callable[[pd.DataFrame], Floats]
    """By the user's own model, for a frame like X.

    NaN for a row that the classifier refuses: see `takes_blank` and `takes_level`."""
    score_encoded: Callable[[Floats], Floats]
    """`score` for what `Dataset.derive` gives, which spares building a frame."""
    sign: int = 1
    """-1 where approval is below the cutoff."""
    favourable: int | None = None
    """The column of `predict_proba` that approves, if the score is a probability."""
    threshold: float | None = None
    """If the model has a threshold of its own, it approves exactly the scores above this."""
    takes_blank: Mask
    """For each feature, whether the classifier can score a person who has no value for it."""
    takes_level: Mask
    """Shape (features, most levels): False for a level that makes the classifier raise."""
    form: Form | None
    """None where the structure can't be read, and `why_opaque` says why."""
    why_opaque: str = ""
    link: Link = IDENTITY
    """score = link(margin)."""
    margin_error: float = 0.0
    """How far the library's margin may lie from the form's; in `Folds`, from any member's."""
    score_error: float = 0.0
    """How far the library's score may lie from the link of its own margin."""

    def in_no_bin(self, encoded: Floats) -> Mask:
        """The numbers that a table of points leaves out, which make their row unscorable."""
        if not isinstance(self.form, Linear) or not (self.form.cell_terms == REFUSED).any():
            return np.zeros(encoded.shape, dtype=bool)
        return (self.form.terms(encoded) == REFUSED) & ~self.form.has_levels & ~np.isnan(encoded)


def has_trees(form: Form | None) -> bool:
    return isinstance(form.members[0][0] if isinstance(form, Folds) else form, Trees)


def unseen_as_blank(encoded: Floats, has_levels: Mask) -> Floats:
    return np.where(has_levels & (encoded < 0), np.nan, encoded) if has_levels.any() else encoded
