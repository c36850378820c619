"""The view of a table that recourses, prompts and costs are built on.

The pipeline freezes it on the first run, so that a table that grows never changes the pairs.
It knows nothing of plan rules, which therefore can't change them either.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from recourse_assets.arrays import Floats
from recourse_assets.config.features import Feature, Kind
from recourse_assets.datasets.encoding import decode, encode

SAMPLED_ROWS = 5000
QUANTILES = np.linspace(0, 1, 1001)


class Column(BaseModel):
    """One feature's statistics, over its encoded values (a level counts as its position)."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    levels: tuple[str, ...]
    low: float
    high: float
    mean: float
    sd: float
    mad: float
    quantiles: tuple[float, ...]


class Reference(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    columns: dict[str, Column]
    sample: tuple[tuple[float | None, ...], ...]

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Training rows in a seeded order, typed like `Dataset.X`; they may hold blanks."""
        return decode(np.array(self.sample, dtype=float), self.columns)


def build_reference(
    table: pd.DataFrame, sample: pd.DataFrame, features: Mapping[str, Feature]
) -> Reference:
    """Statistics of the whole `table`, with the first rows of `sample`."""
    columns = {
        name: _summarise(encode(table, {name: feature})[:, 0], feature)
        for name, feature in features.items()
    }
    rows = encode(sample.head(SAMPLED_ROWS), features)
    return Reference(columns=columns, sample=np.where(np.isnan(rows), None, rows).tolist())  # type: ignore[call-overload]


def _summarise(values: Floats, feature: Feature) -> Column:
    known = np.sort(values[~np.isnan(values)])
    return Column(
        kind=feature.kind,
        levels=feature.levels,
        low=known[0],
        high=known[-1],
        mean=known.mean(),
        sd=known.std(),
        mad=np.median(np.abs(known - np.median(known))),
        quantiles=np.quantile(known, QUANTILES, method="inverted_cdf").tolist(),
    )
