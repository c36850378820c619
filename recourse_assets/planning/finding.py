"""Each rejected person's cheapest way to approval."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Mask
from recourse_assets.classifiers.forms import Scorer
from recourse_assets.classifiers.reading import read_model
from recourse_assets.costs.base import AdditiveCost, Cost
from recourse_assets.costs.distances import distance
from recourse_assets.costs.inputs import check_cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.decision.limits import limits_of
from recourse_assets.decision.moves import changed
from recourse_assets.errors import RecourseError
from recourse_assets.planning.plan_table import Outcome, plan_table
from recourse_assets.search.best_effort import BestEffortSearcher
from recourse_assets.search.inputs import check_aim, check_counts, encode_people, match_overrides
from recourse_assets.search.tasks import Found, Searcher, Task, Tick

Progress = Callable[[int, int], None]
"""Told how many people are done, and how many there are."""

BATCH = 2**16
MOST_ALTERNATIVES = 20
MARGIN_SHARES = (1, 0.5, 0)
"""Someone who can't reach the whole margin aims at half of it, and then at the bare cutoff."""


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
    settings = data.config.plans
    node_limit = settings.node_limit if node_limit is None else node_limit
    time_limit = settings.time_limit if time_limit is None else time_limit
    threads = _cores() if threads is None else threads
    check_cost(cost)
    check_aim(cutoff, margin)
    check_counts(
        max_changes=max_changes, alternatives=alternatives, node_limit=node_limit, threads=threads
    )
    _check_effort(time_limit, alternatives)
    start = encode_people(people, data)
    scorer = read_model(classifier, data, favourable, like=people)
    limits = limits_of(data, len(people), max_changes, match_overrides(overrides, people))
    everyone = Task(start, limits, np.zeros((len(people), 0, start.shape[1]), dtype=bool))
    searcher = _searcher(scorer, data, cost, node_limit, time_limit, threads)
    aims = tuple(dict.fromkeys(cutoff + share * margin for share in MARGIN_SHARES))

    tables = []
    counter = _Counter(progress, len(people))
    for first in range(0, max(len(people), 1), BATCH):
        rows = slice(first, first + BATCH)
        outcome = _plan_batch(searcher, scorer, everyone[rows], aims, alternatives, counter.add)
        tables.append(plan_table(outcome, people.iloc[rows], scorer, data, cost))
        counter.report(min(first + BATCH, len(people)))
    return pd.concat(tables)


def _plan_batch(
    searcher: Searcher,
    scorer: Scorer,
    task: Task,
    aims: tuple[float, ...],
    alternatives: int,
    tick: Tick,
) -> Outcome:
    score = scorer.score_encoded(task.start)
    rejected = score <= aims[-1]
    tick(int((~rejected).sum()))

    first, aim = Found.nothing(*task.start.shape), np.full(len(task), np.nan)
    waiting, in_doubt = rejected.copy(), np.zeros(len(task), dtype=bool)
    for target in aims:
        if waiting.any():
            first[waiting] = searcher.cheapest(
                task[waiting], target, tick if target == aims[0] else None
            )
        aim[waiting & first.has_plan] = target
        waiting &= ~first.has_plan
        in_doubt |= waiting & ~first.proven
    # A plan for a lower aim is not the proven answer while a higher aim may be within reach.
    first.proven[in_doubt & first.has_plan] = False

    highest, stuck = Found.nothing(*task.start.shape), waiting & first.proven
    if stuck.any():
        highest[stuck] = searcher.highest(task[stuck])
    plans = [first]
    while len(plans) < alternatives:
        plans.append(_next_alternative(searcher, task, plans, aim))
    return Outcome(task.start, score, rejected, aims[0], aim, plans, highest)


def _next_alternative(searcher: Searcher, task: Task, plans: list[Found], aim: Floats) -> Found:
    taken = np.stack([changed(task.start, plan.chosen) for plan in plans], axis=1)
    task, found = replace(task, taken=taken), Found.nothing(*task.start.shape)
    for target in np.unique(aim[plans[-1].has_plan]):
        rows: Mask = plans[-1].has_plan & (aim == target)
        found[rows] = searcher.cheapest(task[rows], target)
    return found


def _searcher(
    scorer: Scorer,
    data: Dataset,
    cost: Cost,
    node_limit: int,
    time_limit: float | None,
    threads: int,
) -> Searcher:
    exact = None
    if scorer.form is not None:
        from recourse_assets.search.exact.searcher import ExactSearcher

        additive = cost if isinstance(cost, AdditiveCost) else distance("l1", data)
        assert isinstance(additive, AdditiveCost)
        exact = ExactSearcher(scorer, data, additive, node_limit, time_limit, threads)
    return BestEffortSearcher(scorer, data, cost, exact)


@dataclass
class _Counter:
    """Turns ticks into calls of `progress`. Nobody is the last until their batch is finished."""

    progress: Progress | None
    total: int
    done: int = 0

    def add(self, people: int) -> None:
        self.report(max(self.done, min(self.done + people, self.total - 1)))

    def report(self, done: int) -> None:
        self.done = done
        if self.progress:
            self.progress(done, self.total)


def _check_effort(time_limit: float | None, alternatives: int) -> None:
    if time_limit is not None and not time_limit > 0:
        raise RecourseError(f"time_limit is {time_limit}; use seconds above 0, or None.")
    if alternatives > MOST_ALTERNATIVES:
        raise RecourseError(f"alternatives is {alternatives}; use at most {MOST_ALTERNATIVES}.")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
