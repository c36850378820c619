"""Connections, transactions and migrations: all that differs between SQLite and Postgres."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError

from recourse_assets.errors import RecourseError
from recourse_assets.labelling.store.tables import VERSION, VERSION_TABLE

MIGRATIONS = Path(__file__).with_name("migrations")
LOCK_WAIT_SECONDS = 120

_TAKE_WRITE_LOCK = {
    "sqlite": "BEGIN IMMEDIATE",
    # The time-out frees the lock of a machine that vanished in the middle of a transaction.
    "postgresql": "SET LOCAL idle_in_transaction_session_timeout = '60s'; "
    "SELECT pg_advisory_xact_lock(hashtext('recourse_label_store'))",
}
_CLOCK = {
    "sqlite": "(julianday('now') - 2440587.5) * 86400",
    "postgresql": "CAST(extract(epoch FROM clock_timestamp()) AS double precision)",
}
# A commit survives a power cut, and 64 MB of cache hold the indexes.
_SQLITE_SETTINGS = "PRAGMA synchronous = FULL; PRAGMA cache_size = -64000"
_alembic_in_use = threading.Lock()  # Alembic keeps its context in module globals


class StoreError(RecourseError):
    """The database can't be reached, read or written."""


class Database:
    def __init__(self, url: str) -> None:
        self.engine = _engine(url)
        self.place = self.engine.url.set(query={}).render_as_string(hide_password=True)
        self.now = sa.literal_column(f"({_CLOCK[self.engine.name]})", sa.Double)
        """The database's clock, which all machines share."""

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise StoreError(
                f"The label store {self.place} can't be used: {str(error.orig).strip()}. "
                "Check that it is reachable and undamaged and that its disk has room, then run "
                "again. Don't delete it: it holds the answers that were paid for."
            ) from error

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that excludes every other writer, in any process on any machine."""
        with self.reading() as connection:
            connection.exec_driver_sql(_TAKE_WRITE_LOCK[self.engine.name])
            yield connection
            connection.commit()

    def migrate(self) -> None:
        with self.reading() as connection:
            if self._version(connection) == VERSION:
                return
            if self.engine.name == "sqlite":
                _use_write_ahead_log(connection)
        with _alembic_in_use, self.writing() as connection:
            if self._version(connection) != VERSION:
                _upgrade(connection)

    def _version(self, connection: sa.Connection) -> str | None:
        if not sa.inspect(connection).has_table(VERSION_TABLE):
            return None
        found = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
        if found is not None and found > VERSION:
            raise RecourseError(
                f"The label store {self.place} has schema version {found}, and this release "
                f"reads up to {VERSION}. Upgrade recourse-assets; the store was left as it is."
            )
        return found


def _engine(text: str) -> sa.Engine:
    advice = "Use sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE."
    try:
        url = sa.make_url(text)
    except (ArgumentError, ValueError) as error:
        raise RecourseError(f"The label store's URL is not a database URL. {advice}") from error
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg2")
    if url.get_backend_name() == "postgresql":
        try:
            return sa.create_engine(url, pool_pre_ping=True, isolation_level="READ COMMITTED")
        except (ImportError, ArgumentError) as error:
            raise RecourseError(
                f"The label store's driver is missing ({error}). "
                "Run pip install 'recourse-assets[postgres]' and use a postgresql:// URL."
            ) from error
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise RecourseError(f"The label store must be an SQLite file or Postgres. {advice}")
    try:
        Path(str(url.database)).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"Can't make the folder of the label store {url}: {error}.") from error
    options = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
    engine = sa.create_engine(url, connect_args=options)
    sa.event.listen(engine, "connect", lambda driver, _: driver.executescript(_SQLITE_SETTINGS))
    return engine


def _use_write_ahead_log(connection: sa.Connection) -> None:
    """Let readers and a writer work at once. SQLite doesn't wait for this one lock by itself."""
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
            return
        except DBAPIError as error:
            if "locked" not in str(error.orig) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, VERSION)
