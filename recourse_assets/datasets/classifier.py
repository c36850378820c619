"""The classifier whose rejections get plans: train one, load the user's, store it, judge it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recourse_assets.arrays import Floats
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.saved_models import classifier_from_bytes as classifier_from_bytes
from recourse_assets.datasets.saved_models import classifier_to_bytes as classifier_to_bytes
from recourse_assets.datasets.saved_models import load_classifier as load_classifier
from recourse_assets.datasets.saved_models import model_input
from recourse_assets.datasets.spelling import YES_NO, folded, listed, matcher
from recourse_assets.errors import RecourseError

_CHECKED_ROWS_PER_OUTCOME = 250
_CLEAR_STANDARD_ERRORS = 4


def train_classifier(
    data: Dataset, rows: ArrayLike | None = None, kind: str | None = None, seed: int | None = None
) -> Any:
    """A scikit-learn Pipeline fitted to `data.y` at the positions `rows` (default: not held out).

    Moving an `up` feature up, or a `down` feature down, never lowers its score.
    """
    from recourse_assets.datasets.training import TRAINERS

    kind = kind or str(data.config.classifier)
    if kind not in TRAINERS:
        raise RecourseError(f"Can't train a {kind!r} classifier. Use {' or '.join(TRAINERS)}.")
    positions = np.flatnonzero(~data.holdout) if rows is None else np.asarray(rows)
    X, y = data.X.iloc[positions], data.y.iloc[positions]
    if y.nunique() < 2:
        raise RecourseError(
            f"{data.config.path}: the {len(y):,} training rows don't hold both outcomes, so no "
            "classifier can be trained. Add rows, lower `holdout`, or name a saved `classifier`."
        )
    return TRAINERS[kind](X, y, data.features, data.config.seed if seed is None else seed)


def favourable_class(model: Any, data: Dataset) -> int:
    """The column of `predict_proba` that is the favourable outcome.

    The key `favourable_class` decides, else a class that is named like `favourable`. Classes 0
    and 1 name nothing, as they may be the raw target or `data.y`: the table must bear them out.
    """
    config = data.config
    classes = [str(label) for label in getattr(model, "classes_", (0, 1))]
    match = matcher(classes)
    settle = f"Set favourable_class in [datasets.{data.name}] to one of {listed(classes)}."
    anonymous = [folded(label) for label in classes] in (["0", "1"], ["false", "true"])
    if config.favourable_class is not None or not anonymous:
        wanted = config.favourable if config.favourable_class is None else config.favourable_class
        if (label := match(wanted)) is None:
            raise RecourseError(f"The classifier has no class {wanted!r}. {settle}")
        return classes.index(label)

    area, clear = _evidence_for_class_one(model, data)
    zero_is_favourable = YES_NO.get(folded(config.favourable)) == 0
    if clear and area < 0.5:
        if zero_is_favourable:
            return 0
        raise RecourseError(
            f"The classifier's class 1 scores the outcome {config.favourable!r} lower than the "
            f"rest (AUC {area:.2f}), so class 0 seems to be the favourable one. {settle}"
        )
    if not clear and zero_is_favourable and not isinstance(config.classifier, str):
        raise RecourseError(
            f"{config.classifier}: the table doesn't show whether class 0 or class 1 stands for "
            f"{config.target} = {config.favourable!r} (AUC {area:.2f}). {settle}"
        )
    return 1


def holdout_quality(model: Any, data: Dataset, favourable: int) -> dict[str, Any]:
    """`accuracy` at the cutoff, `auc` and `rows`. A figure is None where rows are too few."""
    y = data.y[data.holdout].to_numpy(dtype=bool)
    if not len(y):
        return {"accuracy": None, "auc": None, "rows": 0}
    scores = model.predict_proba(model_input(model, data.X[data.holdout]))[:, favourable]
    return {
        "accuracy": float(np.mean((scores.astype(float) > data.config.cutoff) == y)),
        "auc": auc(scores[y], scores[~y]) if 0 < y.sum() < len(y) else None,
        "rows": len(y),
    }


def auc(favourable: Floats, others: Floats) -> float:
    """The chance that a favourable row outscores another; a tie counts half."""
    others = np.sort(others)
    below = np.searchsorted(others, favourable, "left") + np.searchsorted(
        others, favourable, "right"
    )
    return float(below.mean() / (2 * len(others)))


def _evidence_for_class_one(model: Any, data: Dataset) -> tuple[float, bool]:
    """Class 1's AUC on rows spread over the table, and whether chance can't explain it."""
    good, bad = (
        rows[:: -(-len(rows) // _CHECKED_ROWS_PER_OUTCOME)]
        for rows in (np.flatnonzero(data.y == 1), np.flatnonzero(data.y == 0))
    )
    scores = model.predict_proba(model_input(model, data.X.iloc[np.r_[good, bad]]))[:, 1]
    area = auc(scores[: len(good)], scores[len(good) :])
    standard_error = np.sqrt((len(scores) + 1) / (12 * len(good) * len(bad)))
    return area, abs(area - 0.5) > _CLEAR_STANDARD_ERRORS * standard_error
