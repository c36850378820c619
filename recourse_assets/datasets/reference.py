"""The view of a table that recourses, prompts and costs are built on.

The pipeline freezes it on the first run, so that a table that grows never changes the pairs.
Nor can plan rules: a menu, or an action's length, counts as it was when it was frozen.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal
from zlib import crc32

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from recourse_assets.arrays import Floats
from recourse_assets.config.base import omitted_if
from recourse_assets.config.features import Feature, Kind
from recourse_assets.datasets.encoding import decode, encode, encode_amounts
from recourse_assets.datasets.outliers import without_outliers

SAMPLED_ROWS = 5000
QUANTILES = np.linspace(0, 1, 1001)
_MADE_UP_ROWS = 2500
_ROWS_A_CODE = 10


class Column(BaseModel):
    """One feature's statistics, over its encoded values (a level counts as its position).

    They leave out special codes. An action's are over the values that it may take.
    """

    model_config = ConfigDict(frozen=True)

    kind: Kind
    levels: tuple[str, ...]
    low: float
    high: float
    mean: float
    sd: float
    mad: float
    quantiles: tuple[float, ...]
    special: tuple[float, ...] = omitted_if(())
    values: tuple[float, ...] = omitted_if(())
    action_step: float | None = omitted_if(None)

    @property
    def is_action(self) -> bool:
        return self.action_step is not None

    @cached_property
    def span(self) -> float:
        """The length of the range, which no outlier stretches."""
        return float(np.ptp(without_outliers(np.array(self.quantiles))))


class Reference(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    columns: dict[str, Column]
    sample: tuple[tuple[float | None, ...], ...]

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Training rows in a seeded order, typed like `Dataset.X`; they may hold blanks."""
        return decode(np.array(self.sample, dtype=float), self.columns)

    def made_up_values(self, name: str, *, with_blanks: bool) -> Floats:
        """A column's quantiles, levels and special codes, in an order that its name sets."""
        column = self.columns[name]
        if column.is_action:
            return np.zeros(_MADE_UP_ROWS)
        codes = [*column.special, *[np.nan] * with_blanks] * _ROWS_A_CODE
        values = np.resize([*range(len(column.levels)), *column.quantiles, *codes], _MADE_UP_ROWS)
        return np.random.default_rng(crc32(name.encode())).permutation(values)

    def widened(self, columns: Mapping[str, Column], rows: Floats) -> "Reference":
        """With more columns, whose values in the sample are `rows`."""
        sample = tuple((*old, *new) for old, new in zip(self.sample, as_sample(rows), strict=True))
        return Reference.model_construct(columns={**self.columns, **columns}, sample=sample)


def build_reference(
    table: pd.DataFrame, sample: pd.DataFrame, features: Mapping[str, Feature]
) -> Reference:
    """Statistics of the whole `table`, with the first rows of `sample`."""
    columns = {
        name: summarise(encode_amounts(table, {name: feature})[:, 0], feature)
        for name, feature in features.items()
    }
    rows = encode(sample.head(SAMPLED_ROWS), features)
    return Reference(columns=columns, sample=as_sample(rows))


def as_sample(rows: Floats) -> Any:
    return np.where(np.isnan(rows), None, rows).tolist()  # type: ignore[call-overload]


def summarise(values: Floats, feature: Feature) -> Column:
    if feature.is_action and feature.range and feature.step:
        values = np.linspace(*feature.range, round(feature.range[1] / feature.step) + 1)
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
        special=feature.special,
        values=feature.values,
        action_step=feature.step if feature.is_action else None,
    )
