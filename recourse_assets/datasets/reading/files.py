"""Opening a CSV, TSV, xlsx or Parquet file, here or at a URL, as a table of untyped cells."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import fsspec
import pandas as pd
import pyarrow as pa

from recourse_assets.config.file_format import FileFormat, FormatKeys
from recourse_assets.config.sources import Source, Url
from recourse_assets.datasets.reading import parquet
from recourse_assets.datasets.reading.grids import sheet_grid, text_grid
from recourse_assets.datasets.reading.headers import Wanted, without_twins
from recourse_assets.datasets.reading.rows import RowFilter, as_columns
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.spelling import counted, listed
from recourse_assets.errors import RecourseError
from recourse_assets.storage.urls import file_system, reaching

WORKBOOKS = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".json", ".jsonl", ".pkl", ".feather")
_DAMAGE = (BadZipFile, EOFError, KeyError, ParseError, pa.ArrowException, zlib.error)


def read_table(
    path: Path | Url, file_format: FileFormat, wanted: Wanted, *, first_rows: int | None = None
) -> Table:
    """The wanted columns of the file or Parquet folder, in all of its rows or the `first_rows`."""
    read = partial(_read, path, file_format.of(path), wanted, first_rows)
    return reaching(path, read, f"Can't read {path}") if isinstance(path, Url) else read()


def table_from_frame(
    frame: pd.DataFrame, path: Source, settings: FormatKeys, wanted: Wanted
) -> Table:
    positions = wanted.positions([str(column) for column in frame.columns], path)
    cells = frame.iloc[:, [position for _, position in positions]]
    cells = without_twins(cells.set_axis([name for name, _ in positions], axis="columns"), path)
    return Table(path, cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), settings)


def _read(path: Path | Url, settings: FormatKeys, wanted: Wanted, first_rows: int | None) -> Table:
    suffix, header_only = path.suffix.lower(), first_rows == 0
    if suffix in _UNSUPPORTED:
        raise RecourseError(f"{path}: can't read {suffix} files. Save it as CSV, xlsx or Parquet.")
    files, inner = _file_system(path)
    # A web server answers a request for a file as it does one for a folder.
    is_folder = "http" not in files.protocol and files.isdir(inner)
    if is_folder:
        frame, opaque = parquet.folder_rows(
            files, inner, str(path), wanted, header_only=header_only
        )
    else:
        with _opened(path, files, inner) as file, _explained(path, settings):
            if suffix not in _PARQUET:
                return _read_grid(file, path, settings, wanted, first_rows)
            frame, opaque = parquet.file_rows(file, str(path), wanted, header_only=header_only)
    table = table_from_frame(frame.iloc[:first_rows], path, settings, wanted)
    if opaque:
        table.note(f"left out the columns {listed(opaque)}, which hold lists or bytes.")
    return table.in_sorted_order() if is_folder else table


def _file_system(path: Path | Url) -> tuple[fsspec.AbstractFileSystem, str]:
    if isinstance(path, Path):
        return fsspec.filesystem("file"), path.absolute().as_posix()
    files, inner = file_system(path)
    return files, inner.rstrip("/")


def _opened(path: Path | Url, files: fsspec.AbstractFileSystem, inner: str) -> IO[bytes]:
    if isinstance(path, Url):
        return io.BytesIO(files.cat_file(inner))
    with _explained(path, FormatKeys()):
        return path.open("rb")


def _read_grid(
    file: IO[bytes], path: Path | Url, settings: FormatKeys, wanted: Wanted, first_rows: int | None
) -> Table:
    open_grid = sheet_grid if path.suffix.lower() in WORKBOOKS else text_grid
    with open_grid(file, path, settings, wanted) as grid:
        start, header = grid.header
        positions = wanted.positions(header, path)
        data_rows = RowFilter(header, path, grid.unit)
        cells = as_columns(islice(data_rows(grid.below), first_rows), len(header), positions)
    table = Table(path, without_twins(cells, path), settings, grid.unit, grid.usual_decimal)
    if start > 1:
        table.note(f"left out {counted(start - 1, grid.unit)} above the header.")
    for note in data_rows.notes():
        table.note(note)
    return table


@contextmanager
def _explained(path: Path | Url, settings: FormatKeys) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise RecourseError(
            f"{path}: the text is not {settings.encoding}. Save it as UTF-8, or set "
            'format.encoding, for example to "cp1252" or "utf-16".'
        ) from error
    except FileNotFoundError as error:
        raise RecourseError(f"{path}: no such file. Correct the path.") from error
    except (OSError, *_DAMAGE) as error:
        cause = getattr(error, "strerror", None) or error
        raise RecourseError(
            f"{path}: can't be read as a {path.suffix or 'text'} file ({cause}). "
            "Check the file and its extension, or save it again."
        ) from error
