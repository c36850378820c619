"""Proving from its two ends alone that a result is monotone along a path.

Every operation is monotone in each operand, away from a few points. So a result is monotone if
its operands are, keep clear of those points, and push it the same way.
"""

from collections.abc import Iterable

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.formulas import operations as ops
from recourse_assets.formulas.program import Program


def surely_monotone(
    program: Program, register: int, moving: Iterable[int], near: Floats, far: Floats
) -> Mask:
    """Where a result is never blank and never turns, between two rows of inputs.

    The `moving` inputs go steadily from `near` to `far`, and the others are the same in both.
    False means only that the ends can't tell.
    """
    everything = range(program.size)
    ends = np.stack([program.evaluate(inputs, everything).T for inputs in (near, far)], axis=1)
    known = ~(np.isnan(ends[:, 0]) | np.isnan(ends[:, 1]))
    monotone = {place: known[place] for place in moving}
    with np.errstate(over="ignore"):
        for op, out, a, b, c in program.code.tolist():
            if not monotone.keys() & {a, b, c}:
                continue
            first, second, third = (monotone.get(place, np.True_) for place in (a, b, c))
            if op == ops.IF:
                decided = third & (ends[c, 0] == ends[c, 1])
                sure = decided & np.where(ends[c, 0] == 1, first, second)
            else:
                sure = first & second & _keeps_direction(op, ends[a], ends[b])
            monotone[out] = sure & known[out]
    return monotone.get(register, known[register])


def _keeps_direction(op: int, a: Floats, b: Floats) -> Mask:
    """For monotone operands, each given as its values at the two ends."""
    a_way, b_way = np.sign(a[1] - a[0]), np.sign(b[1] - b[0])
    a_sides, b_sides = np.sign(a).prod(axis=0), np.sign(b).prod(axis=0)
    one_moves = (a_way == 0) | (b_way == 0)
    if op in (ops.ADD, ops.MIN, ops.MAX):
        return a_way * b_way >= 0
    if op in (ops.SUBTRACT, ops.LESS, ops.AT_MOST):
        return a_way * b_way <= 0
    if op in (ops.MULTIPLY, ops.DIVIDE):
        sizes = np.sign(abs(a[1]) - abs(a[0])) * np.sign(abs(b[1]) - abs(b[0]))
        agree = (a_sides >= 0) & (b_sides >= 0) & (sizes == (1 if op == ops.MULTIPLY else -1))
        return (one_moves | agree) & ((op == ops.MULTIPLY) | (b_sides > 0))
    if op == ops.ABS:
        return a_sides >= 0
    if op == ops.POWER:
        return one_moves & ((a > 0).all(axis=0) | ((b_way == 0) & (a_sides >= 0)))
    if op == ops.UNLESS:
        return a_way == 0
    return one_moves
