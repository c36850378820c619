"""Formulas assembled into one straight-line program.

Values are floats: a level is its position, a blank NaN, true 1 and false 0. numba is imported
only when a program runs, so checking a config stays quick.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recourse_assets.arrays import Floats, Ints
from recourse_assets.formulas.listing import Listing
from recourse_assets.formulas.operations import INSTRUCTION
from recourse_assets.formulas.parsing import Formula
from recourse_assets.formulas.translating import Translator
from recourse_assets.formulas.variables import Variable

_VALUES_AT_ONCE = 2**17


@dataclass(frozen=True, eq=False)
class Program:
    inputs: int
    code: NDArray[Any]
    constants: Floats
    """One entry a register, NaN in those that are not constants."""
    _slices: dict[tuple[int, ...], tuple[NDArray[Any], Ints]] = field(
        default_factory=dict, init=False, repr=False
    )

    @property
    def size(self) -> int:
        return len(self.constants)

    def evaluate(self, inputs: Floats, registers: Sequence[int]) -> Floats:
        """The values of `registers`, a column each, for each row of `inputs`."""
        from recourse_assets.formulas.values import run

        if inputs.shape[1:] != (self.inputs,):
            raise ValueError(f"inputs have shape {inputs.shape}, not (rows, {self.inputs})")
        wanted = list(registers)
        code, read = self._slice(tuple(wanted))
        block = max(1, min(len(inputs), _VALUES_AT_ONCE // max(1, self.size)))
        work = np.repeat(self.constants[:, None], block, axis=1)
        results = np.empty((len(inputs), len(wanted)), order="F")
        for first in range(0, len(inputs), block):
            rows = min(block, len(inputs) - first)
            work[read, :rows] = inputs[first : first + rows, read].T
            run(code, work, rows)
            results[first : first + rows] = work[wanted, :rows].T
        return results

    def code_for(self, registers: Iterable[int]) -> NDArray[Any]:
        """Just the instructions that these registers need."""
        return self._slice(tuple(registers))[0]

    def sources(self, register: int) -> frozenset[int]:
        """The inputs on which a register depends."""
        return frozenset(self._slice((register,))[1].tolist())

    def registers(self) -> NDArray[Any]:
        """Fresh registers for `intervals.run`: the constants are set, and the rest are blank."""
        from recourse_assets.formulas.intervals import INTERVAL

        registers = np.zeros(self.size, INTERVAL)
        registers["blank"] = blank = np.isnan(self.constants)
        registers["low"] = np.where(blank, np.inf, self.constants)
        registers["high"] = np.where(blank, -np.inf, self.constants)
        return registers

    def _slice(self, registers: tuple[int, ...]) -> tuple[NDArray[Any], Ints]:
        """The instructions and the inputs that they need."""
        if registers not in self._slices:
            found = set(registers)
            for _, out, *operands in reversed(self.code.tolist()):
                if out in found:
                    found.update(operands)
            needed = np.zeros(self.size, bool)
            needed[list(found)] = True
            inputs = np.flatnonzero(needed[: self.inputs])
            self._slices[registers] = self.code[needed[self.code["out"]]], inputs
        return self._slices[registers]


class Assembler(Listing):
    """Collects formulas that share their inputs, and may read each other's results."""

    def emit(
        self, formula: Formula, scope: Mapping[str, Variable], result: Variable | None = None
    ) -> int:
        """Appends a formula, and returns the register of its value.

        That is a number, or one of the levels of `result` if it has any.
        """
        scale = result if result and result.has_levels else None
        return Translator(self, formula, scope).value(formula.root, scale)

    def program(self) -> Program:
        code = [(op, out, *operands) for (op, *operands), out in self.results.items()]
        constants = np.full(self.size, np.nan)
        constants[list(self.constants)] = list(self.constants.values())
        return Program(self.inputs, np.array(code, INSTRUCTION), constants)


def check(
    formula: Formula, variables: Mapping[str, Variable], result: Variable | None = None
) -> None:
    """Raises a RecourseError if the formula misuses `variables`, whose registers are ignored."""
    Assembler(len(variables)).emit(formula, _renumbered(variables), result)


def evaluate(
    formula: Formula,
    values: Mapping[str, ArrayLike],
    variables: Mapping[str, Variable] | None = None,
    result: Variable | None = None,
) -> Floats:
    """One formula on encoded `values`, in the shape to which they all broadcast.

    A name that is not in `variables` is a plain number. Their registers are ignored.
    """
    described = {name: (variables or {}).get(name, Variable(0)) for name in values}
    if not set(formula.names) <= set(values):
        check(formula, described, result)
    assembler = Assembler(len(formula.names))
    scope = _renumbered({name: described[name] for name in formula.names})
    register = assembler.emit(formula, scope, result)
    shape = np.broadcast_shapes(*(np.shape(values[name]) for name in values))
    inputs = np.empty((len(scope), *shape))
    for position, name in enumerate(scope):
        inputs[position] = values[name]
    rows = inputs.reshape(len(scope), int(np.prod(shape))).T
    return assembler.program().evaluate(rows, [register]).reshape(shape)


def _renumbered(variables: Mapping[str, Variable]) -> dict[str, Variable]:
    return {
        name: replace(variable, register=register)
        for register, (name, variable) in enumerate(variables.items())
    }
