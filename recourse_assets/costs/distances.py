"""Plain distances."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recourse_assets.arrays import Floats
from recourse_assets.costs.base import Cost, PriceList
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode, encode_values
from recourse_assets.datasets.reference import Column


@dataclass(frozen=True)
class L1:
    columns: dict[str, Column]

    def __call__(self, before: pd.DataFrame, after: pd.DataFrame) -> Floats:
        steps = encode(after, self.columns) - encode(before, self.columns)
        return np.sum([self._term(name, steps[:, i]) for i, name in enumerate(self.columns)], 0)

    def price_list(self, people: pd.DataFrame) -> PriceList:
        def prices(name: str, destinations: NDArray[Any]) -> Floats:
            column = self.columns[name]
            ends = encode_values(destinations, column) if column.levels else destinations
            return self._term(name, ends - encode_values(people[name], column)[:, None])

        return prices

    def _term(self, name: str, steps: Floats) -> Floats:
        column, size = self.columns[name], np.abs(np.nan_to_num(steps))
        if column.kind == "category":
            return (size > 0).astype(float)
        return size / (column.high - column.low or 1)


def distance(name: str, data: Dataset) -> Cost:
    return {"l1": L1}[name](data.reference.columns)
