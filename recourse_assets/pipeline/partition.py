"""One dataset, or one dataset under one labeller: what a step works on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.labellers import Labeller
from recourse_assets.pipeline.project import Project
from recourse_assets.storage.artifacts import Artifact, Contents, Key
from recourse_assets.storage.fingerprints import fingerprint

DATASET_ASSETS = ("raw_dataset", "classifier", "synthetic_recourses", "comparison_graph")
LABELLER_ASSETS = (
    "labelled_pairs",
    "cost_models",
    "metric_table",
    "recourse_plans",
    "fairness_allocation",
    "history",
)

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

    def key(self, asset: str) -> Key:
        parts = (self.dataset,) if asset in DATASET_ASSETS else (self.dataset, self.labeller)
        return (asset, *filter(None, parts))

    def get(self, asset: str) -> Artifact:
        return self.project.artifacts.get(self.key(asset))

    def find(self, asset: str) -> Artifact | None:
        return self.project.artifacts.find(self.key(asset))

    def fresh(self, asset: str, inputs: Any) -> Artifact | None:
        return self.project.artifacts.fresh(self.key(asset), fingerprint(inputs))

    def refresh(self, asset: str, inputs: Any, build: Callable[[], Contents]) -> Artifact:
        """The stored artifact if it was built from these `inputs`, else a new one."""
        return self.project.artifacts.refresh(self.key(asset), fingerprint(inputs), build)

    def skip(self, asset: str, reason: str) -> Artifact:
        return self.refresh(asset, ["skipped", reason], lambda: Contents(skipped=reason))
