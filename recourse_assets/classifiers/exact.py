"""From a model's estimator and preprocessing to its form, checked against the model itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.calibration import Calibration, Member, calibrate, members
from recourse_assets.classifiers.columns import Columns
from recourse_assets.classifiers.folding import fold
from recourse_assets.classifiers.forms import FLOAT32_ERROR, Folds, Form, Linear, Trees
from recourse_assets.classifiers.guard import check_scores, probe_rows
from recourse_assets.classifiers.links import IDENTITY, Affine, Link, Logistic
from recourse_assets.classifiers.outputs import Output
from recourse_assets.classifiers.readers import reader_of
from recourse_assets.classifiers.scoring import Domain, predictor
from recourse_assets.classifiers.structure import Unreadable
from recourse_assets.classifiers.wiring import Wiring, wire
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode

_FLOAT64_STEP = 2.0**-51
_SAMPLE_ROWS = 256
_TELLING_LOG_ODDS = 4.6  # further out, a probability says little about its margin's last digits


@dataclass(frozen=True, eq=False)
class ExactReading:
    """The fields of a `Scorer` that describe the model's structure."""

    form: Form | None = None
    link: Link = IDENTITY
    margin_error: float = 0.0
    score_error: float = 0.0
    why_opaque: str = ""


@dataclass(frozen=True, eq=False)
class _MemberReading:
    form: Trees | Linear
    link: Link
    margin_error: float
    score_error: float


def read_exactly(
    model: Any,
    output: Output,
    wiring: Wiring,
    domain: Domain,
    data: Dataset,
    singles: Sequence[str],
) -> ExactReading:
    try:
        return _read(model, output, wiring, domain, data, singles)
    except Unreadable as error:
        return ExactReading(why_opaque=str(error))
    except Exception as error:
        # Readers lean on the libraries' internals, and a new version must cost only the proof.
        return ExactReading(why_opaque=f"reading it failed with {error!r}")


def _read(
    model: Any,
    output: Output,
    wiring: Wiring,
    domain: Domain,
    data: Dataset,
    singles: Sequence[str],
) -> ExactReading:
    parts = members(model)
    # Each fold has fitted preprocessing of its own.
    wirings = [wiring, *(wire(member, data, singles) for member in parts[1:])]
    readings = [
        _read_member(member, output, Columns(member.steps, own, domain, data))
        for member, own in zip(parts, wirings, strict=True)
    ]
    form, link = (readings[0].form, readings[0].link) if len(parts) == 1 else _folds(readings)
    rows = probe_rows(form, domain, data)
    # A calibrator magnifies rounding. Its input has been checked by itself, with no such slack.
    low, high = _score_range(readings, rows, slack=parts[0].calibrated is not None)
    scores = predictor(model, wiring, output)(rows)
    check_scores(scores, low, high, are_chances=output.favourable is not None)
    averaging_error = (len(parts) - 1) * _FLOAT64_STEP
    return ExactReading(
        form,
        link,
        margin_error=max(reading.margin_error for reading in readings),
        score_error=max(reading.score_error for reading in readings) + averaging_error,
    )


def _read_member(member: Member, output: Output, columns: Columns) -> _MemberReading:
    estimator, reader = member.estimator, reader_of(member.estimator)
    if len(classes := getattr(estimator, "classes_", (0, 1))) not in (0, 2):
        raise Unreadable(f"the model has {len(classes)} classes, and only two are read")
    structure = reader.structure(estimator)
    if not columns.wiring.sources:
        raise Unreadable(columns.wiring.why_untraced)
    response = structure.link
    if member.by_decision_function:
        response = Link().then(Affine(1 / reader.margin_per_decision(estimator), 0.0))

    def respond(encoded: Floats) -> Any:
        """The estimator's own output, in its own precision."""
        table = columns.transformed(encoded)
        if member.by_decision_function:
            return estimator.decision_function(table)
        if output.favourable is None:
            return np.ravel(estimator.predict(table))
        return estimator.predict_proba(table)[:, 1]

    sample = _sample(columns.domain, columns.data)
    responses = np.asarray(respond(sample))
    precision = float(np.finfo(responses.dtype).epsneg)
    calibration = Calibration(response)
    if member.calibrated is not None:
        calibration = calibrate(member, response, precision)
    sign = -1 if calibration.falls != output.flips else 1
    form = fold(structure, columns, sign == -1)
    if member.calibrated is not None:
        rows = probe_rows(form, columns.domain, columns.data)
        read = response(sign * form.margins(rows))
        check_scores(respond(rows), read, read, are_chances=not member.by_decision_function)

    theirs, squashed = sign * response.inverse(responses), Logistic() in response.stages
    telling = np.abs(theirs) < (_TELLING_LOG_ODDS if squashed else np.inf)
    error = form.rounding_error(sample[telling], theirs[telling], precision)
    score_error = calibration.score_error
    if squashed and member.calibrated is None:
        score_error = min(2 * FLOAT32_ERROR, error)
    link = calibration.link.mirrored() if output.flips else calibration.link
    link = link.then(Affine(1.0, output.shift))
    return _MemberReading(form, link, error + calibration.margin_error, score_error)


def _sample(domain: Domain, data: Dataset) -> Floats:
    rows = np.nan_to_num(encode(data.reference.rows.head(_SAMPLE_ROWS), data.features))
    return np.vstack([rows[domain.holds(rows)], domain.typical])


def _folds(readings: Sequence[_MemberReading]) -> tuple[Form, Link]:
    if len({type(reading.form) for reading in readings}) > 1:
        raise Unreadable("its folds hold different kinds of model")
    return Folds(tuple((reading.form, reading.link) for reading in readings)), IDENTITY


def _score_range(readings: Sequence[_MemberReading], rows: Floats, slack: bool) -> Floats:
    """Two rows: the least and the most that the model should score, with or without rounding."""
    sides = np.array([[-1], [1]]) * slack
    ranges = [
        each.link(each.form.margins(rows) + sides * each.margin_error) + sides * each.score_error
        for each in readings
    ]
    return np.mean(ranges, axis=0)
