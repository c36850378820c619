"""From the rows below a header to columns, leaving out the rows that hold no data."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recourse_assets.datasets.reading.table import rows_in_words
from recourse_assets.errors import RecourseError

Row = tuple[int, list[str]]
"""A row's number in the file, and its cells."""

_CELLS_AT_ONCE = 20_000
_LONGEST_FOOTER = 10
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


class RowFilter:
    """Passes on the rows of data, each as wide as the header, and records what it did."""

    def __init__(self, header: list[str], path: Path, unit: str) -> None:
        self._header, self._path, self._unit = header, path, unit
        self._touched: dict[str, list[int]] = defaultdict(list)

    def notes(self) -> list[str]:
        return [
            text.format(rows_in_words(numbers, self._unit))
            for text, numbers in self._touched.items()
        ]

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        width = len(self._header)
        # Only the end of the file shows whether a doubtful row was a footer, so it has to wait.
        waiting: list[Row] = []
        for row in rows:
            cells = row[1]
            if len(cells) != width or cells == self._header or _is_doubtful(cells):
                waiting.append(row)
                continue
            if waiting:
                yield from self._mended(waiting)
                waiting = []
            yield row
        yield from self._mended(self._without_footer(waiting))

    def _without_footer(self, last: list[Row]) -> list[Row]:
        kept: list[Row] = []
        after_a_gap = False
        for position, (number, cells) in enumerate(last):
            filled = [cell.strip() for cell in cells if cell.strip()]
            after_a_gap |= not filled
            set_apart = after_a_gap or len(cells) < len(self._header)
            remark = len(filled) == 1 and len(self._header) > 2 and set_apart
            total = bool(filled) and _TOTAL.fullmatch(filled[0])
            if (remark or total) and len(last) - position <= _LONGEST_FOOTER:
                self._touched["left out {} of totals or remarks below the data."].append(number)
            else:
                kept.append((number, cells))
        return kept

    def _mended(self, rows: list[Row]) -> Iterator[Row]:
        width = len(self._header)
        for number, cells in rows:
            if not "".join(cells).strip():
                self._touched["left out {} with nothing in any cell."].append(number)
            elif cells == self._header:
                self._touched["left out {} repeating the header."].append(number)
            elif len(cells) < width and cells[0].startswith("#"):
                self._touched["left out {} of comment."].append(number)
            elif "".join(cells[width:]).strip():
                raise RecourseError(
                    f"{self._path}, {self._unit} {number}: {len(cells)} cells under a header of "
                    f"{width}. Put quotes around a value that holds the delimiter, or name the "
                    "extra column."
                )
            else:
                if len(cells) < width:
                    self._touched["{} ended early; the absent cells are blank."].append(number)
                yield number, (cells + [""] * width)[:width]


def _is_doubtful(cells: list[str]) -> bool:
    """A quick test that every empty row, remark and total passes, and few rows of data do."""
    first = cells[0].strip() or "".join(cells).strip()
    if not first or (first[0] in "tTgGsS" and _TOTAL.fullmatch(first)):
        return True
    return len(cells) > 2 and not cells[1] and cells.count("") == len(cells) - 1


def as_columns(rows: Iterator[Row], width: int, positions: Mapping[str, int]) -> pd.DataFrame:
    """The cells at `positions` as text columns. Few rows are Python objects at any one time."""
    pieces: dict[str, list[pa.Array]] = {name: [] for name in positions}
    numbers: list[Sequence[int] | np.ndarray] = [np.empty(0, dtype=int)]
    while chunk := list(islice(rows, max(500, _CELLS_AT_ONCE // width))):
        numbers.append(np.array([number for number, _ in chunk]))
        lists = pa.array([cells for _, cells in chunk], pa.list_(pa.large_string()))
        for name, position in positions.items():
            pieces[name].append(pc.list_element(lists, position))
    columns = {
        name: pd.array(pa.chunked_array(arrays, pa.large_string()), dtype="str")
        for name, arrays in pieces.items()
    }
    return pd.DataFrame(columns, index=np.concatenate(numbers), copy=False)
