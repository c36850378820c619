"""Labelled pairs as arrays, and the Bradley-Terry loss that every model is trained on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.util import hash_array, hash_pandas_object
from scipy.special import expit

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.comparisons.pairs import labelled, side, targets
from recourse_assets.costs.inputs import check_frames, encode_change, moved
from recourse_assets.datasets.encoding import Typed
from recourse_assets.errors import RecourseError

FOLDS = 5
VALIDATION_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class EncodedLabels:
    """n pairs. `starts` and `ends` have 2n encoded rows: every side A, then every side B."""

    starts: Floats
    ends: Floats
    targets: Floats

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, pairs: Ints | Mask) -> "EncodedLabels":
        rows = np.arange(len(self.starts)).reshape(2, -1)[:, pairs].ravel()
        return EncodedLabels(self.starts[rows], self.ends[rows], self.targets[pairs])

    def changed(self) -> Mask:
        """Which features each recourse moves."""
        return moved(self.starts, self.ends)

    def draws(self) -> Floats:
        """Uniform in [0, 1), from what a pair compares.

        So a pair keeps its number as labels are added, and shares it with its mirror image
        and with other raters' answers, which must all fall on the same side of a split.
        """
        recourses = pd.DataFrame(np.hstack([self.starts, self.ends]))
        a, b = np.split(hash_pandas_object(recourses, index=False).to_numpy(), 2)
        return hash_array(a + b) / 2.0**64

    def test_share(self) -> Mask:
        """The fixed fifth of all possible pairs that agreement is measured on."""
        return self.draws() < 1 / FOLDS

    def validation_split(self, rng: np.random.Generator) -> tuple["EncodedLabels", "EncodedLabels"]:
        """Pairs to train on, and pairs that say when to stop."""
        order = rng.permutation(len(self))
        cut = max(1, round(VALIDATION_SHARE * len(self)))
        return self.take(order[cut:] if len(self) > 1 else order), self.take(order[:cut])


def encode_labels(pairs: pd.DataFrame, columns: Mapping[str, Typed]) -> EncodedLabels:
    """The labelled rows of a table of pairs."""
    check_frames(pairs=pairs)
    if "harder" not in pairs:
        raise RecourseError("The pairs have no column 'harder'. Fill one in with a, b or tie.")
    pairs = labelled(pairs)
    chances = targets(pairs)
    if np.isnan(chances).any():
        wrong = pairs["harder"][np.isnan(chances)]
        raise RecourseError(
            f"Row {wrong.index[0]} of the pairs has harder = {wrong.iloc[0]!r}. Use a, b or tie."
        )
    a, b = (encode_change(side(pairs, f"{s}_from"), side(pairs, f"{s}_to"), columns) for s in "ab")
    return EncodedLabels(np.vstack([a[0], b[0]]), np.vstack([a[1], b[1]]), chances)


def bradley_terry(logits: Floats, chances: Floats) -> tuple[Floats, Floats]:
    """Each pair's cross-entropy and its derivative, where P(A is harder) = sigmoid(logit)."""
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))  # `logaddexp` is slow.
    return softplus - chances * logits, expit(logits) - chances


def a_minus_b(values: Floats) -> Floats:
    """From one value a recourse, in the order of `EncodedLabels`, to one difference a pair."""
    half = len(values) // 2
    return values[:half] - values[half:]
