"""Made-up changes to real people, for labellers to compare.

They come in families: one random change (the cost paper's §3.2), then twins of it that differ
from it in one starting value. A change to any draw here changes the pairs that users have paid
for, so only `Random.random` is used, whose stream Python promises to keep.
"""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np
import pandas as pd

from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode
from recourse_assets.datasets.reference import Column
from recourse_assets.errors import RecourseError

FEATURES_CHANGED = (1,) * 16 + (2, 2, 3, 4)  # Appendix B: 80%, 10%, 5% and 5%
STEPS_IN_SD = (0.5, 1.0, 1.5, 2.0)
TWINS = 3
DONORS_TRIED = 30
BARREN_FAMILIES = 500  # so many in a row with nothing new, and the value space is used up

T = TypeVar("T")
Profile = tuple[float | None, ...]
Moves = tuple[tuple[int, float, float], ...]
"""The position, old value and new value of each feature that changes."""
Recourse = tuple[Profile, Moves]
Drawn = tuple[int, Profile, Moves]
"""A recourse, after the number of its family."""


def synthetic_recourses(data: Dataset) -> pd.DataFrame:
    """One row a recourse: `from.<feature>`, `to.<feature>`, and three numbers that twins share.

    `family` joins a recourse and the twins made from it, `change` those with the same old and
    new values, and `step` those that move the same features by the same amounts. There are
    fewer rows than the config asks for if the features allow no more.
    """
    columns = data.reference.columns
    axes = [_Axis(column, data.features[name].synthetic) for name, column in columns.items()]
    draw = _Draws(axes, data.reference.sample, random.Random(data.config.seed))
    found = list(islice(_distinct_recourses(draw), data.config.comparisons.recourses))
    return as_table(found, data)


def as_table(found: Sequence[Drawn], data: Dataset) -> pd.DataFrame:
    columns = data.reference.columns
    axes = [_Axis(column, "any") for column in columns.values()]
    if len(found) < 2:
        raise RecourseError(
            f"Dataset {data.name!r}: its features allow fewer than two different changes, so "
            "there is nothing to compare. Add a feature that varies, or relax a `synthetic` key."
        )
    families, profiles, changes = zip(*found, strict=True)
    before = np.array(profiles, dtype=float)
    after = before.copy()
    for row, moves in enumerate(changes):
        for position, _, new in moves:
            after[row, position] = new
    steps = [tuple((i, axes[i].step_between(old, new)) for i, old, new in m) for m in changes]
    twins = {"family": families, "change": _numbered(changes), "step": _numbered(steps)}
    sides = decode(before, columns).add_prefix("from."), decode(after, columns).add_prefix("to.")
    return pd.concat([*sides, pd.DataFrame(twins)], axis=1)


@dataclass(frozen=True)
class _Axis:
    """The encoded values that one feature may take."""

    column: Column
    direction: str

    @property
    def is_scale(self) -> bool:
        return self.column.kind in ("integer", "real", "ordinal")

    @property
    def ends(self) -> tuple[float, float]:
        levels = self.column.levels
        return (0, len(levels) - 1) if levels else (self.column.low, self.column.high)

    def signs(self, value: float | None) -> list[int]:
        """The directions in which `value` has room to move."""
        if value is None or value in self.column.special:
            return []
        menu = self.column.values
        low, high = (menu[0], menu[-1]) if menu else self.ends
        down = [-1] if value > low and self.direction != "up" else []
        return down + ([1] if value < high and self.direction != "down" else [])

    def allows(self, old: float, new: float) -> bool:
        """A step can vanish in rounding, when a column's values dwarf its deviation."""
        on_menu = new in self.column.values or not self.column.values
        return old != new and on_menu and {old, new}.isdisjoint(self.column.special)

    def round_step(self, deviations: float) -> float:
        """A whole number, or for a real feature two or three digits; never zero."""
        sd = self.column.sd
        digits = 1 - math.floor(math.log10(sd)) if self.column.kind == "real" and sd else 0
        return max(round(deviations * sd, digits), 10.0**-digits)

    def shifted(self, value: float, step: float) -> float:
        low, high = self.ends
        return min(max(float(f"{value + step:.15g}"), low), high)

    def step_between(self, old: float, new: float) -> object:
        return f"{new - old:.6g}" if self.is_scale else (old, new)


@dataclass(frozen=True)
class _Draws:
    axes: Sequence[_Axis]
    people: Sequence[Profile]
    rng: random.Random

    def family(self) -> Iterator[Recourse]:
        person = self._one_of(self.people)
        movable = [i for i, axis in enumerate(self.axes) if axis.signs(person[i])]
        changed = sorted(self._some_of(movable, self._one_of(FEATURES_CHANGED)))
        moves = tuple(self._move(i, person[i]) for i in changed)  # type: ignore[arg-type]
        if not moves:
            return
        yield person, moves
        starts = list(islice(self._start_twins(person, moves), 1))
        yield from starts
        others = [
            i for i, axis in enumerate(self.axes) if not (i in changed or axis.column.is_action)
        ]
        for position in self._some_of(others, TWINS - len(starts)):
            for value in islice(self._other_values(person, position), 1):
                yield _with(person, position, value), moves

    def _move(self, position: int, old: float) -> tuple[int, float, float]:
        axis = self.axes[position]
        signs = axis.signs(old)
        if step := axis.column.action_step:
            steps = self._one_of(range(1, round(axis.column.high / step) + 1))
            return position, old, axis.shifted(old, steps * step)
        if axis.is_scale and not axis.column.values:
            on_grid = self.rng.random() < 0.5
            size = self._one_of(STEPS_IN_SD) if on_grid else self.rng.random() * STEPS_IN_SD[-1]
            return position, old, axis.shifted(old, self._one_of(signs) * axis.round_step(size))
        low, high = map(int, axis.ends)
        options: Sequence[float] = axis.column.values or range(low, high + 1)
        allowed = [new for new in options if (new > old) - (new < old) in signs]
        return position, old, float(self._one_of(allowed))

    def _start_twins(self, person: Profile, moves: Moves) -> Iterator[Recourse]:
        """The same person taking the same step, from where someone else stands."""
        for position, old, new in self._some_of([m for m in moves if self.axes[m[0]].is_scale], 1):
            axis = self.axes[position]
            for start in self._other_values(person, position):
                end = axis.shifted(start, new - old)
                if axis.step_between(start, end) == axis.step_between(old, new):
                    moved = tuple((position, start, end) if m[0] == position else m for m in moves)
                    yield _with(person, position, start), moved

    def _other_values(self, person: Profile, position: int) -> Iterator[float]:
        for _ in range(DONORS_TRIED):
            value = self._one_of(self.people)[position]
            if value is not None and value != person[position]:
                yield value

    def _one_of(self, options: Sequence[T]) -> T:
        return options[int(self.rng.random() * len(options))]

    def _some_of(self, options: Sequence[T], count: int) -> list[T]:
        return sorted(options, key=lambda _: self.rng.random())[:count]


def _distinct_recourses(draw: _Draws) -> Iterator[Drawn]:
    seen: set[Recourse] = set()
    family = last_fruitful = 0
    while draw.people and family - last_fruitful < BARREN_FAMILIES:
        for person, moves in draw.family():
            if (person, moves) not in seen and all(
                draw.axes[i].allows(*move) for i, *move in moves
            ):
                seen.add((person, moves))
                last_fruitful = family
                yield family, person, moves
        family += 1


def _with(person: Profile, position: int, value: float) -> Profile:
    return (*person[:position], value, *person[position + 1 :])


def _numbered(values: Sequence[object]) -> list[int]:
    numbers: dict[object, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]
