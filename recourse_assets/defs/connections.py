"""Keeping Dagster's SQLite files open during a run.

Dagster opens and closes them for every event, and each close syncs the file to disk.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import sqlalchemy as sa


@contextmanager
def reusing_connections(folder: str) -> Iterator[None]:
    """To the SQLite files under `folder`. Other databases, the label store too, are left alone."""
    idle: dict[str, list[sqlite3.Connection]] = defaultdict(list)

    class Reusable(sqlite3.Connection):
        file: str

        def close(self) -> None:
            self.rollback()
            idle[self.file].append(self)

    def connect(dialect: sa.Dialect, _: Any, arguments: list[str], options: dict[str, Any]) -> Any:
        if dialect.name != "sqlite" or not (file := arguments[0]).startswith(f"{folder}/"):
            return None
        try:
            return idle[file].pop()
        except IndexError:
            shared: dict[str, Any] = options | {"factory": Reusable, "check_same_thread": False}
        connection = sqlite3.connect(file, **shared)
        connection.file = file
        # With Dagster's write-ahead log, a power cut can cost the last events but damages nothing.
        connection.execute("PRAGMA synchronous = NORMAL")
        return connection

    sa.event.listen(sa.Engine, "do_connect", connect)
    try:
        yield
    finally:
        sa.event.remove(sa.Engine, "do_connect", connect)
        for connection in chain.from_iterable(idle.values()):
            sqlite3.Connection.close(connection)
