"""Finding the header, and the wanted columns in it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain

import pandas as pd

from recourse_assets.config.size_limits import MAX_COLUMNS
from recourse_assets.config.sources import Source
from recourse_assets.datasets.spelling import folded, grouped, listed, unspaced
from recourse_assets.errors import RecourseError


def _no_others(header: str) -> bool:
    return False


@dataclass(frozen=True)
class Wanted:
    """The columns to read. `others` picks further ones by their header."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    others: Callable[[str], bool] = _no_others
    stand_ins: Mapping[str, Collection[str]] = field(default_factory=dict)
    """Columns that together may take the place of a required one."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(chain(self.required, *self.stand_ins.values(), self.optional)))

    def likeness(self, row: Sequence[str]) -> tuple[int, int]:
        """How much `row` looks like the header: the names it holds, then its filled cells."""
        cells = {unspaced(cell) for cell in row[:MAX_COLUMNS]}
        found = sum(unspaced(name) in cells for name in self.names)
        return found, sum(bool(cell.strip()) for cell in row)

    def positions(self, header: Sequence[str], path: Source | str) -> list[tuple[str, int]]:
        """Where each wanted column is, in the file's order, under the name that was asked for.

        A name comes twice if the header has it twice; see `without_twins`.
        """
        if len(header) > MAX_COLUMNS:
            raise RecourseError(
                f"{path}: {len(header):,} columns are more than the limit of {MAX_COLUMNS:,}. "
                "Save only those that are used."
            )
        name_at: dict[int, str] = {}
        for key in (str, folded, unspaced):
            found = set(name_at.values())
            asked = grouped((name for name in self.names if name not in found), key)
            for position, cell in enumerate(header):
                if position not in name_at and (names := asked.get(key(cell))):
                    name_at[position] = names[0]
        self._refuse_absent(header, name_at, path)
        for position, cell in enumerate(header):
            name = " ".join(cell.split())
            if name and position not in name_at and self.others(name):
                name_at[position] = name
        return [(name_at[position], position) for position in sorted(name_at)]

    def _refuse_absent(
        self, header: Sequence[str], name_at: dict[int, str], path: Source | str
    ) -> None:
        found = set(name_at.values())
        absent = [
            column
            for name in self.required
            if name not in found
            for column in self.stand_ins.get(name, [name])
            if column not in found
        ]
        if not absent:
            return
        unused = [cell for position, cell in enumerate(header) if position not in name_at and cell]
        close = get_close_matches(absent[0], unused, n=1)
        hint = f" Is {close[0]!r} meant for {absent[0]!r}?" if close else ""
        advice = "Correct the name in the file or in the config"
        if len(header) == 1:
            advice += ", or set format.delimiter"
        raise RecourseError(
            f"{path}: there is no column {listed(absent)}. The header has {listed(header, 30)}."
            f"{hint} {advice}."
        )


def without_twins(cells: pd.DataFrame, path: Source | str) -> pd.DataFrame:
    """One column for each name. A join often repeats one, which is harmless if the copies agree."""
    repeats = cells.columns.duplicated()
    for name in cells.columns[repeats]:
        first, *others = (column.astype("str") for _, column in cells[name].items())
        if not all(map(first.equals, others)):
            raise RecourseError(
                f"{path}: {1 + len(others)} columns are named {name!r}, and they differ. "
                "Rename or remove one."
            )
    return cells.loc[:, ~repeats] if repeats.any() else cells
