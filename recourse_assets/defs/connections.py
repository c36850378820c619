"""Keeping Dagster's SQLite files open during a run.

Dagster makes an engine for every event. Each compiles its statements afresh, and syncs the file to
disk when it closes.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import sqlalchemy as sa

from recourse_assets.defs.dagster_internals import sqlite_engines_from


@contextmanager
def reusing_connections() -> Iterator[None]:
    engines: dict[str, sa.Engine] = {}

    def engine_for(url: str, **options: Any) -> sa.Engine:
        if url not in engines:
            engine = engines[url] = sa.create_engine(url, **options | {"poolclass": sa.QueuePool})
            sa.event.listen(engine, "connect", _sync_less)
            closing.callback(engine.dispose)
            # Dagster disposes of an engine after each event, which would empty its pool.
            engine.dispose = lambda: None  # type: ignore[assignment,method-assign,misc]
        return engines[url]

    with ExitStack() as closing, sqlite_engines_from(engine_for):
        yield


def _sync_less(connection: Any, _: Any) -> None:
    """With Dagster's write-ahead log, a power cut can cost the last events but damages nothing."""
    connection.execute("PRAGMA synchronous = NORMAL")
