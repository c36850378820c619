"""Which cost a partition's plans are priced with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from recourse_assets.config.labellers import DistanceLabeller
from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import distance
from recourse_assets.costs.files import cost_from_bytes, load_cost
from recourse_assets.costs.learned import LearnedCost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.pipeline.partition import Partition
from recourse_assets.storage.artifacts import Artifact
from recourse_assets.storage.fingerprints import file_digest


@dataclass(frozen=True)
class Pricing:
    name: str
    version: str
    cost: Callable[[Dataset], Cost]
    skipped: str | None = None
    """Why there is no cost to price with."""


def model_file(name: str) -> str:
    return f"{name}.safetensors"


def stored_model(models: Artifact, name: str) -> LearnedCost:
    return cost_from_bytes(models.file(model_file(name)))


def pricing_of(partition: Partition) -> Pricing:
    """A pinned model, else a distance labeller's own distance, else the newest `effort`."""
    labeller, pinned = partition.labeller_settings, partition.settings.cost.pinned
    partition.project.require_known_pins(partition.dataset)
    if path := pinned.get(partition.labeller):
        return Pricing("pinned", file_digest(path), partial(load_cost, path))
    if isinstance(labeller, DistanceLabeller):
        return Pricing(labeller.distance, labeller.distance, partial(distance, labeller.distance))
    models = partition.get("cost_models")
    version = models.manifest.digests.get(model_file("effort"), "")
    return Pricing("effort", version, lambda data: stored_model(models, "effort"), models.skipped)
