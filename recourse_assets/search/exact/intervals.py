"""Kernels that run the decision's program on a box, and say whose fault a wide result is."""

from typing import Any

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.compiling import kernel, subroutine
from recourse_assets.decision.program import HIGH, LOW, START
from recourse_assets.formulas.intervals import run
from recourse_assets.search.exact.records import BLANK, NONE, Box, Model, Records

WORK_A_FORMULA_STEP = 30


@kernel
def set_person(places: Records, registers: Records) -> None:
    features = len(places)
    for feature in range(features):
        place = places[feature]
        _set(registers[START * features + feature], place.value, place.value)
        _set(registers[LOW * features + feature], place.low, place.low)
        _set(registers[HIGH * features + feature], place.high, place.high)


@kernel
def evaluate(model: Model, box: Box, options: Records, registers: Records) -> int:
    """Fill the registers for a box. Returns that of a condition which all of it breaks, or NONE."""
    if not model.computes:
        return NONE
    return _evaluate(model.code, model.conditions, model.axes, box, options, registers)


@subroutine
def _evaluate(
    code: Records, conditions: Any, axes: Records, box: Box, options: Records, registers: Records
) -> int:
    for feature in range(len(box)):
        first, last = box[feature].first, box[feature].last
        low, high = options[first].value, options[last].value
        if axes[feature].unordered:
            for option in range(first, last + 1):
                low, high = min(low, options[option].value), max(high, options[option].value)
        _set(registers[feature], low, high)
    run(code, registers)
    for register in conditions:
        if registers[register].high < 1:
            return register
    return NONE


@kernel
def _set(register: Any, low: float, high: float) -> None:
    register.blank = blank = np.isnan(low)
    register.low, register.high = (np.inf, -np.inf) if blank else (low, high)


@kernel
def cell_of(value: float, axis: Any, thresholds: Floats) -> int:
    if axis.levels:
        return int(min(max(value, 0), axis.cells - 1))
    low, high = 0, axis.cells - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (low, middle) if value <= thresholds[axis.threshold + middle] else (middle + 1, high)
        )
    return low


@kernel
def cells_of(axis: Any, registers: Records, thresholds: Floats) -> tuple[int, int]:
    """The first and last cell of a model's input, or BLANK twice if it has no value."""
    interval = registers[axis.register]
    if interval.low > interval.high:
        return BLANK, BLANK
    first = cell_of(interval.low, axis, thresholds)
    return first, first if interval.low == interval.high else cell_of(
        interval.high, axis, thresholds
    )


@kernel
def clear_blame(notes: Records) -> None:
    for feature in range(len(notes)):
        notes[feature].blame = 0.0


@kernel
def blame_sources(notes: Records, sources: Mask, register: int, blame: float) -> None:
    for feature in range(len(notes)):
        notes[feature].blame += blame * sources[register, feature]
