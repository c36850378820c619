"""Any cost of ours as JSON, from which it is made again for the same dataset."""

from base64 import b64decode, b64encode
from typing import Any

from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import Distance, distance
from recourse_assets.costs.files import cost_from_bytes
from recourse_assets.costs.learned import LearnedCost
from recourse_assets.costs.stated import StatedCost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.formulas.parsing import parse


def cost_document(cost: Cost) -> dict[str, Any] | None:
    """None for a function of the user's own."""
    if isinstance(cost, Distance):
        return {"distance": cost.name}
    if isinstance(cost, StatedCost):
        return {"prices": cost.prices, "unit": cost.unit}
    if isinstance(cost, LearnedCost):
        return {"safetensors": b64encode(cost.to_bytes()).decode()}
    return None


def cost_from_document(document: dict[str, Any], data: Dataset) -> Cost:
    if "distance" in document:
        return distance(document["distance"], data)
    if "prices" in document:
        prices = {name: parse(text) for name, text in document["prices"].items()}
        return StatedCost(data, prices, document["unit"])
    return cost_from_bytes(b64decode(document["safetensors"]))
