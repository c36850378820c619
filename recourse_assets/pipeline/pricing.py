"""Which cost a partition's plans are priced with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from recourse_assets.config.labellers import DistanceLabeller
from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import distance
from recourse_assets.costs.files import load_cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.cost_models import model_file, stored_model
from recourse_assets.pipeline.partition import Partition
from recourse_assets.storage.fingerprints import file_digest


@dataclass(frozen=True)
class Pricing:
    name: str
    version: str
    cost: Callable[[Dataset], Cost]
    skipped: str | None = None
    """Why there is no cost to price with."""


def learns_its_cost(at: Partition) -> bool:
    pinned = at.labeller in at.settings.cost.pinned
    return not (pinned or isinstance(at.labeller_settings, DistanceLabeller))


def pricing_of(at: Partition) -> Pricing:
    """A pinned model, else a distance labeller's own distance, else the newest `effort`."""
    labeller, pinned = at.labeller_settings, at.settings.cost.pinned
    for name in pinned.keys() - at.project.config.labellers.keys():
        raise RecourseError(
            f"{at.project.config.path}: datasets.{at.dataset}.cost.pinned names {name!r}, which "
            f"is no labeller. Use one of {', '.join(at.project.config.labellers)}."
        )
    if path := pinned.get(at.labeller):
        return Pricing("pinned", file_digest(path), partial(load_cost, path))
    if isinstance(labeller, DistanceLabeller):
        return Pricing(labeller.distance, labeller.distance, partial(distance, labeller.distance))
    models = at.get("cost_models")
    version = models.manifest.digests.get(model_file("effort"), "")
    return Pricing("effort", version, lambda data: stored_model(models, "effort"), models.skipped)
