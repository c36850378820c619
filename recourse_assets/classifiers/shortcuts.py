"""Scoring a few rows without a frame, which takes some libraries longer than their trees do."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.forms import Form
from recourse_assets.classifiers.guard import probe_rows
from recourse_assets.classifiers.inputs import Input
from recourse_assets.classifiers.outputs import Output
from recourse_assets.classifiers.readers import reader_of
from recourse_assets.classifiers.scoring import Domain, predictor
from recourse_assets.classifiers.wiring import Wiring
from recourse_assets.datasets.dataset import Dataset

_FEW_ROWS = 64


def shortcut_agrees(
    model: Any, wiring: Wiring, output: Output, form: Form | None, domain: Domain, data: Dataset
) -> bool:
    """Whether the library has one, and it gives awkward rows the model's scores to the last bit."""
    if form is None or wiring.lacking or reader_of(model).for_arrays(model) is None:
        return False
    quick, usual = _quick_predictor(model, wiring, output), predictor(model, wiring, output)
    rows = probe_rows(form, domain, data)
    return np.array_equal(quick(rows), usual(rows))


def predictor_with_shortcut(
    model: Any, wiring: Wiring, output: Output
) -> Callable[[Floats], Floats]:
    quick, usual = _quick_predictor(model, wiring, output), predictor(model, wiring, output)
    return lambda encoded: (quick if len(encoded) <= _FEW_ROWS else usual)(encoded)


def _quick_predictor(model: Any, wiring: Wiring, output: Output) -> Callable[[Floats], Floats]:
    bare, positions = reader_of(model).for_arrays(model), [c.position for c in wiring.inputs]
    codes = {place: _codes(c) for place, c in enumerate(wiring.inputs) if c.feature.has_levels}
    others = {p: c for p, c in enumerate(wiring.inputs) if not (c.is_plain or p in codes)}

    def predict(encoded: Floats) -> Floats:
        matrix = encoded[:, positions]
        for place, table in codes.items():
            matrix[:, place] = table[np.fmax(matrix[:, place], -1).astype(np.int64)]
        for place, column in others.items():
            matrix[:, place] = _numbers(column, encoded)
        return output.scores(bare, matrix)

    return predict


def _codes(column: Input) -> Floats:
    """For each level, and then for a blank."""
    levels = np.append(np.arange(len(column.feature.levels)), np.nan)
    return _numbers(column, np.repeat(levels[:, None], column.position + 1, axis=1))


def _numbers(column: Input, encoded: Floats) -> Floats:
    values = column.values(encoded)
    if not isinstance(values, pd.Categorical):
        return np.asarray(values, dtype=float)
    known = (values.codes >= 0) & (values.codes < len(column.categories))
    return np.where(known, values.codes, np.nan)
