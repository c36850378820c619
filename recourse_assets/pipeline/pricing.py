"""Which cost a partition's plans are priced with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from recourse_assets.config.labellers import DistanceLabeller, StatedLabeller
from recourse_assets.config.prices import closest_datasets, why_unfit
from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import distance
from recourse_assets.costs.files import cost_from_bytes, load_cost
from recourse_assets.costs.learned import LearnedCost
from recourse_assets.costs.stated import stated_cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.partition import Partition
from recourse_assets.storage.artifacts import Artifact
from recourse_assets.storage.fingerprints import file_digest, fingerprint


@dataclass(frozen=True)
class Pricing:
    name: str
    version: str
    cost: Callable[[Dataset], Cost]
    skipped: str | None = None
    """Why there is no cost to price with."""
    unit: str = ""


def model_file(name: str) -> str:
    return f"{name}.safetensors"


def stored_model(models: Artifact, name: str) -> LearnedCost:
    return cost_from_bytes(models.file(model_file(name)))


def pricing_of(partition: Partition) -> Pricing:
    """A pinned model, else the labeller's own distance or prices, else the newest `effort`."""
    labeller, pinned = partition.labeller_settings, partition.settings.cost.pinned
    partition.project.require_known_pins(partition.dataset)
    if path := pinned.get(partition.labeller):
        return Pricing("pinned", file_digest(path), partial(load_cost, path))
    if isinstance(labeller, DistanceLabeller):
        return Pricing(labeller.distance, labeller.distance, partial(distance, labeller.distance))
    if isinstance(labeller, StatedLabeller):
        return _stated(partition, partition.labeller, labeller)
    models = partition.get("cost_models")
    version = models.manifest.digests.get(model_file("effort"), "")
    return Pricing("effort", version, lambda data: stored_model(models, "effort"), models.skipped)


def funding_of(partition: Partition) -> Pricing | None:
    """The prices that `allocation.price` names, unless they are what chooses the plans anyway."""
    name, config = partition.settings.allocation.price, partition.project.config
    if name is None:
        return None
    if not isinstance(labeller := config.labellers.get(name), StatedLabeller):
        raise RecourseError(
            f"{config.path}: datasets.{partition.dataset}.allocation.price names {name!r}, which "
            'is no labeller of kind "stated". Add one, or remove the key.'
        )
    funding = _stated(partition, name, labeller)
    return None if funding.version == pricing_of(partition).version else funding


def _stated(partition: Partition, name: str, labeller: StatedLabeller) -> Pricing:
    """Prices that don't fit are a mistake where a user wrote them for this dataset."""
    config = partition.project.config
    texts = {feature: price.text for feature, price in labeller.prices.items()}

    def cost(data: Dataset) -> Cost:
        try:
            return stated_cost(data, texts, labeller.unit)
        except RecourseError as error:
            raise RecourseError(f"labellers.{name}, on {data.name}: {error}") from error

    skipped = why_unfit(name, labeller.prices, partition.dataset, partition.settings)
    meant = closest_datasets(labeller.prices, config.datasets) if skipped else []
    if name in config.own_labellers and partition.dataset in meant:
        skipped = None
    return Pricing("stated", fingerprint(texts, labeller.unit), cost, skipped, labeller.unit)
