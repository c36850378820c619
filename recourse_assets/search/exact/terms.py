"""Kernels for a linear model's terms over intervals, and for the mean of several such models.

Row 0 of the terms is the model, or the mean of its folds. Each fold's row is its deviation from
that mean, so at any point the deviations add up to 0.
"""

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.compiling import kernel
from recourse_assets.search.exact.intervals import cells_of
from recourse_assets.search.exact.links import fold_score
from recourse_assets.search.exact.records import BLANK, Model, Records

_BISECTIONS = 16
_PIECES = 16


@kernel
def term_range(model: Model, row: int, column: int, registers: Records) -> tuple[float, float]:
    """The least and the most that one of the model's inputs adds to a margin."""
    axis = model.axes[column]
    interval = registers[axis.register]
    least, most = np.inf, -np.inf
    first, last = cells_of(axis, registers, model.thresholds)
    if first != BLANK:
        for cell in range(first, last + 1):
            term = model.cell_terms[row, column, cell]
            least, most = min(least, term), max(most, term)
        one, other = (
            model.slopes[row, column] * interval.low,
            model.slopes[row, column] * interval.high,
        )
        least, most = least + min(one, other), most + max(one, other)
    if interval.blank:
        term = model.blank_terms[row, column]
        least, most = min(least, term), max(most, term)
    return least, most


@kernel
def computed_terms(model: Model, registers: Records) -> float:
    """The most that the inputs which nobody chooses directly add to the margin."""
    total = 0.0
    for column in model.computed:
        total += term_range(model, 0, column, registers)[1]
    return total


@kernel
def note_ranges(model: Model, registers: Records, ranges: Floats) -> None:
    """Each row's least and most margin."""
    for row in range(len(ranges)):
        ranges[row, 0] = ranges[row, 1] = model.bases[row]
        for column in range(len(model.axes)):
            least, most = term_range(model, row, column, registers)
            ranges[row, 0] += least
            ranges[row, 1] += most


@kernel
def mean_score(model: Model, ranges: Floats, margin: float, side: int) -> float:
    """Of the folds at the mean `margin`, with each one's least (0) or most (1) deviation."""
    total = 0.0
    for fold in range(model.folds):
        total += fold_score(model, fold, margin + ranges[fold + 1, side])
    return total / model.folds


@kernel
def failing_margin(model: Model, ranges: Floats, required: float) -> float:
    """A mean margin at or below which the folds' mean score is at most `required`."""
    low, high = ranges[0, 0], ranges[0, 1]
    if mean_score(model, ranges, high + model.margin_error, 1) <= required:
        return np.inf
    failing = -np.inf
    for _ in range(_BISECTIONS if low < high else 0):
        middle = (low + high) / 2
        if _best_mean_score(model, ranges, middle + model.margin_error) <= required:
            failing = low = middle
        else:
            high = middle
    return failing


@kernel
def _best_mean_score(model: Model, ranges: Floats, margin: float) -> float:
    """An upper bound. As deviations add up to 0, any multiple of them may be taken off it."""
    plain, width = mean_score(model, ranges, margin, 1), 0.0
    for fold in range(model.folds):
        width += (ranges[fold + 1, 1] - ranges[fold + 1, 0]) / model.folds
    if not 0 < width < np.inf:
        return plain
    slope, total = (plain - mean_score(model, ranges, margin, 0)) / width, 0.0
    for fold in range(model.folds):
        least, best = ranges[fold + 1, 0], -np.inf
        piece = (ranges[fold + 1, 1] - least) / _PIECES
        for index in range(_PIECES):
            deviation = least + index * piece
            best = max(
                best, fold_score(model, fold, margin + deviation + piece) - slope * deviation
            )
        total += best
    return min(plain, total / model.folds)
