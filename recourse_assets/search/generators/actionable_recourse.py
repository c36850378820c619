"""Actionable recourse (Ustun, Spangher and Liu, 2019), which the allocation paper prices with."""

from typing import Any

import pandas as pd

from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import distance
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.planning.finding import find_plans


def actionable_recourse(
    classifier: Any,
    people: pd.DataFrame,
    data: Dataset,
    cost: Cost | None = None,
    cutoff: float = 0.5,
    **options: Any,
) -> pd.DataFrame:
    """The proven cheapest plans under the total log-percentile shift, unless `cost` replaces it.

    The table and the `options` are those of `find_plans`.
    """
    cost = distance("percentile", data) if cost is None else cost
    return find_plans(classifier, people, data, cost, cutoff, **options)
