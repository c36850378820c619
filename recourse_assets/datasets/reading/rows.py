"""From the rows below a header to columns, leaving out the rows that hold no data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recourse_assets.config.sources import Source
from recourse_assets.datasets.reading.table import rows_in_words
from recourse_assets.errors import RecourseError

Row = tuple[int, list[str]]
"""A row's number in the file, and its cells."""

_CELLS_AT_ONCE = 20_000
_LONGEST_FOOTER = 10
_TOTALS = {"total", "total:", "totals", "grand total", "sum"}


class RowFilter:
    """Passes on the rows of data, each as wide as the header, and records what it did."""

    def __init__(self, header: list[str], path: Source, unit: str) -> None:
        self._header, self._path, self._unit = header, path, unit
        self._touched: dict[str, list[int]] = defaultdict(list)

    def notes(self) -> list[str]:
        return [
            text.format(rows_in_words(numbers, self._unit))
            for text, numbers in self._touched.items()
        ]

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        width = len(self._header)
        # Only the end of the file shows whether a row was a footer, so a possible one waits.
        footer: list[Row] = []
        after_a_gap = False
        for number, cells in rows:
            first = cells[0].strip() if cells else ""
            first = first or next((cell.strip() for cell in cells if cell.strip()), "")
            if not first:
                self._touched["left out {} with nothing in any cell."].append(number)
                after_a_gap = True
            elif first.lower() in _TOTALS or (
                (after_a_gap or len(cells) < width) and width > 2 and _is_one_remark(cells)
            ):
                footer.append((number, cells))
            elif footer or len(cells) != width or cells == self._header:
                yield from self._mended([*footer, (number, cells)])
                footer, after_a_gap = [], False
            else:
                after_a_gap = False
                yield number, cells
        if len(footer) > _LONGEST_FOOTER:
            yield from self._mended(footer)
        elif footer:
            self._touched["left out {} of totals or remarks below the data."] = [
                number for number, _ in footer
            ]

    def _mended(self, rows: list[Row]) -> Iterator[Row]:
        width = len(self._header)
        for number, cells in rows:
            if cells == self._header:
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


def _is_one_remark(cells: list[str]) -> bool:
    return sum(bool(cell.strip()) for cell in cells) == 1


def as_columns(
    rows: Iterator[Row], width: int, positions: Sequence[tuple[str, int]]
) -> pd.DataFrame:
    """The cells at `positions` as text columns. Few rows are Python objects at any one time."""
    pieces: dict[int, list[pa.Array]] = {position: [] for _, position in positions}
    numbers: list[Sequence[int] | np.ndarray] = [np.empty(0, dtype=int)]
    while chunk := list(islice(rows, max(500, _CELLS_AT_ONCE // width))):
        numbers.append(np.array([number for number, _ in chunk]))
        lists = pa.array([cells for _, cells in chunk], pa.list_(pa.large_string()))
        for position, arrays in pieces.items():
            arrays.append(pc.list_element(lists, position))
    columns = {
        position: pd.array(pa.chunked_array(arrays, pa.large_string()), dtype="str")
        for position, arrays in pieces.items()
    }
    cells = pd.DataFrame(columns, index=np.concatenate(numbers), copy=False)
    return cells.set_axis([name for name, _ in positions], axis="columns")
