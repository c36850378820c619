"""The cells of any source: a file, a folder, a URL, a query or a frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pandas.util import hash_pandas_object

from recourse_assets.config.file_format import FileFormat
from recourse_assets.config.sources import GivenFrame, Query, Source
from recourse_assets.datasets.reading.files import read_table, table_from_frame
from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.reading.table import Table, as_pandas
from recourse_assets.storage.fingerprints import digest, file_digest, fingerprint


def read_source(source: Source, file_format: FileFormat, wanted: Wanted) -> Table:
    if isinstance(source, Query):
        from recourse_assets.datasets.reading.queries import query_rows

        return table_from_frame(query_rows(source), source, file_format, wanted).in_sorted_order()
    if isinstance(source, GivenFrame):
        frame = as_pandas(source.rows, source.name)
        named = [name for name in frame.index.names if name is not None and name not in frame]
        return table_from_frame(frame.reset_index(named), source, file_format, wanted)
    return read_table(source, file_format, wanted)


@dataclass(frozen=True)
class Snapshot:
    """A source at one moment, so that what is fingerprinted is what is read."""

    digest: str
    table: Callable[[], Table]


def snapshot(source: Source, file_format: FileFormat, wanted: Wanted) -> Snapshot:
    """Only a local file can show that it is unchanged without being read."""
    if isinstance(source, Path) and not source.is_dir():
        return Snapshot(file_digest(source), partial(read_table, source, file_format, wanted))
    table = read_source(source, file_format, wanted)
    rows = hash_pandas_object(table.cells).to_numpy().tobytes()
    return Snapshot(fingerprint(list(table.cells), digest(rows), table.notes), lambda: table)
