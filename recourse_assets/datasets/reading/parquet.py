"""A Parquet file, or a folder of them that is partitioned as Hive, Spark and pandas do it."""

import io
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
from fsspec import AbstractFileSystem

from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.spelling import listed
from recourse_assets.errors import RecourseError

_BLANK_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TABLE_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata": "Iceberg"}

Rows = tuple[pd.DataFrame, list[str]]
"""The wanted columns, and the names of those that were left out for holding lists or bytes."""


def file_rows(file: IO[bytes], place: str, wanted: Wanted, *, header_only: bool) -> Rows:
    rows, opaque = _part(file, place, wanted, {}, header_only)
    return _as_frame(rows), opaque


def folder_rows(
    files: AbstractFileSystem, folder: str, place: str, wanted: Wanted, *, header_only: bool
) -> Rows:
    parts, opaque = [], []
    for path, inner in _data_files(files, folder, place).items():
        content, part = io.BytesIO(files.cat_file(path)), f"{place}/{inner}"
        try:
            rows, left_out = _part(content, part, wanted, _keys(inner), header_only)
        except (pa.ArrowException, OSError) as error:
            raise RecourseError(
                f"{part}: can't be read as a Parquet file ({error}). Write it again or move it out."
            ) from error
        parts.append(rows)
        opaque += left_out
    try:
        whole = pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException as error:
        raise RecourseError(
            f"{place}: its files give a column different types ({error}). Write them with one."
        ) from error
    return _as_frame(whole), list(dict.fromkeys(opaque))


def _data_files(files: AbstractFileSystem, folder: str, place: str) -> dict[str, PurePosixPath]:
    """Each with its path inside the folder."""
    found = {path: PurePosixPath(path).relative_to(folder) for path in files.find(folder)}
    for log in _TABLE_LOGS.keys() & {inner.parts[0] for inner in found.values()}:
        raise RecourseError(
            f"{place}: the files of this {_TABLE_LOGS[log]} table include rows that were deleted. "
            "Export it as plain Parquet, or read it with `sql`."
        )
    data = {path: inner for path, inner in found.items() if not any(map(_is_hidden, inner.parts))}
    if not data:
        raise RecourseError(f"{place}: the folder holds no Parquet file. Correct the path.")
    return data


def _is_hidden(name: str) -> bool:
    return name.startswith(("_", ".")) and "=" not in name


def _keys(inner: PurePosixPath) -> dict[str, str | None]:
    """They stay text, as in a CSV file: the branch 007 is not the branch 7."""
    pairs = (unquote(name).split("=", 1) for name in inner.parent.parts if "=" in name)
    return {key: None if value == _BLANK_PARTITION else value for key, value in pairs}


def _part(
    source: IO[bytes], place: str, wanted: Wanted, keys: Mapping[str, str | None], header_only: bool
) -> tuple[pa.Table, list[str]]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(source) as file:
        schema = file.schema_arrow
        added = [key for key in keys if key not in schema.names]
        positions = wanted.positions([*schema.names, *added], place)
        fields = [
            (name, schema[position]) for name, position in positions if position < len(schema)
        ]
        opaque = [name for name, field in fields if _is_opaque(field.type)]
        if needed := [name for name in opaque if name in wanted.required]:
            raise RecourseError(f"{place}: {listed(needed)} must hold plain numbers or text.")
        plain = [field for name, field in fields if name not in opaque]
        columns = list(dict.fromkeys(field.name for field in plain))
        rows = pa.schema(plain).empty_table() if header_only else file.read(columns)
    for key in added:
        rows = rows.append_column(key, pa.repeat(pa.scalar(keys[key], pa.string()), len(rows)))
    return rows, opaque


def _is_opaque(kind: pa.DataType) -> bool:
    return pa.types.is_nested(kind) or kind in (pa.binary(), pa.large_binary())


def _as_frame(rows: pa.Table) -> pd.DataFrame:
    # As floats, long identifiers in a column with a blank would lose their last digits.
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return rows.to_pandas(ignore_metadata=True, types_mapper=exact.get)
