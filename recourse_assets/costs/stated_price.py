"""One feature's stated price."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.config.prices import DESTINATION, STEP
from recourse_assets.costs.inputs import moved
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError
from recourse_assets.formulas.parsing import Formula, parse
from recourse_assets.formulas.program import Assembler
from recourse_assets.formulas.trends import surely_monotone
from recourse_assets.formulas.variables import UNSEEN, Variable

_END, _START = 0, 1
"""The program's first two inputs. The rest are what else it reads."""
_FAR = 1e40


class StatedPrice:
    """It reads *profiles*: people's encoded starts, with their derived values."""

    def __init__(self, data: Dataset, name: str, formula: Formula | None) -> None:
        self.name, self.formula = name, formula
        names = formula.names if formula else ()
        self._reads_no_person = not names or (
            set(names) == {STEP} and data.features[name].is_number
        )
        self.reads = list(
            dict.fromkeys([name, *(n for n in names if n not in (STEP, DESTINATION))])
        )
        self.columns = [data.variables[read].register for read in self.reads]
        assembler = Assembler(_START + len(self.reads))
        # Profiles hold blanks for special codes already, and no move ends on one.
        scope = {
            read: replace(data.variables[read], register=register, special=())
            for register, read in enumerate(self.reads, start=_START)
        }
        start, end = scope[name], replace(scope[name], register=_END)
        scope[DESTINATION] = end
        try:
            if STEP in names:
                scope[STEP] = Variable(_step(assembler, start, end))
            self._result = assembler.emit(formula, scope) if formula else assembler.constant(np.nan)
        except RecourseError as error:
            raise RecourseError(f"The price of {name!r}: {error}") from error
        self._program = assembler.program()

    def __call__(self, profiles: Floats, ends: Floats) -> Floats:
        """What n people pay for (n, k) or (1, k) encoded destinations. Staying costs 0."""
        inputs = self._inputs(profiles, ends)
        prices = self._program.evaluate(inputs, [self._result])[:, 0]
        prices[~moved(inputs[:, _START], inputs[:, _END])] = 0
        return prices.reshape(len(profiles), ends.shape[1])

    def surely_rises(self, profiles: Floats, near: Floats, far: Floats) -> Mask:
        """Whose price is 0 or more and never falls from `near` to `far`, as those two show."""
        first, last = self(profiles, np.column_stack([near, far])).T
        ends = (self._inputs(profiles, end[:, None]) for end in (near, far))
        monotone = surely_monotone(self._program, self._result, [_END], *ends)
        return monotone & (first >= 0) & (last >= first)

    @cached_property
    def sound_directions(self) -> set[int]:
        """Those, of -1 and 1, in which `surely_rises` holds whoever moves, and however far."""
        if not self._reads_no_person:
            return set()
        ways, anyone = np.array([-1, 1]), np.zeros((2, self.columns[0] + 1))
        return set(ways[self.surely_rises(anyone, ways / _FAR, ways * _FAR)].tolist())

    def _inputs(self, profiles: Floats, ends: Floats) -> Floats:
        inputs = np.empty((self._program.inputs, len(profiles), ends.shape[1]))
        inputs[_END], inputs[_START:] = ends, profiles[:, self.columns].T[:, :, None]
        return inputs.reshape(len(inputs), inputs[_END].size).T


def _step(assembler: Assembler, start: Variable, end: Variable) -> int:
    """After minus before. An ordinal's is in levels, unless those are all numbers."""
    if start.has_levels and not start.ordered:
        raise RecourseError(
            'A category has no `step`. Read `to`, as in: 500 if to == "own" else 100.'
        )
    if start.has_levels and not start.is_numbered:
        start, end = (Variable(side.register, special=(UNSEEN,)) for side in (start, end))
    return assembler.emit(parse("end - start"), {"start": start, "end": end})
