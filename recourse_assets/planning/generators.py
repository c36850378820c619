"""The papers' ways to make plans, each reported in the table of `find_plans`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Mask
from recourse_assets.classifiers.reading import read_model
from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import distance
from recourse_assets.costs.inputs import check_cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.decision.approval import Aim, Decision
from recourse_assets.decision.limits import limits_of
from recourse_assets.formulas.parsing import Formula
from recourse_assets.planning.arguments import DEFAULT_CUTOFF, with_arguments
from recourse_assets.planning.callers import as_frame, in_callers_types
from recourse_assets.planning.finding import find_plans
from recourse_assets.planning.inputs import encode_people
from recourse_assets.planning.obstacles import Obstacles
from recourse_assets.planning.overrides import match_overrides
from recourse_assets.planning.plan_table import PlanColumns
from recourse_assets.planning.solving import Solution
from recourse_assets.search.findings import Findings, plans_to_tiers
from recourse_assets.search.generators.interventional_tree import most_harmful_first
from recourse_assets.search.generators.keane_smyth import case_based
from recourse_assets.search.generators.space import Method, Space
from recourse_assets.search.generators.wachter import descend
from recourse_assets.search.tasks import Found, Task

_CELLS_AT_ONCE = 4000  # people times features


def keane_smyth(
    classifier: Any,
    people: pd.DataFrame,
    data: Dataset,
    cost: Cost,
    cutoff: float | Formula = DEFAULT_CUTOFF,
    *,
    max_changes: int = 1,
    neighbours: int = 100,
    **options: Any,
) -> pd.DataFrame:
    """Gives each person the cheapest change that works among those of the nearest cases.

    A case is a rejected training row, with its difference from the nearest approved row that
    differs in at most `max_changes` features. The table is that of `find_plans`, as are the
    `options`: margin, favourable, overrides and progress.
    """
    prepare = partial(case_based, max_changes=max_changes, neighbours=neighbours)
    return _run_method(
        prepare, classifier, people, data, cost, cutoff, max_changes=max_changes, **options
    )


def wachter(
    classifier: Any,
    people: pd.DataFrame,
    data: Dataset,
    cost: Cost,
    cutoff: float | Formula = DEFAULT_CUTOFF,
    *,
    max_changes: int = 1,
    candidates: int = 300,
    steps: int = 12,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Random candidates descend on cost + lambda * shortfall ** 2 while lambda grows.

    Each keeps only its `max_changes` largest changes, and the cheapest approved one wins. Trees
    have no gradient, so a step is a random move that is kept if it lowers the loss. The table is
    that of `find_plans`, as are the `options`: margin, favourable, overrides and progress.
    """
    method = partial(descend, candidates=candidates, steps=steps, seed=seed)
    options["max_changes"] = max_changes
    return _run_method(lambda *_: method, classifier, people, data, cost, cutoff, **options)


def interventional_tree(
    classifier: Any,
    people: pd.DataFrame,
    data: Dataset,
    cost: Cost | None = None,
    cutoff: float | Formula = DEFAULT_CUTOFF,
    **options: Any,
) -> pd.DataFrame:
    """Changes features in the order of their Shapley values, the most harmful first.

    Each goes to its cheapest value that brings approval, which ends the plan, or else to the one
    that scores highest. `cost` defaults to the total log-percentile shift. The table is that of
    `find_plans`, as are the `options`: margin, favourable, max_changes, overrides and progress.
    """
    cost = distance("percentile", data) if cost is None else cost
    return _run_method(most_harmful_first, classifier, people, data, cost, cutoff, **options)


def actionable_recourse(
    classifier: Any,
    people: pd.DataFrame,
    data: Dataset,
    cost: Cost | None = None,
    cutoff: float | Formula = DEFAULT_CUTOFF,
    **options: Any,
) -> pd.DataFrame:
    """The proven cheapest plans under the total log-percentile shift, unless `cost` replaces it.

    The table and the `options` are those of `find_plans`.
    """
    cost = distance("percentile", data) if cost is None else cost
    return find_plans(classifier, people, data, cost, cutoff, **options)


def _run_method(
    prepare: Callable[[Decision, Aim], Method],
    classifier: Any,
    people: pd.DataFrame,
    data: Dataset,
    cost: Cost,
    cutoff: float | Formula,
    *,
    margin: float = 0.0,
    favourable: int | None = None,
    max_changes: int | None = None,
    overrides: pd.DataFrame | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> pd.DataFrame:
    """`prepare` does the work that all people share, once."""
    check_cost(cost)
    data = with_arguments(data, cutoff, margin, max_changes=max_changes)
    people = as_frame(people)
    start = encode_people(people, data)
    decision = Decision(read_model(classifier, data, favourable, like=people), data)
    task = Task.of(start, limits_of(data, len(start), overrides=match_overrides(overrides, people)))
    before = decision.assess(start)

    def search(among: Mask, aim: Aim, progress: Callable[[int, int], None] | None = None) -> Found:
        found, method = Found.nothing(*start.shape), prepare(decision, aim)
        asking = np.flatnonzero(among)
        everyone = Space(decision, cost, aim, start[asking], task.limits[asking])
        for rows, space in everyone.parts(max(1, _CELLS_AT_ONCE // start.shape[1])):
            if space.free.any():
                method(space)
            who = np.flatnonzero(np.isfinite(space.best_cost))
            found.chosen[asking[rows][who]] = space.best[who]
            found.score[asking[rows][who]] = space.assess(who, space.best[who]).score
            found.cost[asking[rows][who]] = space.price(who, space.best[who])
            if progress and rows.stop < len(asking):
                progress(len(start) - len(asking) + rows.stop, len(start))
        return found

    found = search(before.rejected, Aim(margin), progress)
    margins = np.where(found.has_plan, margin, np.nan)
    findings = Findings(task, before, margins, [found], Found.nothing(*start.shape))
    tiers = plans_to_tiers(search, decision, findings) if data.config.tiers else None
    if progress:
        progress(len(start), len(start))
    why, unpriced = "Not proven, as the method is a heuristic.", np.zeros(start.shape, dtype=bool)
    solution = Solution(findings, Obstacles.none(findings), why, unpriced, tiers)
    return in_callers_types(PlanColumns(decision, solution).table(people), people, data)
