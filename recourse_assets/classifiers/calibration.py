"""scikit-learn's `CalibratedClassifierCV`: the mean of one or more calibrated estimators."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from recourse_assets.classifiers.links import LOGISTIC, Affine, Interpolate, Link, Logistic
from recourse_assets.classifiers.pipelines import take_apart
from recourse_assets.classifiers.structure import Unreadable, library_class


@dataclass(frozen=True, eq=False)
class Member:
    """A final estimator with all the preprocessing before it."""

    steps: list[Any]
    estimator: Any
    calibrated: Any = None
    """scikit-learn's pair of this member and its calibrator, if it has one."""

    @property
    def by_decision_function(self) -> bool:
        """Whether the calibrator reads `decision_function`, as it does wherever there is one."""
        return self.calibrated is not None and hasattr(self.estimator, "decision_function")


@dataclass(frozen=True)
class Calibration:
    """The second class's probability is link(margin), or link(-margin) if it `falls`."""

    link: Link
    falls: bool = False
    margin_error: float = 0.0
    """The calibrator's rounding, as far as it is better told as an error in the margin."""
    score_error: float = 0.0


def members(model: Any) -> list[Member]:
    """The estimators whose mean is the model's score. Any but a calibrated model has one."""
    steps, last = take_apart(model)
    if library_class(last) != "CalibratedClassifierCV":
        return [Member(steps, last)]
    folds = [(fold, *take_apart(fold.estimator)) for fold in last.calibrated_classifiers_]
    return [Member(steps + inner, estimator, fold) for fold, inner, estimator in folds]


def calibrate(member: Member, response: Link, precision: float) -> Calibration:
    """`response` gives what the calibrator reads, whose relative rounding error is `precision`."""
    (calibrator,), method = member.calibrated.calibrators, member.calibrated.method
    if method == "isotonic":
        return _isotonic(calibrator, response, precision)
    if method == "sigmoid":
        return _sigmoid(-float(calibrator.a_), -float(calibrator.b_), response, precision)
    if method != "temperature":
        raise Unreadable(f"the calibration method {method!r} is not one that can be read")
    beta = float(calibrator.beta_)
    if member.by_decision_function:
        return _sigmoid(2 * beta, 0.0, response, precision)
    if response != LOGISTIC:
        raise Unreadable('temperature scaling is read only on log-odds; use method="sigmoid"')
    # The log-odds are recovered from a rounded probability plus 1e-12, so the largest are lost.
    lost = expit(beta * np.log(2 * max(precision, 1e-12)))
    return Calibration(
        Link().then(Affine(beta, 0.0), Logistic()), score_error=lost + 4 * precision * (1 + beta)
    )


def _sigmoid(slope: float, shift: float, response: Link, precision: float) -> Calibration:
    if slope == 0:
        return Calibration(Link((Interpolate(np.zeros(1), expit([shift])),)))
    rising = response.mirrored() if slope < 0 else response
    return Calibration(
        rising.then(Affine(abs(slope), shift), Logistic()),
        falls=slope < 0,
        score_error=2 * precision * (1 + abs(slope) + abs(shift)),
    )


def _isotonic(calibrator: Any, response: Link, precision: float) -> Calibration:
    x, y = calibrator.X_thresholds_.astype(float), calibrator.y_thresholds_.astype(float)
    margin_error = 0.0
    if response == LOGISTIC:
        # A steep stretch magnifies the rounding of a probability, most of all near 1.
        last_rise = x[np.argmax(y == y[-1])]
        margin_error = 2 * precision / max(1 - last_rise, precision)
    # In float64 a level stretch is exact, which matters because it often lies on the cutoff.
    score_error = 4 * precision * (calibrator.y_thresholds_.dtype == np.float32)
    return Calibration(response.then(Interpolate(x, y)), False, margin_error, score_error)
