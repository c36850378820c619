"""A cost that the user states, as one formula a feature, in a unit such as dollars or months."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import ValidationError

from recourse_assets.arrays import Floats
from recourse_assets.config.faults import faults_in_words
from recourse_assets.config.labellers import StatedLabeller
from recourse_assets.config.prices import DESTINATION, misfits
from recourse_assets.costs.base import PriceList
from recourse_assets.costs.inputs import encode_change, encode_destinations, moved
from recourse_assets.costs.stated_checks import DOWN, UP, Inspection
from recourse_assets.costs.stated_price import StatedPrice
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import Encoded, encode_amounts
from recourse_assets.decision.limits import Limits, limits_of
from recourse_assets.errors import RecourseError
from recourse_assets.formulas.parsing import Formula

PEOPLE_TRIED = 1000


def stated_cost(data: Dataset, prices: Mapping[str, str | float], unit: str = "") -> "StatedCost":
    """A cost from a formula for each feature and action that a plan may change.

    In a formula `step` is after minus before, `to` is the destination, and any other name is the
    person's start. Over the moves that are allowed, a price must be 0 or more and never fall as
    the step grows.
    """
    given = {"kind": "stated", "prices": prices, "unit": unit}
    try:
        settings = StatedLabeller.model_validate(given)
    except ValidationError as error:
        raise RecourseError(f"stated_cost:\n{faults_in_words(error, given)}") from error
    if faults := misfits(settings.prices, data.config):
        raise RecourseError(" ".join(faults))
    cost, people = StatedCost(data, settings.prices, unit), data.X.head(PEOPLE_TRIED)
    for inspection in cost.inspections(data, people, limits_of(data, len(people)), people.index):
        for direction in (DOWN, UP):
            inspection.refuse_if_undefined(direction)
    return cost


class StatedCost:
    """The sum of the prices of what changes. It is NaN where one is missing, blank or negative."""

    def __init__(self, data: Dataset, prices: Mapping[str, Formula], unit: str) -> None:
        self.prices, self.unit = {name: price.text for name, price in prices.items()}, unit
        self._data = data
        self._price_of = {name: StatedPrice(data, name, prices.get(name)) for name in data.features}

    def __repr__(self) -> str:
        return f"StatedCost({self.prices!r}, unit={self.unit!r})"

    def __call__(self, before: pd.DataFrame, after: pd.DataFrame) -> Floats:
        return self.explain(before, after).to_numpy().sum(axis=1)

    def explain(self, before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
        """Each feature's term, one row a change."""
        starts, ends = encode_change(before, after, self._data.features)
        profiles, terms = self._profiles(before), np.zeros(starts.shape)
        for column, price in enumerate(self._price_of.values()):
            rows = np.flatnonzero(moved(starts[:, column], ends[:, column]))
            if len(rows):
                terms[rows, column] = price(profiles[rows], ends[rows, column, None])[:, 0]
        return pd.DataFrame(np.where(terms >= 0, terms, np.nan), before.index, list(self._price_of))

    def price_list(self, people: pd.DataFrame | Encoded) -> PriceList:
        profiles = self._profiles(people)

        def prices(name: str, destinations: NDArray[Any]) -> Floats:
            ends = encode_destinations(destinations, self._data.features[name])
            return self._price_of[name](profiles, np.atleast_2d(ends))

        return prices

    def sources(self, name: str) -> set[str]:
        """The features whose starting values a price reads, also through derived values."""
        formula, derived = self._price_of[name].formula, self._data.config.derived
        found = {
            name if each == DESTINATION else each for each in (formula.names if formula else ())
        }
        for each in reversed(derived):
            if each in found:
                found.update(derived[each].formula.names)
        return found

    def inspections(
        self, data: Dataset, people: pd.DataFrame | Encoded, limits: Limits, index: Any
    ) -> list[Inspection]:
        """One for each feature of `data`, whose rules may differ from those it was stated under."""
        if _levels(data) != _levels(self._data):
            raise RecourseError(
                "This cost was stated for a dataset with other features or levels. "
                "Call stated_cost again with this one."
            )
        profiles = self._profiles(people)
        return [
            Inspection(self._price_of[name], data, profiles, limits, index)
            for name in data.features
        ]

    def _profiles(self, people: pd.DataFrame | Encoded) -> Floats:
        return self._data.derive(encode_amounts(people, self._data.features))


def _levels(data: Dataset) -> dict[str, tuple[str, ...]]:
    return {name: feature.levels for name, feature in data.features.items()}
