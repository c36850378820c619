"""`find_plans`: a planner for one call, with its settings as arguments."""

from dataclasses import replace
from typing import Any

import pandas as pd

from recourse_assets.costs.base import Cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.planning.inputs import check_aim, check_counts
from recourse_assets.planning.planner import Planner
from recourse_assets.planning.progress import Progress


def find_plans(
    classifier: Any,
    people: pd.DataFrame,
    data: Dataset,
    cost: Cost,
    cutoff: float = 0.5,
    *,
    margin: float = 0.0,
    favourable: int | None = None,
    max_changes: int | None = None,
    alternatives: int = 1,
    overrides: pd.DataFrame | None = None,
    node_limit: int | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """One row for each of `people`, a frame like `data.X`, under the rules of `data`.

    `status` is `approved` (nothing to do), `optimal` (proven cheapest), `best_found`,
    `impossible` (proven) or `unknown`. Every plan scores above its `aim` by the classifier's own
    `predict_proba`, of which `favourable` is a column. `overrides` holds personal rules, matched
    with `people` by index. `max_changes` and the two limits default to the dataset's.
    """
    data = with_arguments(
        data,
        cutoff,
        margin,
        max_changes=max_changes,
        alternatives=alternatives,
        node_limit=node_limit,
        time_limit=time_limit,
    )
    planner = Planner(classifier, data, cost, favourable=favourable)
    return planner.search(people, overrides=overrides, threads=threads, progress=progress)


def with_arguments(data: Dataset, cutoff: float, margin: float, **settings: Any) -> Dataset:
    """`data` with a caller's arguments in place of its settings. None keeps the dataset's."""
    check_aim(cutoff, margin)
    check_counts(**{name: count for name, count in settings.items() if name != "time_limit"})
    given = {name: value for name, value in settings.items() if value is not None}
    plans = data.config.plans.model_copy(update=given | {"overrides": None})
    config = data.config.model_copy(update={"cutoff": cutoff, "margin": margin, "plans": plans})
    return replace(data, config=config)
