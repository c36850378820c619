"""`find_plans`: a planner for one call, with its settings as arguments."""

from typing import Any

import pandas as pd

from recourse_assets.costs.base import Cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.formulas.parsing import Formula
from recourse_assets.planning.arguments import DEFAULT_CUTOFF, with_arguments
from recourse_assets.planning.callers import Someone, as_frame, as_people, in_callers_types
from recourse_assets.planning.planner import Planner
from recourse_assets.planning.progress import Progress


def find_plans(
    classifier: Any,
    people: Someone,
    data: Dataset,
    cost: Cost,
    cutoff: float | Formula = DEFAULT_CUTOFF,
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
    """One row for each of `people`, a frame or one person, under the rules of `data`.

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
    # As released, it takes `missing` codes as they are: a caller's model may be fitted on them.
    given = as_people(as_frame(people), data.config)
    plans = planner.search(given, overrides=overrides, threads=threads, progress=progress)
    return in_callers_types(plans, given.X, data)
