"""Costs that are trained for a study."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from recourse_assets.config.costs import ExpertStatements
from recourse_assets.config.features import Feature
from recourse_assets.costs.fitting import fit_cost
from recourse_assets.costs.learned import LearnedCost
from recourse_assets.datasets.dataset import Dataset

SHARE_A_SEED = 0.9


def fit_student(
    data: Dataset, pairs: pd.DataFrame, model: str, seed: int | None = None, hold_out: bool = False
) -> LearnedCost:
    """Trained without the experts' constraints, since their statements are the test.

    A seed also picks nine in ten of the labels, or `effort` would be the same for every seed.
    """
    if seed is not None:
        pairs = pairs.sample(frac=SHARE_A_SEED, random_state=seed)
    unadvised = with_settings(data, experts=ExpertStatements())
    return fit_cost(unadvised, pairs, model, seed or 0, hold_out=hold_out)


def with_settings(data: Dataset, **changes: Any) -> Dataset:
    return replace(data, config=data.config.model_copy(update=changes))


def with_features(data: Dataset, changes: Callable[[str, Feature], dict[str, Any]]) -> Dataset:
    features = {
        name: feature.model_copy(update=changes(name, feature))
        for name, feature in data.features.items()
    }
    return replace(data, features=features)
