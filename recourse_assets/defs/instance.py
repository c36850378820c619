"""The Dagster instance that `recourse run` and `recourse ui` share, inside the home."""

import os
from pathlib import Path

import dagster as dg
import yaml
from filelock import FileLock

from recourse_assets.defs.cluster.services import postgres_url, require_services
from recourse_assets.storage.atomic import write_atomically
from recourse_assets.storage.locations import DAGSTER_DATABASE, Locations

DEFAULTS = Path(__file__).with_name("dagster.yaml")
POSTGRES = {"postgres": {"postgres_url": {"env": DAGSTER_DATABASE}}}


def open_instance(locations: Locations) -> dg.DagsterInstance:
    """Also points DAGSTER_HOME at it, for the processes that this one starts."""
    require_services(locations)
    if url := locations.dagster_database:
        os.environ[DAGSTER_DATABASE] = postgres_url(url, DAGSTER_DATABASE)
    home = locations.home / "dagster"
    home.mkdir(parents=True, exist_ok=True)
    os.environ.update(DAGSTER_HOME=str(home), DAGSTER_DISABLE_TELEMETRY="1")
    # Two first runs at once would both create Dagster's tables.
    with FileLock(home / "opening.lock"):
        _write_settings(home / "dagster.yaml", locations)
        return dg.DagsterInstance.get()


def _write_settings(path: Path, locations: Locations) -> None:
    """The defaults, under whatever the user has changed in the file."""
    current = yaml.safe_load(path.read_text()) or {} if path.exists() else {}
    settings = yaml.safe_load(DEFAULTS.read_text()) | current
    if locations.dagster_database:
        settings["storage"] = POSTGRES
    elif settings.get("storage") == POSTGRES:
        del settings["storage"]
    if settings != current:
        write_atomically(path, yaml.safe_dump(settings).encode())
