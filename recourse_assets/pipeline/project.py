"""A config with the places where its results are kept."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from recourse_assets.config.prices import closest_datasets
from recourse_assets.config.project import Config, load_config
from recourse_assets.errors import RecourseError
from recourse_assets.storage.artifacts import ArtifactStore
from recourse_assets.storage.locations import Locations, home_folder, read_as_url

if TYPE_CHECKING:
    from recourse_assets.labelling.store import LabelStore

RECORDED, PLAIN = "recorded-llm", "l1"


@dataclass(frozen=True)
class Project:
    config: Config
    locations: Locations

    @classmethod
    def open(cls, config: Path | None = None) -> Self:
        prepare_home()
        return cls(load_config(config), Locations.from_environment())

    @cached_property
    def artifacts(self) -> ArtifactStore:
        return ArtifactStore(self.locations.artifacts)

    @contextmanager
    def label_store(self) -> Iterator["LabelStore"]:
        from recourse_assets.labelling.accounts import follow_renames
        from recourse_assets.labelling.store import LabelStore

        self.locations.home.mkdir(parents=True, exist_ok=True)
        with closing(LabelStore(self.locations.label_store)) as store:
            follow_renames(self.config.labellers, store)
            yield store

    @property
    def default_datasets(self) -> list[str]:
        return list(self.config.own_datasets or self.config.datasets)

    @property
    def paid_labellers(self) -> list[str]:
        return [name for name, spec in self.config.labellers.items() if spec.can_spend]

    @property
    def default_labellers(self) -> list[str]:
        """Those that cost nothing: a labeller that buys answers has to be asked for by name."""
        names = dict.fromkeys([RECORDED, PLAIN, *self.config.own_labellers])
        return [name for name in names if name not in self.paid_labellers]

    def stated_labellers(self, dataset: str) -> list[str]:
        """Those whose prices were written for this dataset, the user's own first."""
        config = self.config
        return [
            name
            for name in dict.fromkeys([*config.own_labellers, *config.labellers])
            if (spec := config.labellers[name]).kind == "stated"
            and spec.prices.keys() <= config.dataset(dataset).features_and_actions.keys()
            and dataset in closest_datasets(spec.prices, config.datasets)
        ]

    def labellers_for(self, dataset: str) -> list[str]:
        """Those that run on it unasked."""
        return list(dict.fromkeys([*self.default_labellers, *self.stated_labellers(dataset)]))

    def require_known_pins(self, dataset: str) -> None:
        config = self.config
        for name in config.dataset(dataset).cost.pinned.keys() - config.labellers.keys():
            raise RecourseError(
                f"{config.path}: datasets.{dataset}.cost.pinned names {name!r}, which is no "
                f"labeller. Use one of {', '.join(config.labellers)}."
            )

    def nightly_selection(self) -> dict[str, list[str]]:
        """The labellers to evaluate on each dataset: the defaults, and all that were ever run."""
        stored = self.artifacts.children
        return {
            dataset: [
                labeller
                for labeller in self.config.labellers
                if labeller in {*self.labellers_for(dataset), *stored(("labelled_pairs", dataset))}
            ]
            for dataset in self.config.datasets
            if dataset in {*self.default_datasets, *stored(("raw_dataset",))}
        }


def prepare_home() -> None:
    _require_writable(home := home_folder())
    if read_as_url(home) != home:
        from recourse_assets.labelling.store.misplaced import recover_misplaced  # Slow to import.

        recover_misplaced(home)


def _require_writable(home: Path) -> None:
    nearest = next(path for path in (home, *home.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        fault = "is not a folder"
    elif not os.access(nearest, os.W_OK | os.X_OK):
        fault = "can't be written to"
    else:
        return
    raise RecourseError(
        f"Results are kept in {home}, but {nearest} {fault}. "
        "Set RECOURSE_HOME to a folder that you can write to."
    )
