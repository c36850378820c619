"""Cost models as safetensors files, which hold numbers and JSON and so can't run code."""

import json
from pathlib import Path

import safetensors.numpy
from safetensors import SafetensorError

from recourse_assets.costs.effort.model import Effort
from recourse_assets.costs.learned import FORMAT_VERSION, METADATA_KEY, Card, LearnedCost
from recourse_assets.costs.mlp import Mlp
from recourse_assets.costs.tree import Tree
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError

_CLASSES: dict[str, type[LearnedCost]] = {"effort": Effort, "mlp": Mlp, "tree": Tree}


def cost_from_bytes(blob: bytes, source: str = "The stored cost model") -> LearnedCost:
    damaged = f"{source} is damaged or is not a cost model. Save the model again."
    try:
        arrays = safetensors.numpy.load(blob)
        # The library reads metadata only from a path. It follows an 8-byte length.
        size = int.from_bytes(blob[:8], "little")
        header = json.loads(json.loads(blob[8 : 8 + size])["__metadata__"][METADATA_KEY])
        version = int(header["format_version"])
        card = Card.model_validate(header["card"]) if version <= FORMAT_VERSION else None
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise RecourseError(damaged) from error
    if card is None:
        raise RecourseError(
            f"{source} has format {version}, and this version reads up to {FORMAT_VERSION}. "
            "Upgrade recourse-assets."
        )
    model = _CLASSES[card.model](card, arrays)
    if model.digest() != header.get("digest"):
        raise RecourseError(damaged)
    return model


def load_cost(path: str | Path, data: Dataset | None = None) -> LearnedCost:
    """Read what `model.save` wrote. With `data`, refuse a model that doesn't suit its features."""
    try:
        blob = Path(path).read_bytes()
    except OSError as error:
        raise RecourseError(f"{path}: can't read the cost model: {error.strerror}.") from error
    model = cost_from_bytes(blob, str(path))
    if data is not None and (faults := _misfits(model.card, data)):
        raise RecourseError(
            f"{path} doesn't fit the dataset {data.name!r}: {'; '.join(faults)}. "
            "Train a model on the present features, review it and pin that one."
        )
    return model


def _misfits(card: Card, data: Dataset) -> list[str]:
    """A category may gain levels, which are priced as unseen; nothing else may change."""
    faults = [f"the dataset lacks {name!r}" for name in card.features if name not in data.features]
    for name, feature in data.features.items():
        known = card.features.get(name)
        if known is None:
            faults.append(f"the model lacks {name!r}")
        elif known.kind != feature.kind:
            faults.append(f"{name!r} was {known.kind} and is now {feature.kind}")
        elif feature.kind == "ordinal" and known.levels != feature.levels:
            faults.append(f"the levels of {name!r} have changed")
        elif feature.protected and not known.protected:
            faults.append(f"{name!r} is protected, but wasn't when the model was trained")
    return faults
