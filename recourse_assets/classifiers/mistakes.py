"""Mistakes in handing over a classifier, which would give confident plans for the wrong thing."""

from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.calibration import members
from recourse_assets.classifiers.forms import Folds, Form, Linear, Trees
from recourse_assets.classifiers.inputs import Input
from recourse_assets.classifiers.quality import CLEAR_STANDARD_ERRORS, favourable_class
from recourse_assets.classifiers.readers import reader_of
from recourse_assets.classifiers.readers.functions import ClassifyingFunction
from recourse_assets.classifiers.structure import just_below
from recourse_assets.classifiers.wiring import Wiring
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.separation import separation
from recourse_assets.datasets.spelling import YES_NO, folded, level_key, listed
from recourse_assets.errors import RecourseError

_ROWS = 300
_CERTAIN = 1e-4
_FEWEST_SPLITS = 3

Score = Callable[[pd.DataFrame], Floats]


def check_column(classifier: Any, favourable: int | None) -> None:
    classes = [str(label) for label in getattr(classifier, "classes_", (0, 1))]
    is_column = isinstance(favourable, Integral) and not isinstance(favourable, bool)
    if favourable is not None and not (is_column and favourable in range(len(classes))):
        choices = ", ".join(f"{column} for {label!r}" for column, label in enumerate(classes))
        raise RecourseError(
            f"favourable is {favourable!r}, but it is a column of predict_proba; use {choices}."
        )


def find_column(model: Any, data: Dataset) -> int:
    """`favourable_class`, which takes class 1 when in doubt, unless the table leans against it."""
    column, config = favourable_class(model, data), data.config
    zero_is_favourable = YES_NO.get(folded(config.favourable)) == 0
    inferred = config.score == "probability" and config.favourable_class is None
    if inferred and column == 1 and zero_is_favourable:
        area, _ = _separation(lambda people: model.predict_proba(people)[:, 1], data)
        if area < 0.5:
            raise RecourseError(
                f"The table doesn't show which class means approval (AUC {area:.2f} for class 1). "
                f"Pass favourable=0 if the classifier was fitted on {config.target} itself, or "
                "favourable=1 if on `data.y`."
            )
    return column


def doubts(
    classifier: Any, form: Form | None, wiring: Wiring, score: Score, data: Dataset
) -> tuple[str, ...]:
    """Every warning about a model that has been read. `score` is oriented, and takes a frame."""
    scores = data.config.sign * _scored(score, data.reference.rows)
    estimator = members(classifier)[0].estimator
    found = (
        _misfit(form, scores, data),
        _classes_for_chances(classifier, scores, data),
        _backwards(score, data),
        *_undeclared_codes(form, data),
        _assumed_columns(wiring, data),
        _assumed_order(wiring, data),
        _blanked_codes(form, wiring, data),
        *reader_of(estimator).doubts(estimator, form if estimator is classifier else None, data),
    )
    return tuple(filter(None, found))


def _scored(score: Score, people: pd.DataFrame) -> Floats:
    """The scores of the first people, without any that the model refuses."""
    scores = score(people.head(_ROWS))
    return scores[~np.isnan(scores)]


def _separation(score: Score, data: Dataset) -> tuple[float, float]:
    good, bad = (_scored(score, data.X[data.y.to_numpy() == outcome]) for outcome in (1, 0))
    return separation(good, bad)


def _misfit(form: Form | None, scores: Floats, data: Dataset) -> str:
    """A warning if the classifier seems to expect other units, or its columns in another order."""
    signs = _splits_out_of_range(form, data) if form else []
    are_chances = data.config.score == "probability" and len(scores)
    if are_chances and (scores.max() < _CERTAIN or scores.min() > 1 - _CERTAIN):
        signs.append(f"it scores each of {len(scores)} rows of the table about {scores[0]:.0f}")
    if not signs:
        return ""
    return (
        f"The classifier seems to have been fitted on other values than the dataset's: {signs[0]}. "
        "If so, its plans are wrong. Put any scaling in a Pipeline with it, and fit it on a "
        "DataFrame so that its columns have names."
    )


def _classes_for_chances(classifier: Any, scores: Floats, data: Dataset) -> str:
    """A classifier's `predict`, which is also what MLflow serves, has a threshold of its own."""
    gives_classes = isinstance(classifier, ClassifyingFunction) and set(scores) == {0, 1}
    if not gives_classes or data.config.cutoff == 0.5:
        return ""
    return (
        f"The classifier, {classifier.what}, gives only 0 and 1, so the cutoff has no effect. If "
        "those are predicted classes, give the model itself, or its MLflow folder."
    )


