"""What every learned cost is made of: a card that describes it, and arrays of weights."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from recourse_assets.arrays import Floats
from recourse_assets.config.base import omitted_if
from recourse_assets.config.costs import ModelName
from recourse_assets.config.features import Kind
from recourse_assets.costs.inputs import encode_change
from recourse_assets.datasets.dataset import Dataset

FORMAT_VERSION = 1
METADATA_KEY = "recourse_assets.cost"
ROWS_AT_ONCE = 8192  # keeps the temporaries of pricing in the processor's cache

Arrays = Mapping[str, NDArray[Any]]


class Scale(BaseModel):
    """What a model must remember of a feature to price it without the dataset."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    levels: tuple[str, ...]
    protected: bool
    mean: float
    sd: float
    special: tuple[float, ...] = omitted_if(())
    is_action: bool = omitted_if(False)


class Card(BaseModel):
    model_config = ConfigDict(frozen=True)

    model: ModelName
    features: dict[str, Scale]
    labels: int
    seed: int
    held_out: bool
    """Whether training left out the test share, so that this very model can be scored on it."""
    constraints: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def scales_of(data: Dataset) -> dict[str, Scale]:
    return {
        name: Scale(
            kind=column.kind,
            levels=column.levels,
            protected=data.features[name].protected,
            mean=column.mean,
            sd=column.sd or 1.0,
            special=column.special,
            is_action=column.is_action,
        )
        for name, column in data.reference.columns.items()
    }


@dataclass(frozen=True, eq=False)
class LearnedCost(ABC):
    """A cost in units of the median single change among its labels."""

    card: Card
    arrays: Arrays = field(repr=False)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reviewer should know, such as features that no label changes."""
        return self.card.notes

    def __call__(self, before: pd.DataFrame, after: pd.DataFrame) -> Floats:
        return self.price(*encode_change(before, after, self.card.features))

    def price(self, starts: Floats, ends: Floats) -> Floats:
        """The cost of changes that are already encoded."""
        costs = np.empty(len(starts))
        for rows in _chunks(len(starts)):
            costs[rows] = self._price(starts[rows], ends[rows])
        return costs

    @abstractmethod
    def _price(self, starts: Floats, ends: Floats) -> Floats: ...

    def digest(self) -> str:
        """SHA-256 of the weights, by which a damaged file is known."""
        return hashlib.sha256(safetensors.numpy.save(self._packed())).hexdigest()

    def to_bytes(self) -> bytes:
        header = {"format_version": FORMAT_VERSION, "digest": self.digest()}
        # One metadata key, since safetensors writes several in an order that varies.
        metadata = {METADATA_KEY: json.dumps(header | {"card": self.card.model_dump()})}
        return safetensors.numpy.save(self._packed(), metadata)

    def save(self, path: str | Path) -> None:
        """Write a safetensors file that `load_cost` reads."""
        Path(path).write_bytes(self.to_bytes())

    def _packed(self) -> dict[str, NDArray[Any]]:
        return {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}


def _chunks(count: int) -> Iterator[slice]:
    return (slice(first, first + ROWS_AT_ONCE) for first in range(0, count, ROWS_AT_ONCE))
