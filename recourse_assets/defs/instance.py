"""The Dagster instance that `recourse run` and `recourse ui` share, inside the home."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import dagster as dg
import yaml
from filelock import FileLock

from recourse_assets.defs.cluster.services import postgres_url, require_services
from recourse_assets.errors import RecourseError
from recourse_assets.storage.atomic import write_atomically
from recourse_assets.storage.fingerprints import digest
from recourse_assets.storage.locations import DAGSTER_DATABASE, Locations, read_as_url

DEFAULTS = Path(__file__).with_name("dagster.yaml")
DATABASES = ("history/runs.db", "history/runs/index.db", "schedules/schedules.db")
POSTGRES = {"postgres": {"postgres_url": {"env": DAGSTER_DATABASE}}}


def open_instance(locations: Locations) -> dg.DagsterInstance:
    """Also points DAGSTER_HOME at it, for the processes that this one starts."""
    require_services(locations)
    if url := locations.dagster_database:
        os.environ[DAGSTER_DATABASE] = postgres_url(url, DAGSTER_DATABASE)
    home = _fit_for_urls(locations.home) / "dagster"
    home.mkdir(parents=True, exist_ok=True)
    os.environ.update(DAGSTER_HOME=str(home), DAGSTER_DISABLE_TELEMETRY="1")
    # Two first runs at once would both create Dagster's tables.
    with FileLock(home / "opening.lock"):
        _write_settings(home / "dagster.yaml", locations)
        if not locations.dagster_database:
            _require_sound_databases(home)
        return dg.DagsterInstance.get()


def _fit_for_urls(home: Path) -> Path:
    """Dagster quotes no path in its URLs, so it gets a link to a home that needs quoting."""
    if read_as_url(home) == home:
        return home
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    link = cache / "recourse-assets" / digest(bytes(home))[:16]
    for folder in (home, link.parent):
        folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(home)
    return link


def _require_sound_databases(home: Path) -> None:
    for file in filter(Path.is_file, map(home.joinpath, DATABASES)):
        if damage := _damage(file):
            raise RecourseError(
                f"Dagster's database {file} is damaged ({damage}). Stop `recourse ui`, move the "
                f"folder {file.relative_to(home).parts[0]} out of {home}, and run again. That "
                "loses only Dagster's record of past runs: results and paid answers are elsewhere."
            )


def _damage(file: Path) -> str | None:
    try:
        with closing(sqlite3.connect(file, timeout=30)) as database:
            [(finding,)] = database.execute("PRAGMA quick_check(1)")
    except sqlite3.DatabaseError as error:
        # A full disk or a lock is no damage, and Dagster will meet it too.
        return None if isinstance(error, sqlite3.OperationalError) else str(error)
    return None if finding == "ok" else str(finding).splitlines()[-1]


def _write_settings(path: Path, locations: Locations) -> None:
    """The defaults, under whatever the user has changed in the file."""
    try:
        current = yaml.safe_load(path.read_text()) or {} if path.exists() else {}
        settings = yaml.safe_load(DEFAULTS.read_text()) | current
    except (yaml.YAMLError, UnicodeDecodeError, TypeError) as error:
        raise RecourseError(
            f"{path} holds no valid settings. Correct it, or delete it to get the defaults."
        ) from error
    if locations.dagster_database:
        settings["storage"] = POSTGRES
    elif settings.get("storage") == POSTGRES:
        del settings["storage"]
    if settings != current:
        write_atomically(path, yaml.safe_dump(settings).encode())