def _backwards(score: Score, data: Dataset) -> str:
    if data.config.score == "probability":
        return ""
    area, errors = _separation(score, data)
    if not errors < -CLEAR_STANDARD_ERRORS:
        return ""
    other = "above" if data.config.approve == "below" else "below"
    return (
        f"By the scores, the outcome {data.config.favourable!r} looks worse than the rest "
        f'(AUC {area:.2f}), so plans may lead the wrong way. If so, set approve = "{other}".'
    )


def _undeclared_codes(form: Form | None, data: Dataset) -> Iterator[str]:
    for position, (name, feature) in enumerate(data.features.items()):
        if isinstance(form, Linear) and feature.is_number:
            codes = np.setdiff1d(_singled_out(form.split_points(position)), feature.special)
            codes = codes[(codes < 0) & (codes >= data.reference.columns[name].low)]
            if len(codes):
                yield (
                    f"The classifier has a bin for {name!r} = {codes[0]:g} alone. If that is a "
                    "code, list it in the feature's `special`, or a plan may ask for it."
                )


def _singled_out(points: Floats) -> Floats:
    """The values that have a cell to themselves."""
    return points[1:][just_below(points[1:]) == points[:-1]]


def _assumed_columns(wiring: Wiring, data: Dataset) -> str:
    """A model inside a function may have refused a frame for the order of its columns."""
    fell_back = wiring.container_is_open and not wiring.as_frame
    if not fell_back or data.config.inputs or len(wiring.inputs) == 1:
        return ""
    return (
        "The classifier fails on a DataFrame, so it is given an array of "
        f"{listed((column.name for column in wiring.inputs), 12)}. Its plans are wrong if it takes "
        "them in another order. List them, in its order, as `inputs`."
    )


def _assumed_order(wiring: Wiring, data: Dataset) -> str:
    """A warning if levels are coded by an order that the user never stated."""
    coded = [
        column
        for column in wiring.inputs
        if column.is_coded_by_position and not data.config.features[column.name].levels
    ]
    if not coded:
        return ""
    codes = ", ".join(
        f"{level!r} as {place}" for place, level in enumerate(coded[0].feature.levels[:4])
    )
    return (
        f"The classifier was fitted on an array, which doesn't record how the levels of "
        f"{listed(column.name for column in coded)} were coded. It is given {codes}, and its plans "
        "are wrong if that differs. Set each one's `levels`, in the order of its codes."
    )


def _blanked_codes(form: Form | None, wiring: Wiring, data: Dataset) -> str:
    """A warning if `missing` hides a code that the classifier knows, and tells from a blank."""
    for column in wiring.inputs:
        name = list(data.features)[column.position]
        for code in data.config.missing_codes(name) if name in data.config.features else ():
            key = level_key(code)
            if key in map(level_key, column.known) or _splits_off(key, column, form, data):
                keep = f", and list it in features.{name}.special" * column.feature.is_number
                return (
                    f"The classifier seems to have been fitted with {code!r} in {name!r}, which "
                    f"`missing` turns into a blank. If so, those people's scores are wrong. Take "
                    f"it out of `missing`{keep}."
                )
    return ""


def _splits_off(code: float | str, column: Input, form: Form | None, data: Dataset) -> bool:
    """Whether a split parts the code from all the table's values, and from a blank too."""
    if isinstance(form, Folds):
        return any(_splits_off(code, column, member, data) for member, _ in form.members)
    if isinstance(code, str) or not isinstance(form, Trees) or not column.feature.is_number:
        return False
    seen = list(data.reference.columns.values())[column.position]
    splits = np.flatnonzero(form.feature == column.position)
    coded, *others = (
        form.goes_left(splits, np.full(len(splits), value))
        for value in (code, seen.low, seen.high, np.nan)
    )
    return bool(np.all(coded != others, axis=0).any())


def _splits_out_of_range(form: Form, data: Dataset) -> list[str]:
    signs = []
    for position, (name, feature) in enumerate(data.features.items()):
        column, points = data.reference.columns[name], form.split_points(position)
        codes = _singled_out(points)  # They may lie anywhere.
        points = np.setdiff1d(points, [codes, just_below(codes)])
        inside = (column.low <= points) & (points <= column.high)
        if not feature.has_levels and len(points) >= _FEWEST_SPLITS and inside.mean() < 0.25:
            signs.append(
                f"it splits {name!r} between {points[0]:.3g} and {points[-1]:.3g}, while the "
                f"table holds {column.low:g} to {column.high:g}"
            )
    return signs
