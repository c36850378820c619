"""The planner: one model, one dataset's rules and one cost, ready for any number of people."""

import os
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.classifiers.forms import Scorer
from recourse_assets.classifiers.reading import read_model
from recourse_assets.classifiers.wiring import single_precision
from recourse_assets.costs.base import Cost
from recourse_assets.costs.inputs import check_cost, check_frames
from recourse_assets.datasets.dataset import Dataset, People
from recourse_assets.decision.limits import limits_of
from recourse_assets.planning.inputs import check_counts, check_effort, encode_people
from recourse_assets.planning.overrides import match_overrides, overrides_by_id, read_overrides
from recourse_assets.planning.plan_table import alternative_prefix, plan_table, value_columns
from recourse_assets.planning.progress import Progress, ProgressCounter
from recourse_assets.planning.reasons import decisive_blanks, principal_reasons
from recourse_assets.planning.unpriced import priced_limits, without_proofs
from recourse_assets.planning.wording import plans_in_words
from recourse_assets.search.best_effort import searcher_for
from recourse_assets.search.findings import search_batch
from recourse_assets.search.tasks import Task

BATCH = 2**16
MARGIN_SHARES = (1, 0.5, 0)
"""Someone who can't reach the whole margin aims at half of it, and then at the bare cutoff."""


class Planner:
    """Every setting comes from `data`. `favourable` is a column of the model's `predict_proba`."""

    def __init__(
        self, model: Any, data: Dataset, cost: Cost, *, favourable: int | None = None
    ) -> None:
        check_cost(cost)
        check_effort(data.config.plans.time_limit, data.config.plans.alternatives)
        self._model, self._data, self._cost, self._favourable = model, data, cost, favourable
        self._scorers: dict[tuple[str, ...], Scorer] = {}

    def plans(
        self,
        people: pd.DataFrame | People,
        *,
        overrides: pd.DataFrame | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """One row a person: the table of `search`, with who they are, their reasons and words.

        The columns and their types depend only on the config, so tables for slices can be joined.
        """
        data, people = self._data, self._as_people(people)
        plans = self.search(people, overrides=overrides, threads=threads, progress=progress)
        plans, before = plans.reset_index(drop=True), encode_people(people.X, data)
        for number in range(1, data.config.plans.alternatives + 1):
            prefix = alternative_prefix(number)
            words = plans_in_words(plans, before, data, prefix)
            plans.insert(plans.columns.get_loc(f"{prefix}status") + 1, f"{prefix}plan", words)

        scorer, rows = self._scorer(people.X), np.flatnonzero(plans["status"] != "approved")
        rejected = people.X.iloc[rows].set_axis(rows)
        why = principal_reasons(scorer, rejected, data)
        why["decisive_blanks"] = decisive_blanks(scorer, rejected, data, data.config.fixed_cutoff)
        parts = [
            pd.DataFrame({"id": _text(people.ids, plans), "group": _text(people.group, plans)}),
            plans.loc[:, :"score_after"],
            why.reindex(plans.index),
            pd.DataFrame(value_columns("from.", before, data)),
            plans.loc[:, "score_after":].iloc[:, 1:],
        ]
        table = pd.concat(parts, axis="columns").assign(unreviewed=data.config.unreviewed)
        return table.set_axis(people.X.index)

    def search(
        self,
        people: pd.DataFrame | People,
        *,
        overrides: pd.DataFrame | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """The table of `find_plans`: statuses, costs and values, without reasons or words."""
        data, config, people = self._data, self._data.config, self._as_people(people)
        threads = _cores() if threads is None else threads
        check_counts(threads=threads)
        start, scorer = encode_people(people.X, data), self._scorer(people.X)
        limits = limits_of(data, len(start), overrides=self._overrides(people, overrides))
        limits, unpriced = priced_limits(self._cost, data, start, people.X.index, limits)
        everyone = Task(start, limits, np.zeros((len(start), 0, start.shape[1]), dtype=bool))
        searcher = searcher_for(scorer, data, self._cost, threads)
        aims = tuple(
            dict.fromkeys(config.fixed_cutoff + part * config.margin for part in MARGIN_SHARES)
        )

        tables, counter = [], ProgressCounter(progress, len(start))
        for first in range(0, max(len(start), 1), BATCH):
            rows = slice(first, first + BATCH)
            findings = search_batch(
                searcher, scorer, everyone[rows], aims, config.plans.alternatives, counter.add
            )
            tables.append(plan_table(findings, people.X.iloc[rows], scorer, data, self._cost))
            counter.report(min(first + BATCH, len(start)))
        return without_proofs(pd.concat(tables), unpriced, data)

    def _as_people(self, people: pd.DataFrame | People) -> People:
        if isinstance(people, People):
            return people
        check_frames(people=people)
        ids = people.get(self._data.config.id)
        return People(people, None if ids is None else ids.astype("str"))

    def _scorer(self, people: pd.DataFrame) -> Scorer:
        """The model is read once for each precision that people come in."""
        singles = single_precision(people, self._data.features)
        if singles not in self._scorers:
            self._scorers[singles] = read_model(self._model, self._data, self._favourable, people)
        return self._scorers[singles]

    def _overrides(self, people: People, given: pd.DataFrame | None) -> pd.DataFrame | None:
        """A caller's personal rules replace those of the config's file."""
        if given is not None or self._filed_overrides is None:
            return match_overrides(given, people.X)
        return overrides_by_id(self._filed_overrides, people, self._data)

    @cached_property
    def _filed_overrides(self) -> pd.DataFrame | None:
        return read_overrides(self._data)


def _text(column: pd.Series | None, plans: pd.DataFrame) -> pd.Series:
    values = None if column is None else column.array
    return pd.Series(values, index=plans.index, dtype="str")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
