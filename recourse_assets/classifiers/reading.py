"""From any fitted classifier to a `Scorer`."""

import hashlib
import pickle
import threading
import warnings
from dataclasses import dataclass, replace
from functools import partial
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.columns import Columns
from recourse_assets.classifiers.estimators import read_estimator, reader_of
from recourse_assets.classifiers.folding import fold_linear, fold_trees
from recourse_assets.classifiers.forms import Linear, Scorer, Trees
from recourse_assets.classifiers.guard import check_form
from recourse_assets.classifiers.mistakes import check_column, find_column, misfit
from recourse_assets.classifiers.pipelines import take_apart
from recourse_assets.classifiers.scoring import Domain, find_domain, predictor, score_within
from recourse_assets.classifiers.structure import Unreadable, Weights
from recourse_assets.classifiers.wiring import Wiring, single_precision, wire
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.errors import RecourseError

_KEPT_READINGS = 8


@dataclass(frozen=True, eq=False)
class _Reading:
    """All that is learned about a model. It holds no reference to the model, which may change."""

    wiring: Wiring
    domain: Domain
    favourable: int
    form: Trees | Linear | None = None
    link: Literal["logit", "identity"] = "logit"
    why_opaque: str = ""
    misfit: str = ""


_readings: dict[bytes, _Reading] = {}
_lock = threading.Lock()


def read_model(
    classifier: Any, data: Dataset, favourable: int | None = None, like: pd.DataFrame | None = None
) -> Scorer:
    """`favourable` is a column of `predict_proba`, by default that of the dataset's outcome.

    A model whose structure is unknown, or disagrees with its `predict_proba`, gets no form.
    It is given numbers in the precision that the frame `like` holds them in.
    """
    if not hasattr(classifier, "predict_proba"):
        raise RecourseError(
            f"The classifier, a {type(classifier).__name__}, has no predict_proba. "
            "Use one that gives chances, or wrap it in CalibratedClassifierCV."
        )
    check_column(classifier, favourable)
    singles = () if like is None else single_precision(like, data.features)
    reading = _remembered(classifier, data, favourable, singles)
    if reading.misfit:
        warnings.warn(reading.misfit, stacklevel=3)
    predict = predictor(classifier, reading.wiring, reading.favourable)

    def score_encoded(encoded: Floats) -> Floats:
        return score_within(reading.domain, predict, encoded)

    def score(people: pd.DataFrame) -> Floats:
        return score_encoded(encode(people, data.features))

    return Scorer(
        score=score,
        takes_blank=reading.domain.takes_blank,
        form=reading.form,
        link=reading.link,
        why_opaque=reading.why_opaque,
        score_encoded=score_encoded,
        takes_level=reading.domain.takes_level,
    )


def on_any_row(classifier: Any, data: Dataset) -> Any:
    """A stand-in that takes frames like `data.X`, and gives NaN for rows that are refused."""
    reading = _remembered(classifier, data, None, ())
    return _on_any_row(classifier, reading.wiring, reading.domain, data)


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
    if reader_of(take_apart(classifier)[1]) is None:
        return None
    features = [(name, spec.kind, spec.levels) for name, spec in data.features.items()]
    ranges = [(column.low, column.high, column.mean) for column in data.reference.columns.values()]
    config = data.config
    outcome = (favourable, config.favourable, config.favourable_class, config.classifier)
    digest = hashlib.sha256(repr((features, ranges, outcome, singles)).encode())
    digest.update(np.packbits(data.y.to_numpy(dtype=bool)).tobytes())
    try:
        digest.update(pickle.dumps(classifier))
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    return digest.digest()


def _read(
    classifier: Any, data: Dataset, favourable: int | None, singles: tuple[str, ...]
) -> _Reading:
    try:
        wiring = wire(classifier, data.features, singles)
    except AttributeError as error:
        raise RecourseError(f"The classifier seems not to be fitted ({error}).") from error
    domain = find_domain(predictor(classifier, wiring, 0), data, wiring)
    if favourable is None:
        favourable = find_column(_on_any_row(classifier, wiring, domain, data), data)
    reading = _with_form(classifier, data, wiring, domain, favourable)
    predict = predictor(classifier, wiring, favourable)
    return replace(reading, misfit=misfit(reading.form, predict, domain, data))


def _with_form(
    classifier: Any, data: Dataset, wiring: Wiring, domain: Domain, favourable: int
) -> _Reading:
    predict = predictor(classifier, wiring, favourable)
    steps, estimator = take_apart(classifier)
    try:
        model = read_estimator(estimator)
        if not wiring.sources:
            raise Unreadable(wiring.why_untraced)
        columns = Columns(steps, wiring, domain, data)
        form: Trees | Linear
        link: Literal["logit", "identity"] = "logit"
        if isinstance(model, Weights):
            form = fold_linear(model, columns, flip=favourable == 0)
        else:
            form, link = fold_trees(model, columns, flip=favourable == 0), model.link
        check_form(form, link, predict, domain, data)
    except Unreadable as error:
        return _Reading(wiring, domain, favourable, why_opaque=str(error))
    except Exception as error:
        # Readers lean on the libraries' internals, and a new version must cost only the proof.
        return _Reading(wiring, domain, favourable, why_opaque=f"reading it failed with {error!r}")
    return _Reading(wiring, domain, favourable, form, link)


def _on_any_row(classifier: Any, wiring: Wiring, domain: Domain, data: Dataset) -> Any:
    def predict_proba(people: pd.DataFrame) -> Floats:
        encoded = encode(people, data.features)
        second = score_within(domain, predictor(classifier, wiring, 1), encoded)
        return np.column_stack([1 - second, second])

    return SimpleNamespace(
        classes_=getattr(classifier, "classes_", (0, 1)), predict_proba=predict_proba
    )
