"""A file's cells before they are typed, with what messages need to point at one."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from recourse_assets.arrays import Ints, Mask
from recourse_assets.config.file_format import FormatKeys, Mark
from recourse_assets.config.sources import Source
from recourse_assets.datasets.spelling import counted
from recourse_assets.errors import RecourseError

_NAMED_COLUMNS = 5


@dataclass(frozen=True, eq=False)
class Table:
    """The index of `cells` is each row's number in the file. Readers leave notes on it."""

    path: Source
    cells: pd.DataFrame
    settings: FormatKeys
    unit: str = "row"
    usual_decimal: Mark | None = "."
    """The decimal mark that this kind of file has unless its numbers show another."""
    _noted: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def notes(self) -> tuple[str, ...]:
        lines = []
        for text, counts in self._noted.items():
            places = _columns_in_words(counts)
            lines.append(f"{self.path.name}: {text}" + (f" in {places}." if places else ""))
        return tuple(lines)

    def note(self, text: str) -> None:
        self._noted.setdefault(text, {})

    def tally(self, deed: str, column: str, rows: Mask) -> None:
        """Count `rows` in one note for all the columns that `deed` was done in."""
        if count := int(rows.sum()):
            self._noted.setdefault(deed, {})[column] = count

    def note_rows(self, rows: Mask, text: str) -> None:
        """Note `text` if any of `rows` is set. Its `{}` becomes how many, and where."""
        if rows.any():
            self.note(text.replace("{}", rows_in_words(self.cells.index[rows], self.unit), 1))

    def quote(self, column: str, rows: Mask) -> str:
        """The first of `rows`: "line 7, column 'age': 'old'"."""
        first = int(np.argmax(rows))
        value = self.cells[column].iloc[[first]].astype("str").fillna("").item().strip()[:60]
        return f"{self.unit} {self.cells.index[first]}, column {column!r}: {value!r}"

    def refuse(self, column: str, rows: Mask, problem: str) -> None:
        """Raise about the first of `rows`, if any is set."""
        if count := int(rows.sum()):
            others = f" ({count:,} rows have this fault.)" if count > 1 else ""
            raise RecourseError(f"{self.path}, {self.quote(column, rows)} {problem}{others}")

    def in_sorted_order(self) -> Self:
        """For rows that come in no promised order, which must not count as a change."""
        cells = self.cells.sort_values(list(self.cells), key=_by_value)
        return replace(self, cells=cells.set_axis(self.cells.index))

    def distinct(self, column: str) -> tuple[Ints, pd.Series]:
        """Each row's position among the column's distinct texts, and those texts, trimmed.

        Work on the distinct texts, then spread the result with `result[codes]`.
        """
        codes, values = pd.factorize(self.cells[column], use_na_sentinel=False)
        return codes, pd.Series(values).astype("str").fillna("").str.strip()


def _by_value(column: pd.Series) -> pd.Series:
    """A category would sort by the order in which its writer met the levels."""
    return column if pd.api.types.is_numeric_dtype(column) else column.astype("str")


def as_pandas(frame: Any, name: str) -> pd.DataFrame:
    converted = frame.to_pandas() if hasattr(frame, "to_pandas") else frame
    if not isinstance(converted, pd.DataFrame):
        raise RecourseError(
            f"`{name}` is a {type(frame).__name__}. Give a pandas or polars DataFrame, or read a "
            "file with load_dataset."
        )
    return converted


def _columns_in_words(counts: dict[str, int]) -> str:
    """The most affected columns by name, and the rest in sum."""
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    parts = [f"{name} ({counted(rows, 'row')})" for name, rows in ranked[:_NAMED_COLUMNS]]
    if rest := [rows for _, rows in ranked[_NAMED_COLUMNS:]]:
        parts.append(f"and {counted(len(rest), 'more column')} ({counted(sum(rest), 'cell')})")
    return ", ".join(parts)


def rows_in_words(numbers: Any, unit: str) -> str:
    first = "the first at " if len(numbers) > 1 else ""
    return f"{counted(len(numbers), 'row')} ({first}{unit} {numbers[0]})"
