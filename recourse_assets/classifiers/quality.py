"""Which of a classifier's classes is the favourable one."""

from typing import Any

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.classifiers.files import predicted
from recourse_assets.classifiers.outputs import Output
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.separation import separation
from recourse_assets.datasets.spelling import YES_NO, folded, listed, matcher
from recourse_assets.errors import RecourseError

_CHECKED_ROWS = 300
CLEAR_STANDARD_ERRORS = 4


def favourable_class(model: Any, data: Dataset) -> int:
    """The column of `predict_proba` that is the favourable outcome.

    The key `favourable_class` decides, else a class that is named like `favourable`. Classes 0
    and 1 name nothing, as they may be the raw target or `data.y`: the table must bear them out.
    A score that is no probability has no classes, and gets 1, which nothing reads.
    """
    config = data.config
    if config.score != "probability":
        return 1
    classes = [str(label) for label in getattr(model, "classes_", (0, 1))]
    match = matcher(classes)
    settle = f"Set favourable_class in [datasets.{data.name}] to one of {listed(classes)}."
    anonymous = [folded(label) for label in classes] in (["0", "1"], ["false", "true"])
    if config.favourable_class is not None or not anonymous:
        wanted = config.favourable if config.favourable_class is None else config.favourable_class
        if (label := match(wanted)) is None:
            raise RecourseError(f"The classifier has no class {wanted!r}. {settle}")
        return classes.index(label)

    area, errors = separation(*_scores(model, data, _spread_rows(data), Output(1)))
    clear = abs(errors) > CLEAR_STANDARD_ERRORS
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


def _spread_rows(data: Dataset) -> Ints:
    """A few hundred rows of each outcome, from all over the table."""
    outcomes = (np.flatnonzero(data.y == y) for y in (0, 1))
    return np.concatenate([rows[:: 1 + len(rows) // _CHECKED_ROWS] for rows in outcomes])


def _scores(model: Any, data: Dataset, rows: Ints, output: Output) -> tuple[Floats, Floats]:
    """The scores of the favourable rows and of the others, without any that the model refuses."""
    if not len(rows):
        return np.empty(0), np.empty(0)
    X = data.X.iloc[rows]
    try:
        scores = predicted(model, X, data, output)
    except RecourseError:
        complete = X.notna().all(axis="columns").to_numpy()
        if complete.all() or not complete.any():
            raise
        return _scores(model, data, rows[complete], output)
    favourable, scored = data.y.to_numpy(dtype=bool)[rows], ~np.isnan(scores)
    return scores[favourable & scored], scores[~favourable & scored]
