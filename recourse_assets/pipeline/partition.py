"""One dataset, or one dataset under one labeller: what a step works on."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import TypeAdapter

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.config.labellers import Labeller
from recourse_assets.pipeline.graph import SCHEMA, assets_per
from recourse_assets.pipeline.project import Project
from recourse_assets.storage.artifacts import Artifact, Key, required

FEATURES = TypeAdapter(dict[str, Feature])

Progress = Callable[[int, int], None]
"""Called with how much is done, and how much there is."""
Watcher = Callable[[str], Progress]
"""Called with a piece of work's name when it starts, and then follows it."""


def unwatched(done: int, total: int) -> None:
    """The progress of work that nobody follows."""


@dataclass(frozen=True)
class Partition:
    project: Project
    dataset: str = ""
    labeller: str = ""
    progress: Progress = unwatched

    def __str__(self) -> str:
        return " / ".join(filter(None, [self.dataset, self.labeller]))

    @property
    def settings(self) -> DatasetConfig:
        return self.project.config.dataset(self.dataset)

    @property
    def labeller_settings(self) -> Labeller:
        return self.project.config.labeller(self.labeller)

    def features(self) -> dict[str, Feature]:
        """As `raw_dataset` stored them, completed from the table."""
        return FEATURES.validate_json(self.get("raw_dataset").file(SCHEMA))

    def key(self, asset: str) -> Key:
        shared = asset in assets_per("dataset")
        return (asset, *filter(None, [self.dataset, "" if shared else self.labeller]))

    def get(self, asset: str) -> Artifact:
        return required(self.find(asset), self.key(asset))

    def find(self, asset: str) -> Artifact | None:
        return self.project.artifacts.find(self.key(asset))
