"""Finding out at once, and in plain words, what a deployment lacks."""

from importlib.util import find_spec

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError

from recourse_assets.errors import RecourseError
from recourse_assets.storage.locations import BROKER, DAGSTER_DATABASE, LABEL_STORE, Locations

CONNECT_SECONDS = 10
_MODULES = {"celery": ("dagster_celery", "redis"), "postgres": ("dagster_postgres",)}


def require_extras(*extras: str) -> None:
    if missing := [extra for extra in extras if not all(map(find_spec, _MODULES[extra]))]:
        raise RecourseError(
            "This needs packages that are not installed. "
            f"Run pip install 'recourse-assets[{','.join(missing)}]'."
        )


def require_services(locations: Locations) -> None:
    if locations.broker:
        require_extras("celery", "postgres")
        from recourse_assets.defs.cluster.broker import Broker

        _require_shared_databases(locations)
        Broker(locations.broker).workers()
        require_postgres(locations.label_store, LABEL_STORE)
    if locations.dagster_database:
        require_extras("postgres")
        require_postgres(locations.dagster_database, DAGSTER_DATABASE)


def postgres_url(url: str, variable: str) -> str:
    """With the driver that dagster-postgres installs, which is not SQLAlchemy's default."""
    try:
        address = sa.make_url(url)
        if address.get_backend_name() not in ("postgres", "postgresql"):
            raise ValueError
    except (ArgumentError, ValueError):
        raise RecourseError(
            f"{variable} is not a Postgres URL. Use postgresql://USER:PASSWORD@HOST/DATABASE."
        ) from None
    return address.set(drivername="postgresql+psycopg2").render_as_string(hide_password=False)


def require_postgres(url: str, variable: str) -> None:
    engine = sa.create_engine(
        postgres_url(url, variable),
        poolclass=sa.NullPool,
        connect_args={"connect_timeout": CONNECT_SECONDS},
    )
    try:
        engine.connect().close()
    except DBAPIError as error:
        cause = str(error.orig).strip().splitlines()[0]
        raise RecourseError(
            f"Postgres can't be used: {cause}. Start it, or correct {variable}."
        ) from None


def _require_shared_databases(locations: Locations) -> None:
    urls = {LABEL_STORE: locations.label_store, DAGSTER_DATABASE: locations.dagster_database}
    if local := [name for name, url in urls.items() if not url or url.startswith("sqlite")]:
        raise RecourseError(
            f"{BROKER} is set, but workers on other machines can't share an SQLite file. Set "
            f"{' and '.join(local)} to postgresql://USER:PASSWORD@HOST/DATABASE, or unset "
            f"{BROKER} and use `recourse cluster`."
        )
