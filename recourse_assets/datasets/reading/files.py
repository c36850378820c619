"""Opening a CSV, TSV, xlsx or Parquet file as a table of untyped cells."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa

from recourse_assets.config.file_format import FileFormat, FormatKeys
from recourse_assets.datasets.reading.headers import Wanted, without_twins
from recourse_assets.datasets.reading.rows import RowFilter, as_columns
from recourse_assets.datasets.reading.sources import sheet_source, text_source
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.spelling import counted, listed
from recourse_assets.errors import RecourseError

WORKBOOKS = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".json", ".jsonl", ".pkl", ".feather")
_DAMAGE = (BadZipFile, EOFError, KeyError, ParseError, pa.ArrowException, zlib.error)


def read_table(
    path: Path, file_format: FileFormat, wanted: Wanted, *, first_rows: int | None = None
) -> Table:
    """The wanted columns of the file, in all of its rows or the `first_rows`."""
    settings, suffix = file_format.of(path), path.suffix.lower()
    if suffix in _UNSUPPORTED:
        raise RecourseError(f"{path}: can't read {suffix} files. Save it as CSV, xlsx or Parquet.")
    with _explained(path, settings):
        if suffix in _PARQUET:
            return _read_parquet(path, settings, wanted, first_rows)
        open_source = sheet_source if suffix in WORKBOOKS else text_source
        with open_source(path, settings, wanted) as source:
            start, header = source.header
            positions = wanted.positions(header, path)
            data_rows = RowFilter(header, path, source.unit)
            cells = as_columns(islice(data_rows(source.below), first_rows), len(header), positions)
    table = Table(path, without_twins(cells, path), settings, source.unit, source.usual_decimal)
    if start > 1:
        table.note(f"left out {counted(start - 1, source.unit)} above the header.")
    for note in data_rows.notes():
        table.note(note)
    return table


def table_from_frame(
    frame: pd.DataFrame, path: Path, settings: FormatKeys, wanted: Wanted
) -> Table:
    positions = wanted.positions([str(column) for column in frame.columns], path)
    cells = frame.iloc[:, [at for _, at in positions]]
    cells = without_twins(cells.set_axis([name for name, _ in positions], axis="columns"), path)
    return Table(path, cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), settings)


def _read_parquet(
    path: Path, settings: FormatKeys, wanted: Wanted, first_rows: int | None
) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        schema = file.schema_arrow
        fields = [(name, schema[at]) for name, at in wanted.positions(schema.names, path)]
        opaque = [name for name, field in fields if _is_opaque(field.type)]
        if needed := [name for name in opaque if name in wanted.required]:
            raise RecourseError(f"{path}: {listed(needed)} must hold plain numbers or text.")
        plain = [field for name, field in fields if name not in opaque]
        columns = list(dict.fromkeys(field.name for field in plain))
        rows = pa.schema(plain).empty_table() if first_rows == 0 else file.read(columns)
    # As floats, long identifiers in a column with a blank would lose their last digits.
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    frame = rows[:first_rows].to_pandas(ignore_metadata=True, types_mapper=exact.get)
    table = table_from_frame(frame, path, settings, wanted)
    if opaque:
        table.note(f"left out the columns {listed(opaque)}, which hold lists or bytes.")
    return table


def _is_opaque(kind: pa.DataType) -> bool:
    return pa.types.is_nested(kind) or kind in (pa.binary(), pa.large_binary())


@contextmanager
def _explained(path: Path, settings: FormatKeys) -> Iterator[None]:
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
