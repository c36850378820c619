"""The threshold of a model or of its wrapper, as a cutoff on the oriented score."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from recourse_assets.arrays import Floats, Mask
from recourse_assets.classifiers.forms import FLOAT32_ERROR
from recourse_assets.classifiers.outputs import Output
from recourse_assets.classifiers.pipelines import layers
from recourse_assets.classifiers.readers import reader_of
from recourse_assets.classifiers.scoring import Domain, Predict, sample_rows
from recourse_assets.classifiers.structure import library_class
from recourse_assets.classifiers.wiring import Wiring
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError

_WRAPPERS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")
_ROUNDING = 2 * FLOAT32_ERROR


def own_threshold(
    model: Any, wiring: Wiring, domain: Domain, output: Output, data: Dataset
) -> float | None:
    """None if it has none. One that no cutoff can stand for is refused, unless one is set."""
    *outer, estimator = layers(model)
    wrapper = next((layer for layer in outer if library_class(layer) in _WRAPPERS), None)
    built_in = reader_of(estimator).threshold(estimator)
    if output.favourable is None or (wrapper is None and built_in is None):
        return None
    table = wiring.feed(sample_rows(domain, data))
    if wrapper is None and built_in is not None:
        column, chance = 1, built_in
    else:
        column, chance = _chance_at_threshold(wrapper, model, table)
    favoured = column == output.favourable
    if output.sign == 1:
        threshold = chance if favoured else 1 - chance
    else:
        threshold = chance - 1 if favoured else -chance
    if favoured:  # The wrapper gives a score on its threshold to the positive class.
        threshold = float(np.nextafter(threshold, -np.inf))
    scores = output.scores(model, table)
    differ = (scores > threshold) != _approves(model, table, output)
    if np.isfinite(threshold) and np.all(np.abs(scores - threshold)[differ] <= _ROUNDING):
        return threshold
    if data.config.states_cutoff:
        return None
    raise RecourseError(
        f"The {type(wrapper).__name__} decides by a decision_function that its probability doesn't "
        'follow. Give it response_method="predict_proba", or give a cutoff on the probability.'
    )


def siding_with(model: Any, wiring: Wiring, output: Output, threshold: float) -> Predict:
    """Scores, with any that is within rounding of `threshold` put on the wrapper's side of it."""

    def predict(encoded: Floats) -> Floats:
        scores = output.scores(model, wiring.feed(encoded))
        if (near := np.abs(scores - threshold) <= _ROUNDING).any():
            scores[near] = np.where(
                _approves(model, wiring.feed(encoded[near]), output),
                np.maximum(scores[near], np.nextafter(threshold, np.inf)),
                np.minimum(scores[near], threshold),
            )
        return scores

    return predict


def _approves(model: Any, table: Any, output: Output) -> Mask:
    return np.asarray(model.predict(table)) == model.classes_[output.favourable]


def _chance_at_threshold(wrapper: Any, model: Any, table: Any) -> tuple[int, float]:
    """The column of the wrapper's positive class, and its probability at the threshold."""
    on_margin = wrapper.response_method == "decision_function"
    if library_class(wrapper) == "FixedThresholdClassifier":
        label, threshold = wrapper.pos_label, wrapper.threshold
        threshold = (0.0 if on_margin else 0.5) if threshold == "auto" else threshold
    else:
        label, threshold = wrapper._curve_scorer._get_pos_label(), wrapper.best_threshold_
    column = 1 if label is None else list(model.classes_).index(label)
    if not on_margin:
        return column, float(threshold)
    # Log-odds are a straight line in the decision function, though not always the same line.
    margins = np.ravel(model.decision_function(table)) * (1 if column else -1)
    log_odds = logit(model.predict_proba(table)[:, column].astype(float))
    telling = np.abs(log_odds) < 10
    if len(np.unique(margins[telling])) < 2:
        return column, np.nan
    line = np.polyfit(margins[telling], log_odds[telling], 1)
    straight = np.allclose(np.polyval(line, margins[telling]), log_odds[telling], atol=1e-4)
    return column, float(expit(np.polyval(line, threshold))) if straight else np.nan
