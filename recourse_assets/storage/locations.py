"""Where a deployment keeps things. These come from the environment, since URLs hold passwords."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Locations:
    home: Path
    artifacts: str
    label_store: str
    dagster_database: str | None = None
    broker: str | None = None

    @classmethod
    def from_environment(cls) -> Self:
        setting = os.environ.get
        home = Path(setting("RECOURSE_HOME") or ".recourse").expanduser().absolute()
        return cls(
            home=home,
            artifacts=setting("RECOURSE_ARTIFACTS") or str(home / "artifacts"),
            label_store=setting("RECOURSE_LABEL_STORE") or f"sqlite:///{home / 'labels.sqlite'}",
            dagster_database=setting("RECOURSE_DAGSTER_DATABASE") or None,
            broker=setting("RECOURSE_BROKER") or None,
        )
