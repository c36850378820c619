"""Why scores differ from the recorded ones. Each usual mistake is undone in turn, and tried."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

from recourse_assets.arrays import Floats, Mask
from recourse_assets.classifiers.forms import Scorer
from recourse_assets.classifiers.readers.xgboost import usual_blanks
from recourse_assets.classifiers.reading import read_model
from recourse_assets.classifiers.scoring import Predict
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.spelling import level_key
from recourse_assets.errors import RecourseError

_MOST_LEVELS = 20
_TELLING_ROWS = 10

Trials = Iterator[tuple[str, Floats]]
"""Each possible cause, in words, with the scores that there would be without it."""


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Some rows, with their scores as the user states them: not oriented."""

    encoded: Floats
    ours: Floats
    recorded: Floats
    tolerance: Floats

    def matches(self, scores: Floats) -> Mask:
        return np.abs(scores - self.recorded) <= self.tolerance


def likely_cause(evidence: ScoredRows, scorer: Scorer, data: Dataset) -> str:
    def score(encoded: Floats) -> Floats:
        try:
            return scorer.sign * scorer.score_encoded(encoded)
        except RecourseError:
            return np.full(len(encoded), np.nan)

    whole = data.with_derived
    trials = chain(
        _other_scales(evidence, data),
        _other_rounds(evidence, data),
        _blanked_codes(evidence, score, whole),
        _numbers_as_blanks(evidence, score, whole),
        _other_level_orders(evidence, score, whole),
        _rounded_derived_values(evidence, score, whole),
    )
    # A cause must account for half the differences, less any that it would bring about.
    best, most = "", (len(evidence.ours) + evidence.matches(evidence.ours).sum() - 1) / 2
    for cause, scores in trials:
        if (matched := evidence.matches(scores).sum()) > most:
            best, most = cause, matched
    if best := best or _by_pattern(evidence):
        return f"The likely cause: {best}"
    return (
        "No usual mistake explains that. Make sure that `classifier` is the saved model that gave "
        "these scores, and that the features are as it saw them; leave blank any score that "
        "another version gave. For XGBoost, check xgboost.missing and xgboost.rounds too."
    )


def _other_scales(evidence: ScoredRows, data: Dataset) -> Trials:
    if data.config.score != "probability":
        return
    other = "below" if data.config.approve == "above" else "above"
    yield (
        "the column holds the other class's probability. If production approves a score "
        f'{other} its cutoff, set approve = "{other}" with that cutoff; otherwise correct '
        "favourable_class.",
        1 - evidence.ours,
    )
    for share in (evidence.ours, 1 - evidence.ours):
        yield "the column holds percentages. Record them as probabilities.", 100 * share


def _other_rounds(evidence: ScoredRows, data: Dataset) -> Trials:
    path, config = data.config.classifier, data.config
    for rounds in ("best", "all") if isinstance(path, Path) else ():
        settings = config.xgboost.model_copy(update={"rounds": rounds})
        other = replace(data, config=config.model_copy(update={"xgboost": settings}))
        try:
            with warnings.catch_warnings(action="ignore"):
                scorer = read_model(path, other)
        except RecourseError:
            return
        yield (
            f'production uses other rounds after early stopping. Set xgboost.rounds = "{rounds}".',
            scorer.sign * scorer.score_encoded(evidence.encoded),
        )


def _blanked_codes(evidence: ScoredRows, score: Predict, data: Dataset) -> Trials:
    """A blank no longer tells which code it was, so each row takes the code that suits it."""
    scores = evidence.ours
    codes: dict[float, list[int]] = {}
    for column, (name, feature) in enumerate(data.features.items()):
        for code in map(level_key, data.config.missing_codes(name)):
            if feature.is_number and name in data.config.features and isinstance(code, float):
                codes.setdefault(code, []).append(column)
    for code, columns in codes.items():
        rows = evidence.encoded.copy()
        rows[:, columns] = np.nan_to_num(rows[:, columns], nan=code)
        scores = np.where(evidence.matches(scores), scores, score(rows))
    yield (
        "the model sees the codes that `missing` turns into blanks. Move them from `missing` to "
        "each feature's `special`.",
        scores,
    )


def _numbers_as_blanks(evidence: ScoredRows, score: Predict, data: Dataset) -> Trials:
    is_number = np.array([not spec.has_levels for spec in data.features.values()])
    for number in usual_blanks(data):
        if (cells := (evidence.encoded == number) & is_number).any():
            yield (
                f"production takes {number:g} for a blank. An XGBoost file or Booster forgets "
                f"that, so set xgboost.missing = {number:g}. Otherwise add it to `missing`.",
                score(np.where(cells, np.nan, evidence.encoded)),
            )


def _other_level_orders(evidence: ScoredRows, score: Predict, data: Dataset) -> Trials:
    """Each level is given the code under which its rows come closest, feature after feature."""
    rows, orders = evidence.encoded.copy(), []
    for column, (name, feature) in enumerate(data.features.items()):
        if not 1 < (count := len(feature.levels)) <= _MOST_LEVELS:
            continue
        coded = np.tile(rows, (count, 1))
        coded[:, column] = np.arange(count).repeat(len(rows))
        errors = np.abs(score(coded).reshape(count, -1) - evidence.recorded)
        holds = rows[:, column] == np.arange(count)[:, None]
        _, codes = scipy.optimize.linear_sum_assignment(
            holds @ np.nan_to_num(errors).T - 1e-9 * np.eye(count)
        )
        if (codes != np.arange(count)).any():
            rows[:, column] = np.where(holds.any(axis=0), codes @ holds, rows[:, column])
            order = [feature.levels[level] for level in codes.argsort()]
            orders.append(f"features.{name}.levels = {order}")
            yield f"the model codes levels in another order. Set {', '.join(orders)}.", score(rows)


def _rounded_derived_values(evidence: ScoredRows, score: Predict, data: Dataset) -> Trials:
    derived = np.array([name in data.config.derived for name in data.features])
    for decimals in range(5) if derived.any() else ():
        yield (
            f"production rounds its derived values. Put round(..., {decimals}) in their formulas.",
            score(np.where(derived, evidence.encoded.round(decimals), evidence.encoded)),
        )


def _by_pattern(evidence: ScoredRows) -> str:
    ours, recorded = pd.Series(evidence.ours), pd.Series(evidence.recorded)
    if ours.isna().any() or ours.nunique() < _TELLING_ROWS:
        return ""
    step = np.diff(np.unique(recorded)).min(initial=np.inf)
    if (ours - recorded).abs().max() <= 1.001 * step < np.ptp(recorded):
        return "the recorded scores were cut short or put in bands. Record them in full."
    if abs(ours.corr(recorded, method="spearman")) > 0.999:
        return (
            "production turns the model's score into another, as log-odds, points or a calibration "
            "do. Record the model's own score, or give a classifier that includes that step."
        )
    return ""
