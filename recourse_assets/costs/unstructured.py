"""What the cost paper's two models share: their inputs, and the scale of their outputs."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from recourse_assets.arrays import Floats
from recourse_assets.costs.judgements import EncodedLabels
from recourse_assets.costs.learned import Scale

FARTHEST = 1000.0  # deviations from the mean; single precision could overflow far beyond it


def stacked_inputs(
    starts: Floats, ends: Floats, features: Mapping[str, Scale]
) -> NDArray[np.float32]:
    """[x, x', x' - x], with numbers standardised, categories one-hot and blanks at the mean."""
    ends = np.where(np.isnan(starts) | np.isnan(ends), starts, ends)
    before, after = _one_hot(starts, features), _one_hot(ends, features)
    return np.hstack([before, after, after - before], dtype=np.float32)


def _one_hot(values: Floats, features: Mapping[str, Scale]) -> Floats:
    blocks = [
        column[:, None] == np.arange(len(scale.levels))
        if scale.kind == "category"
        else (column[:, None] - scale.mean) / scale.sd
        for column, scale in zip(values.T, features.values(), strict=True)
    ]
    return np.nan_to_num(np.hstack(blocks, dtype=float).clip(-FARTHEST, FARTHEST))


def calibration(scores: Floats, labels: EncodedLabels) -> Floats:
    """The shift that makes the labels' scores non-negative, and their median single change."""
    costs, changes = scores - scores.min(), labels.changed().sum(axis=1)
    simplest = costs[changes == changes[changes > 0].min()]
    return np.array([scores.min(), np.median(simplest) or costs.max() or 1.0])


def calibrated(scores: Floats, shift_and_unit: Floats) -> Floats:
    shift, unit = shift_and_unit
    return np.maximum(scores - shift, 0) / unit
