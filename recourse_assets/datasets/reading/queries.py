"""The rows of a SQL query. The database's URL never gets into a message."""

import os
from functools import partial

import pandas as pd
import sqlalchemy as sa

from recourse_assets.config.sources import Query
from recourse_assets.errors import RecourseError
from recourse_assets.storage.urls import discreetly, without_secrets

_ROWS_AT_ONCE = 20_000
# Whatever the database, the transaction is never committed.
_READ_ONLY = {
    **dict.fromkeys(("postgresql", "mysql", "mariadb", "oracle"), "SET TRANSACTION READ ONLY"),
    "sqlite": "PRAGMA query_only = ON",
}


def query_rows(query: Query) -> pd.DataFrame:
    url = _url(query.url_env)
    # An unescaped @ in a password leaves the rest of it in the host.
    login = [url.password, url.username, url.database, *(url.host or "").split("@")]
    login += [value for values in url.normalized_query.values() for value in values]

    def unreachable(error: Exception) -> str:
        return (
            f"Can't connect to the database in ${query.url_env}: {_cause(error, login)}. Check "
            "the URL, that its driver is installed and that the server is up."
        )

    def refused(error: Exception) -> str:
        return f"{query} failed: {_cause(error, [url.password])}. Correct it in the config."

    with discreetly(partial(_connection, url), unreachable) as connection:
        return discreetly(partial(_rows, connection, query.query), refused)


def _url(variable: str) -> sa.URL:
    if not (text := os.environ.get(variable)):
        raise RecourseError(f"${variable} is not set. Set it to the database's SQLAlchemy URL.")
    url = discreetly(
        partial(sa.make_url, text),
        lambda _: f"${variable} is not a database URL. Use KIND://USER:PASSWORD@HOST/DATABASE.",
    )
    is_postgres = url.drivername in ("postgres", "postgresql")
    return url.set(drivername="postgresql+psycopg2") if is_postgres else url


def _connection(url: sa.URL) -> sa.Connection:
    return sa.create_engine(url, poolclass=sa.NullPool).connect()


def _rows(connection: sa.Connection, query: str) -> pd.DataFrame:
    if read_only := _READ_ONLY.get(connection.dialect.name):
        connection.exec_driver_sql(read_only)
    # With no parameters, a % or a colon in the query means what it does in SQL.
    as_written = connection.execution_options(no_parameters=True, stream_results=True)
    result = as_written.exec_driver_sql(query)
    pieces = [
        # As floats, long identifiers in a column with a blank would lose their last digits.
        pd.DataFrame(rows, dtype=object).convert_dtypes()
        for rows in result.partitions(_ROWS_AT_ONCE)
    ]
    names = list(result.keys())
    if not pieces:
        return pd.DataFrame(columns=names)
    return pd.concat(pieces, ignore_index=True).convert_dtypes().set_axis(names, axis="columns")


def _cause(error: Exception, secrets: list[str | None]) -> str:
    return without_secrets(str(getattr(error, "orig", error)), secrets)
