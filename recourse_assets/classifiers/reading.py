"""From any fitted classifier to a `Scorer`."""

import hashlib
import pickle
import threading
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.calibration import members
from recourse_assets.classifiers.exact import ExactReading, read_exactly
from recourse_assets.classifiers.files import load_classifier
from recourse_assets.classifiers.forms import Scorer
from recourse_assets.classifiers.mistakes import check_column, doubts, find_column
from recourse_assets.classifiers.outputs import Output, require_output
from recourse_assets.classifiers.readers import UNKNOWN, adapted, reader_of
from recourse_assets.classifiers.scoring import (
    Domain,
    Predict,
    complete_rows,
    find_domain,
    predictor,
    score_within,
)
from recourse_assets.classifiers.shortcuts import predictor_with_shortcut, shortcut_agrees
from recourse_assets.classifiers.spellings import respelled
from recourse_assets.classifiers.thresholds import own_threshold, siding_with
from recourse_assets.classifiers.wiring import Wiring, single_precision, wire
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.errors import RecourseError

_KEPT_READINGS = 8
_SETTINGS = {
    *("classifier", "inputs", "derived", "missing", "xgboost"),
    *("favourable", "favourable_class", "score", "approve"),
}


@dataclass(frozen=True, eq=False)
class _Reading:
    """All that is learned about a model. It holds no reference to the model, which may change."""

    wiring: Wiring
    domain: Domain
    output: Output
    exact: ExactReading
    doubts: tuple[str, ...]
    has_shortcut: bool


_readings: dict[bytes, _Reading] = {}
_lock = threading.Lock()


def read_model(
    classifier: Any, data: Dataset, favourable: int | None = None, like: pd.DataFrame | None = None
) -> Scorer:
    """`favourable` is a column of `predict_proba`, by default that of the dataset's outcome.

    A model whose structure is unknown, or disagrees with its own scores, gets no form.
    It is given numbers in the precision that the frame `like` holds them in.
    The scorer's features are those of `data.with_derived`.
    """
    data = data.with_derived
    is_saved = isinstance(classifier, str | Path)
    classifier = load_classifier(classifier, data) if is_saved else adapted(classifier, data)
    require_output(classifier, data.config)
    check_column(classifier, favourable)
    singles = () if like is None else single_precision(like, data.features)
    reading = _remembered(classifier, data, favourable, singles)
    for doubt in reading.doubts:
        warnings.warn(doubt, stacklevel=3)
    make_predictor = predictor_with_shortcut if reading.has_shortcut else predictor
    predict = make_predictor(classifier, reading.wiring, reading.output)
    threshold = own_threshold(classifier, reading.wiring, reading.domain, reading.output, data)
    if threshold is not None:
        predict = siding_with(classifier, reading.wiring, reading.output, threshold)
    return Scorer(
        score=partial(_score, predict, reading.domain, data),
        score_encoded=partial(score_within, reading.domain, predict),
        sign=reading.output.sign,
        favourable=reading.output.favourable,
        threshold=threshold,
        takes_blank=reading.domain.takes_blank,
        takes_level=reading.domain.takes_level,
        **vars(reading.exact),
    )


def on_any_row(classifier: Any, data: Dataset) -> Any:
    """A stand-in that takes frames like `data.X`, and gives NaN for rows that are refused."""
    data = data.with_derived
    reading = _remembered(classifier, data, None, ())
    return _on_any_row(classifier, reading.wiring, reading.domain, data)


def _score(predict: Predict, domain: Domain, data: Dataset, people: pd.DataFrame) -> Floats:
    """A derived value is computed afresh, whatever the frame holds under its name."""
    own = {name: spec for name, spec in data.features.items() if name not in data.config.derived}
    return score_within(domain, predict, data.derive(encode(people, own)))


def _remembered(
    classifier: Any, data: Dataset, favourable: int | None, singles: tuple[str, ...]
) -> _Reading:
    key = _content_key(classifier, data, favourable, singles)
    read = partial(_read, classifier, data, favourable, singles)
    with _lock, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if key is None:
            return read()
        _readings[key] = _readings.pop(key) if key in _readings else read()
        if len(_readings) > _KEPT_READINGS:
            del _readings[next(iter(_readings))]
        return _readings[key]


def _content_key(
    classifier: Any, data: Dataset, favourable: int | None, singles: tuple[str, ...]
) -> bytes | None:
    """Changes when the model is refitted in place. The pickle is only hashed, never loaded."""
    try:
        reader = reader_of(members(classifier)[0].estimator)
        if reader is UNKNOWN or not reader.can_be_hashed:
            return None
        content = pickle.dumps(classifier)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    features = [
        (name, spec.kind, spec.levels, spec.columns, spec.special)
        for name, spec in data.features.items()
    ]
    ranges = [(column.low, column.high, column.mean) for column in data.reference.columns.values()]
    config = data.config
    settings = config.model_dump(include=_SETTINGS), [f.levels for f in config.features.values()]
    digest = hashlib.sha256(repr((features, ranges, settings, favourable, singles)).encode())
    digest.update(np.packbits(data.y.to_numpy(dtype=bool)).tobytes())
    digest.update(content)
    return digest.digest()


def _read(
    classifier: Any, data: Dataset, favourable: int | None, singles: tuple[str, ...]
) -> _Reading:
    try:
        wiring = wire(members(classifier)[0], data, singles)
    except AttributeError as error:
        raise RecourseError(f"The classifier seems not to be fitted ({error}).") from error
    any_class = Output.of(data.config)
    if wiring.container_is_open or any(column.spelling_is_open for column in wiring.inputs):
        wiring = respelled(wiring, classifier, any_class, complete_rows(data))
    domain = find_domain(predictor(classifier, wiring, any_class), data, wiring)
    if favourable is None:
        favourable = find_column(_on_any_row(classifier, wiring, domain, data), data)
    output = Output.of(data.config, favourable)
    exact = read_exactly(classifier, output, wiring, domain, data, singles)
    score = partial(_score, predictor(classifier, wiring, output), domain, data)
    found = doubts(classifier, exact.form, wiring, score, data)
    has_shortcut = shortcut_agrees(classifier, wiring, output, exact.form, domain, data)
    return _Reading(wiring, domain, output, exact, found, has_shortcut)


def _on_any_row(classifier: Any, wiring: Wiring, domain: Domain, data: Dataset) -> Any:
    def scores(favourable: int | None, people: pd.DataFrame) -> Floats:
        return _score(predictor(classifier, wiring, Output(favourable)), domain, data, people)

    classes = getattr(classifier, "classes_", (0, 1))

    def predict_proba(people: pd.DataFrame) -> Floats:
        return np.column_stack([scores(column, people) for column in range(len(classes))])

    return SimpleNamespace(
        classes_=classes, predict_proba=predict_proba, predict=partial(scores, None)
    )
