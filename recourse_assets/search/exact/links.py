"""Kernels between margins and scores, which follow `classifiers.links`."""

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.compiling import kernel, subroutine
from recourse_assets.search.exact.records import AFFINE, EXP, LOGISTIC, Model, Records

_BESIDE = 1e-9


@kernel
def aim_above(model: Model, states: Records, cutoff: float) -> None:
    """Set the margins between which only the classifier can tell whether the aim is passed."""
    state = states[0]
    aim = max(cutoff, state.tier) + state.safety
    if aim == state.aim or state.climbing:
        return
    stages, knots = model.stages[: model.first_stages[1]], model.knots
    error = 0.0 if model.folds else model.margin_error
    margin, slack = _inverse(stages, knots, aim), model.score_error
    # On a flat stretch at the aim itself, the score is the aim exactly, which doesn't pass.
    if knots.shape[1] and score_of(stages, knots, margin - error - _BESIDE) == aim:
        slack = 0.0
    state.aim, state.required = aim, _inverse(stages, knots, aim - slack) - error
    state.certain = state.required
    if state.doubting:
        state.certain = _inverse(stages, knots, aim + slack) + error


@kernel
def fold_score(model: Model, fold: int, margin: float) -> float:
    stages = model.stages[model.first_stages[fold + 1] : model.first_stages[fold + 2]]
    return score_of(stages, model.knots, margin)


@subroutine
def score_of(stages: Records, knots: Floats, value: float) -> float:
    for index in range(len(stages)):
        stage = stages[index]
        if stage.kind == AFFINE:
            value = stage.scale * value + stage.shift
        elif stage.kind == LOGISTIC:
            value = 1 / (1 + np.exp(-value))
        elif stage.kind == EXP:
            value = stage.scale * np.exp(stage.scale * value)
        else:
            x, y = knots[0, stage.first : stage.stop], knots[1, stage.first : stage.stop]
            value = _between(x, y, value, y[0], y[len(y) - 1])
    return value


@subroutine
def _inverse(stages: Records, knots: Floats, value: float) -> float:
    """The margin above which, and only above which, the score is above `value`."""
    for index in range(len(stages) - 1, -1, -1):
        stage = stages[index]
        if np.isinf(value):
            break
        if stage.kind == AFFINE:
            value = (value - stage.shift) / stage.scale
        elif stage.kind == LOGISTIC:
            value = min(max(value, 0.0), 1.0)
            value = np.log(value / (1 - value))
        elif stage.kind == EXP:
            value = stage.scale * np.log(max(stage.scale * value, 0.0))
        else:
            x, y = knots[0, stage.first : stage.stop], knots[1, stage.first : stage.stop]
            value = _between(y, x, value, -np.inf, np.inf)
    return value


@kernel
def _between(x: Floats, y: Floats, value: float, before: float, after: float) -> float:
    """Interpolates from the last x that is at most `value` to the next."""
    low, high = 0, len(x)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if value < x[middle] else (middle + 1, high)
    if low == 0 or low == len(x):
        return before if low == 0 else after
    return y[low - 1] + (value - x[low - 1]) / (x[low] - x[low - 1]) * (y[low] - y[low - 1])
