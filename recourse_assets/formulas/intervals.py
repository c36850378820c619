"""Runs a program's code on intervals, for the search's kernels.

Each result holds whatever `Program.evaluate` gives at any point of the box, and at a single point
it is that very value. Once its operands are cut to its domain, every operation is monotone in
each of them, so its extremes lie at the corners.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recourse_assets.compiling import entry_point, kernel
from recourse_assets.formulas import operations as ops

INTERVAL = np.dtype([("low", float), ("high", float), ("blank", bool)], align=True)
"""The hull of the values that aren't blank, and whether one may be. If all are, low > high."""

_LARGEST = sys.float_info.max
_SMALLEST = 5e-324
_LOWEST_RATE = float(np.nextafter(-1.0, 0.0))
_LIBRARY_ROUNDING = 5e-13
"""More than the C library's rounding can take log, exp, powers and annuities out of order."""

_operate = kernel(ops.operate)


@entry_point
def run(code: NDArray[Any], registers: NDArray[Any]) -> None:
    """Fills `registers`, which came from `Program.registers` and has its inputs set."""
    for line in range(len(code)):
        step = code[line]
        op, a, b = step.op, registers[step.a], registers[step.b]
        low, high, blank = np.inf, -np.inf, a.blank or b.blank
        if op == ops.IF:
            condition = registers[step.c]
            blank = condition.blank
            if condition.high >= 1:
                low, high, blank = a.low, a.high, blank or a.blank
            if condition.low <= 0:
                low, high, blank = min(low, b.low), max(high, b.high), blank or b.blank
        elif op == ops.IS_BLANK:
            low, high, blank = 0.0 if a.low <= a.high else 1.0, 1.0 if a.blank else 0.0, False
        elif a.low == a.high and b.low == b.high:
            low = high = _operate(op, a.low, b.low)
        elif a.low <= a.high and b.low <= b.high:
            low, high, undefined = _image(op, a.low, a.high, b.low, b.high)
            blank = blank or undefined
        if not -_LARGEST <= low <= high <= _LARGEST:
            blank = True
            if low <= high and low <= _LARGEST and high >= -_LARGEST:
                low, high = max(low, -_LARGEST), min(high, _LARGEST)
            else:
                low, high = np.inf, -np.inf
        out = registers[step.out]
        out.low, out.high, out.blank = low + 0.0, high + 0.0, blank


@kernel
def _image(
    op: int, a_low: float, a_high: float, b_low: float, b_high: float
) -> tuple[float, float, bool]:
    """The range of an operation, and whether it is undefined anywhere."""
    undefined, either_sign = False, False
    a_least, b_least = a_low, b_low
    if op == ops.UNLESS:
        return a_low, a_high, a_low <= b_low <= a_high
    if op == ops.DIVIDE and b_low <= 0 <= b_high:
        undefined = True
        if b_low == 0:
            b_low = _SMALLEST
        elif b_high == 0:
            b_high = -_SMALLEST
        elif a_low == 0 == a_high:
            return 0.0, 0.0, True
        else:
            return -np.inf, np.inf, True
    elif op == ops.ABS:
        a_low, a_high = max(a_low, -a_high, 0.0), max(a_high, -a_low)
    elif op == ops.SQRT or op == ops.LOG:
        a_low = max(a_low, 0.0 if op == ops.SQRT else _SMALLEST)
        undefined = a_low > a_least
    elif op == ops.ANNUITY:
        a_low, b_low = max(a_low, _LOWEST_RATE), max(b_low, _SMALLEST)
        undefined = a_low > a_least or b_low > b_least
    elif op == ops.POWER and a_low < 0:
        whole = b_low == b_high and b_low == np.floor(b_low)
        even = whole and b_low == 2 * np.floor(b_low / 2)
        undefined = not whole
        if b_low == b_high and not whole:
            a_low = 0.0
        elif even or not (whole and (b_low > 0 or a_high < 0)):  # Other odd powers are monotone.
            a_low, a_high = -a_high if a_high < 0 else 0.0, max(a_high, -a_low)
            either_sign = not even
    low, high = np.inf, -np.inf
    if a_low > a_high or b_low > b_high:
        return low, high, True
    for corner in range(4):
        if (corner & 1 and a_low == a_high) or (corner & 2 and b_low == b_high):
            continue
        value = _operate(op, a_high if corner & 1 else a_low, b_high if corner & 2 else b_low)
        low, high = min(low, value), max(high, value)
    if op >= ops.LOG:
        low *= 1 - _LIBRARY_ROUNDING if low > 0 else 1 + _LIBRARY_ROUNDING
        high *= 1 + _LIBRARY_ROUNDING if high > 0 else 1 - _LIBRARY_ROUNDING
    return -high if either_sign else low, high, undefined
