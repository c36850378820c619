"""The rows of a delimited text file or of a worksheet, as text, and where their header is."""

import csv
import gzip
import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TextIO

from recourse_assets.config.file_format import FormatKeys, Mark
from recourse_assets.config.size_limits import MAX_CHARACTERS_IN_A_LINE, MAX_LINES_ABOVE_HEADER
from recourse_assets.config.sources import Url
from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.reading.rows import Row
from recourse_assets.datasets.spelling import listed
from recourse_assets.errors import RecourseError

_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class TextGrid:
    header: Row
    below: Iterator[Row]
    unit: str
    usual_decimal: Mark | None


@contextmanager
def text_grid(
    content: IO[bytes], path: Path | Url, settings: FormatKeys, wanted: Wanted
) -> Iterator[TextGrid]:
    """The delimiter and the header are those that bring out most of the wanted names."""
    plain: Any = gzip.GzipFile(fileobj=content) if path.suffix.lower() == ".gz" else content
    with io.TextIOWrapper(plain, encoding=settings.codec, newline="") as file:
        lines = _lines(file, path)
        top = list(islice(lines, MAX_LINES_ABOVE_HEADER + 1))
        candidates = [
            (delimiter, row)
            for delimiter in settings.delimiter or _DELIMITERS
            for row in _rows(iter(top), delimiter, path, strict=False)
        ]
        if not any("".join(cells).strip() for _, (_, cells) in candidates):
            raise RecourseError(f"{path}: the file is empty. It needs a header and rows.")
        delimiter, (start, _) = max(candidates, key=lambda pair: wanted.likeness(pair[1][1]))
        rows = _rows(chain(top[start - 1 :], lines), delimiter, path, start=start)
        yield TextGrid(next(rows), rows, "line", "." if delimiter == "," else None)


def _lines(file: TextIO, path: Path | Url) -> Iterator[str]:
    while line := file.readline(MAX_CHARACTERS_IN_A_LINE):
        if len(line) == MAX_CHARACTERS_IN_A_LINE:
            raise RecourseError(
                f"{path}: a line is longer than the limit of {MAX_CHARACTERS_IN_A_LINE:,} "
                "characters. Save the table as CSV, with one row a line."
            )
        yield line


def _rows(
    lines: Iterator[str], delimiter: str, path: Path | Url, *, start: int = 1, strict: bool = True
) -> Iterator[Row]:
    # pandas and pyarrow are faster, but pad a short row or swallow an open quote without a word.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = start
    try:
        for cells in reader:
            yield number, cells
            number = start + reader.line_num
    except csv.Error as error:
        if strict:
            raise RecourseError(
                f"{path}, line {number}: a quote is left open or is followed by text ({error}). "
                'Close it right before the delimiter, and write a quote inside a value as "".'
            ) from error


@contextmanager
def sheet_grid(
    content: IO[bytes], path: Path | Url, settings: FormatKeys, wanted: Wanted
) -> Iterator[TextGrid]:
    """The sheet and the header are those that hold most of the wanted names."""
    from openpyxl import load_workbook

    decimal = settings.decimal or "."
    with closing(load_workbook(content, read_only=True, data_only=True)) as book:
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if settings.sheet is not None and settings.sheet not in sheets:
            raise RecourseError(
                f"{path}: there is no sheet {settings.sheet!r}. "
                f"Set format.sheet to one of {listed(sheets)}."
            )
        headers = {
            title: max(
                islice(_sheet_rows(sheet, decimal), MAX_LINES_ABOVE_HEADER + 1),
                key=lambda row: wanted.likeness(row[1]),
                default=(1, []),
            )
            for title, sheet in sheets.items()
            if settings.sheet in (None, title)
        }
        title = _best_sheet(headers, wanted, path)
        start, header = headers[title]
        below = islice(_sheet_rows(sheets[title], decimal), start, None)
        # A worksheet doesn't store the empty cells at the end of a row.
        padded = ((number, cells + [""] * (len(header) - len(cells))) for number, cells in below)
        trimmed = ((number, cells[: len(header)]) for number, cells in padded)
        yield TextGrid((start, header), trimmed, "row", decimal)


def _best_sheet(headers: dict[str, Row], wanted: Wanted, path: Path | Url) -> str:
    found = {title: wanted.likeness(cells)[0] for title, (_, cells) in headers.items()}
    best = [title for title in found if found[title] == max(found.values())]
    if len(best) > 1 and found[best[0]]:
        raise RecourseError(
            f"{path}: the sheets {listed(best)} all have the columns. Set format.sheet to one."
        )
    return best[0]


def _sheet_rows(sheet: Any, decimal: Mark) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record a size that would cut the sheet short.
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        yield number, [_cell_text(cell, decimal) for cell in cells]


def _cell_text(cell: Any, decimal: Mark) -> str:
    value = cell.value
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value).replace(".", decimal)
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))  # An identifier shown with its zeros.
    return "" if value is None else str(value)
