"""Where a deployment keeps things. These come from the environment, since URLs hold passwords."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from recourse_assets.errors import RecourseError

ARTIFACTS, LABEL_STORE = "RECOURSE_ARTIFACTS", "RECOURSE_LABEL_STORE"
DAGSTER_DATABASE, BROKER = "RECOURSE_DAGSTER_DATABASE", "RECOURSE_BROKER"
LABELS_FILE = "labels.sqlite"


@dataclass(frozen=True)
class Locations:
    home: Path
    artifacts: str = field(repr=False)
    label_store: str = field(repr=False)
    dagster_database: str | None = field(default=None, repr=False)
    broker: str | None = field(default=None, repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        """What the environment leaves unset comes from the home's cluster, while one runs."""
        home = home_folder()
        published = ClusterFolder(home).settings()

        def setting(name: str) -> str | None:
            return os.environ.get(name) or published.get(name)

        return cls(
            home=home,
            artifacts=setting(ARTIFACTS) or str(home / "artifacts"),
            label_store=setting(LABEL_STORE) or own_label_store(home),
            dagster_database=setting(DAGSTER_DATABASE),
            broker=setting(BROKER),
        )


def home_folder() -> Path:
    return Path(os.environ.get("RECOURSE_HOME") or ".recourse").expanduser().absolute()


def own_label_store(home: Path) -> str:
    return sqlite_url(home / LABELS_FILE)


def sqlite_url(file: Path) -> str:
    return "sqlite:///" + str(file.absolute()).replace("%", "%25").replace("?", "%3F")


def read_as_url(path: Path) -> Path:
    """Where a database URL leads if `path` was put into it unquoted."""
    return Path(unquote(str(path).partition("?")[0]))


class ClusterFolder:
    """What `recourse cluster` keeps in a home.

    It holds `lock` while it lives. `published` exists for as long as its Postgres may hold labels
    that the home's SQLite file lacks, so a cluster that was killed leaves it behind.
    """

    def __init__(self, home: Path) -> None:
        self.path = home / "cluster"
        self.lock = self.path / "lock"
        self.published = self.path / "settings.json"

    def settings(self) -> dict[str, str]:
        try:
            settings: dict[str, str] = json.loads(self.published.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return {}
        if self.is_running():
            return settings
        raise RecourseError(
            f"The cluster in {self.path} did not stop properly, and may hold answers that were "
            "paid for. Run `recourse cluster --stop` to bring them back, or `recourse cluster` "
            "to carry on with it."
        )

    def is_running(self) -> bool:
        from filelock import FileLock, Timeout

        try:
            with FileLock(self.lock, timeout=0):
                return False
        except Timeout:
            return True
