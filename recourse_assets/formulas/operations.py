"""The instructions that formulas become, and the one definition of their arithmetic.

The kernels for values and for intervals both compile `operate`, so they agree to the last bit.
"""

import numpy as np

ADD, SUBTRACT, MULTIPLY, DIVIDE, MIN, MAX, LESS, AT_MOST = range(8)
FLOOR, CEIL, ROUND, ABS, SQRT = range(8, 13)
UNLESS = 13
"""`a`, or a blank where it is the code `b`."""
LOG, EXP, POWER = range(14, 17)
ANNUITY = 17
"""The principal that payments of 1 repay at the rate `a` in `b` periods."""
IS_BLANK = 18
IF = 19
"""`a` where the condition `c` is 1, and `b` where it is 0."""

INSTRUCTION = np.dtype([(name, np.int32) for name in ("op", "out", "a", "b", "c")], align=True)
"""All but `op` are registers. An operand that is not needed is a constant 0."""

TOLERANCE = 1e-12
"""Numbers that are relatively this close compare as equal."""


def operate(op: int, a: float, b: float) -> float:
    """Any operation up to ANNUITY, on numbers. A result that isn't finite stands for a blank."""
    if op == ADD:
        return a + b
    if op == SUBTRACT:
        return a - b
    if op == MULTIPLY:
        return a * b
    if op == DIVIDE:
        return a / b
    if op == MIN:
        return a if a < b else b
    if op == MAX:
        return a if a > b else b
    if op == LESS:
        return 1.0 if b - a > TOLERANCE * max(abs(a), abs(b)) else 0.0
    if op == AT_MOST:
        return 0.0 if a - b > TOLERANCE * max(abs(a), abs(b)) else 1.0
    if op == FLOOR:
        return np.floor(a)
    if op == CEIL:
        return np.ceil(a)
    if op == ROUND:
        return np.rint(a)
    if op == ABS:
        return abs(a)
    if op == SQRT:
        return np.sqrt(a)
    if op == UNLESS:
        return np.nan if a == b else a
    if op == LOG:
        return np.log(a)
    if op == EXP:
        return np.exp(a)
    if op == POWER:
        return a**b
    if a <= -1 or b <= 0:
        return np.nan
    growth = np.log1p(a)
    if abs(b * growth) < 1e-100:  # The usual form would divide 0 by 0.
        return b if a == 0 else b * (growth / a)
    return -np.expm1(-b * growth) / a
