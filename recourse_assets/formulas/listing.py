"""Straight-line code in the making, in which nothing is computed twice."""

import math

import numpy as np

from recourse_assets.errors import RecourseError
from recourse_assets.formulas import operations as ops

MAX_INSTRUCTIONS = 50_000


class Listing:
    """Registers 0 to `inputs` - 1 are the inputs. Each constant or result takes the next one."""

    def __init__(self, inputs: int) -> None:
        self.inputs = inputs
        self.constants: dict[int, float] = {}
        self.results: dict[tuple[int, int, int, int], int] = {}
        self._register_of: dict[str, int] = {}

    @property
    def size(self) -> int:
        return self.inputs + len(self.constants) + len(self.results)

    def constant(self, value: float) -> int:
        value = float(value) + 0.0 if math.isfinite(value) else math.nan
        register = self._register_of.setdefault(value.hex(), self.size)
        self.constants[register] = value
        return register

    def read(self, register: int) -> int:
        """The register as operations need it: an input may be infinite, which reads as blank."""
        if register >= self.inputs:
            return register
        zero = self.constant(0)
        return self._append(ops.ADD, register, zero, zero)

    def apply(self, op: int, *operands: int) -> int:
        """The register that holds the result of one operation."""
        zero = self.constant(0)
        a, b, c = [*map(self.read, operands), zero, zero][:3]
        if op < ops.IS_BLANK and a in self.constants and b in self.constants:
            x, y = np.array([self.constants[a], self.constants[b]])
            with np.errstate(all="ignore"):
                return self.constant(math.nan if np.isnan([x, y]).any() else ops.operate(op, x, y))
        if op in (ops.ADD, ops.MULTIPLY, ops.MIN, ops.MAX):
            a, b = sorted((a, b))
        return self._append(op, a, b, c)

    def _append(self, op: int, a: int, b: int, c: int) -> int:
        if len(self.results) >= MAX_INSTRUCTIONS:
            raise RecourseError(
                f"The formulas take more than {MAX_INSTRUCTIONS:,} operations. Simplify them."
            )
        return self.results.setdefault((op, a, b, c), self.size)
