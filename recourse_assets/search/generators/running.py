"""Runs a method that proves nothing, and reports its plans in the table of `find_plans`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Ints
from recourse_assets.classifiers.forms import Scorer
from recourse_assets.classifiers.reading import read_model
from recourse_assets.costs.base import Cost
from recourse_assets.costs.inputs import check_cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.decision.limits import limits_of
from recourse_assets.planning.plan_table import Outcome, plan_table
from recourse_assets.search.generators.space import Space
from recourse_assets.search.inputs import check_aim, check_counts, encode_people, match_overrides
from recourse_assets.search.tasks import Found

Method = Callable[[Space], None]
"""Attempts plans for everyone in the space, all of whom are rejected."""

_CELLS_AT_ONCE = 4000  # people times features


def run_method(
    prepare: Callable[[Scorer, Dataset, float], Method],
    classifier: Any,
    people: pd.DataFrame,
    data: Dataset,
    cost: Cost,
    cutoff: float,
    *,
    margin: float = 0.0,
    favourable: int | None = None,
    max_changes: int | None = None,
    overrides: pd.DataFrame | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> pd.DataFrame:
    """`prepare(scorer, data, aim)` does the work that all people share, once."""
    check_cost(cost)
    check_aim(cutoff, margin)
    check_counts(max_changes=max_changes)
    aim = cutoff + margin
    start = encode_people(people, data)
    scorer = read_model(classifier, data, favourable, like=people)
    limits = limits_of(data, len(start), max_changes, match_overrides(overrides, people))
    score = scorer.score_encoded(start)
    rejected: Ints = np.flatnonzero(score <= cutoff)

    found, method = Found.nothing(*start.shape), prepare(scorer, data, aim)
    everyone = Space(scorer, data, cost, aim, start[rejected], limits[rejected])
    for rows, space in everyone.parts(max(1, _CELLS_AT_ONCE // start.shape[1])):
        if space.free.any():
            method(space)
        who = np.flatnonzero(np.isfinite(space.best_cost))
        found.chosen[rejected[rows][who]] = space.best[who]
        found.score[rejected[rows][who]] = space.score(who, space.best[who])
        found.cost[rejected[rows][who]] = space.price(who, space.best[who])
        if progress and rows.stop < len(rejected):
            progress(len(start) - len(rejected) + rows.stop, len(start))
    if progress:
        progress(len(start), len(start))

    aims, nothing = np.where(found.has_plan, aim, np.nan), Found.nothing(*start.shape)
    outcome = Outcome(start, score, score <= cutoff, aim, aims, [found], nothing)
    table = plan_table(outcome, people, scorer, data, cost)
    table["note"] = table["note"].str.replace(
        r"Not proven, as .*", "Not proven, as the method is a heuristic.", regex=True
    )
    return table
