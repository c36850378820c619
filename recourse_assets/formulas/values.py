"""Runs a program's code on values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from recourse_assets.arrays import Floats
from recourse_assets.compiling import entry_point, kernel
from recourse_assets.formulas import operations as ops

_operate = kernel(ops.operate)


@entry_point
def run(code: NDArray[Any], registers: Floats, rows: int) -> None:
    """Fills the first `rows` columns of `registers`, whose inputs and constants are set."""
    for line in range(len(code)):
        step = code[line]
        op, out, first, second, third = step.op, step.out, step.a, step.b, step.c
        for row in range(rows):
            a, b = registers[first, row], registers[second, row]
            if op == ops.IF:
                condition = registers[third, row]
                value = a if condition == 1 else b if condition == 0 else np.nan
            elif op == ops.IS_BLANK:
                value = 1.0 if np.isnan(a) else 0.0
            elif np.isnan(a) or np.isnan(b):
                value = np.nan
            else:
                value = _operate(op, a, b) + 0.0  # Adding 0 turns -0 into 0.
            registers[out, row] = value if np.isfinite(value) else np.nan
