"""What a name in a formula stands for."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

UNSEEN = -1
"""The position of a level that is not among the known ones."""


@dataclass(frozen=True)
class Variable:
    """A register, and how to read it. A level is held as its position, and a blank as NaN."""

    register: int
    levels: tuple[str, ...] = ()
    ordered: bool = False
    special: tuple[float, ...] = ()
    """Codes that read as blank."""
    levels_unknown: bool = False
    """A category whose table has not been read. Formulas on it can be checked, but not run."""

    @classmethod
    def of(
        cls, register: int, kind: str, levels: Iterable[str] = (), special: Iterable[float] = ()
    ) -> Self:
        """For a feature of this `kind`."""
        named = tuple(levels)
        unknown = kind == "category" and not named
        return cls(register, named, kind == "ordinal", tuple(special), unknown)

    @property
    def has_levels(self) -> bool:
        return bool(self.levels) or self.levels_unknown

    @cached_property
    def numbers(self) -> tuple[float, ...]:
        """The number that each level's name spells, or NaN."""
        return tuple(map(_spelt, self.levels))

    @property
    def is_numbered(self) -> bool:
        """An ordinal such as ("36", "60"), which arithmetic reads as those numbers."""
        return self.ordered and all(map(math.isfinite, self.numbers))


def _spelt(level: str) -> float:
    try:
        return math.nan if "_" in level else float(level)  # To Python, "18_25" is 1825.
    except ValueError:
        return math.nan
