"""A classifier's structure, over the encoded features of `Dataset.X`.

Scalers, imputers, encoders and each library's rounding are already folded in, and a higher
margin always means a better chance of the favourable class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask

LEAF = -1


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
    """For numbers and yes/no features: left if and only if value <= threshold, in float64."""
    left_levels: Mask
    """For features with levels: shape (nodes, most levels), True where a level goes left."""
    blank_goes_left: Mask
    value: Floats
    """A leaf's share of the margin."""


@dataclass(frozen=True, eq=False)
class Linear:
    """margin = base + the sum of one term a feature."""

    base: float
    slope: Floats
    """For numbers and yes/no features the term is slope * value. One entry a feature."""
    level_terms: Floats
    """For features with levels: shape (features, most levels)."""
    blank_terms: Floats


@dataclass(frozen=True, eq=False)
class Scorer:
    score: Callable[[pd.DataFrame], Floats]
    """The favourable class's chance, by the user's own `predict_proba`, for a frame like X."""
    takes_blank: Mask
    """For each feature, whether the classifier can score a person who has no value for it."""
    form: Trees | Linear | None
    """None where the structure can't be read, and `why_opaque` says why."""
    link: Literal["logit", "identity"] = "logit"
    """margin = link(score)."""
    why_opaque: str = ""
