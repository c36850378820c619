"""The planner: one model, one dataset's rules and one cost, ready for any number of people."""

import os
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.classifiers.reading import read_model
from recourse_assets.classifiers.recorded import require_recorded
from recourse_assets.classifiers.wiring import single_precision
from recourse_assets.costs.base import Cost
from recourse_assets.costs.inputs import check_cost
from recourse_assets.datasets.dataset import Dataset, People
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.approval import Decision
from recourse_assets.decision.limits import limits_of
from recourse_assets.planning.blanks import decisive_blanks
from recourse_assets.planning.callers import Someone, as_frame, in_callers_types
from recourse_assets.planning.inputs import check_counts, check_effort, encode_people
from recourse_assets.planning.notes import why_unproven
from recourse_assets.planning.obstacles import find_obstacles
from recourse_assets.planning.overrides import match_overrides, overrides_by_id, read_overrides
from recourse_assets.planning.plan_table import PlanColumns, value_columns
from recourse_assets.planning.progress import Progress, ProgressCounter
from recourse_assets.planning.reasons import principal_reasons
from recourse_assets.planning.unpriced import priced_limits, without_proofs
from recourse_assets.search.best_effort import BestEffortSearcher
from recourse_assets.search.findings import search_batch, search_tiers
from recourse_assets.search.tasks import Task

BATCH = 2**16


class Planner:
    """Every setting comes from `data`. `favourable` is a column of the model's `predict_proba`."""

    def __init__(
        self, model: Any, data: Dataset, cost: Cost, *, favourable: int | None = None
    ) -> None:
        check_cost(cost)
        check_effort(data.config.plans.time_limit, data.config.plans.alternatives)
        self._model, self._data, self._cost, self._favourable = model, data, cost, favourable
        self._decisions: dict[tuple[str, ...], Decision] = {}
        if data.recorded is not None:
            require_recorded(self._decision(data.X).scorer, data.people(), "the table", data)

    def plans(
        self,
        people: Someone | People,
        *,
        overrides: pd.DataFrame | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """One row a person: the table of `search`, with who they are, their reasons and words.

        The columns and their types depend only on the config, so tables for slices can be joined.
        """
        is_callers = not isinstance(people, People)
        data, people = self._data, self._as_people(people)
        plans = self.search(
            people, words=True, overrides=overrides, threads=threads, progress=progress
        ).reset_index(drop=True)
        decision, before = self._decision(people.X), encode_people(people.X, data)
        rows = np.flatnonzero(plans["status"] != "approved")
        why = principal_reasons(decision, encode(people.X.iloc[rows], data.features))
        why["decisive_blanks"] = decisive_blanks(decision, before[rows])
        parts = [
            pd.DataFrame({"id": _text(people.ids, plans), "group": _text(people.group, plans)}),
            plans.loc[:, :"score_after"],
            why.set_axis(rows).reindex(plans.index),
            pd.DataFrame(value_columns("from.", data.derive(before), data)),
            plans.loc[:, "score_after":].iloc[:, 1:],
        ]
        table = pd.concat(parts, axis="columns").assign(unreviewed=data.config.unreviewed)
        table = table.set_axis(people.X.index)
        return in_callers_types(table, people.X, data) if is_callers else table

    def search(
        self,
        people: Someone | People,
        *,
        overrides: pd.DataFrame | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
        words: bool = False,
    ) -> pd.DataFrame:
        """The table of `find_plans`: no reasons, and plans in words only on request."""
        is_callers = not isinstance(people, People)
        data, people = self._data, self._as_people(people)
        threads = _cores() if threads is None else threads
        check_counts(threads=threads)
        start, decision = encode_people(people.X, data), self._decision(people.X)
        require_recorded(decision.scorer, people, "the people", data)
        limits = limits_of(data, len(start), overrides=self._overrides(people, overrides))
        limits, unpriced = priced_limits(self._cost, data, start, people.X.index, limits)
        everyone, unproven = Task.of(start, limits), why_unproven(decision, self._cost)
        searcher = BestEffortSearcher(decision, self._cost, threads)

        tables, counter = [], ProgressCounter(progress, len(start))
        for first in range(0, max(len(start), 1), BATCH):
            rows = slice(first, first + BATCH)
            findings = search_batch(searcher, decision, everyone[rows], counter.add)
            maker, batch = PlanColumns(decision, findings, words), people.X.iloc[rows]
            columns = maker.of_plans(batch, find_obstacles(decision, findings, threads), unproven)
            if data.config.tiers:
                columns |= maker.of_tiers(*search_tiers(searcher, decision, findings))
            tables.append(pd.DataFrame(columns, index=batch.index))
            counter.report(min(first + BATCH, len(start)))
        table = without_proofs(pd.concat(tables), unpriced, data)
        return in_callers_types(table, people.X, data) if is_callers else table

    def _as_people(self, people: Someone | People) -> People:
        if isinstance(people, People):
            return people
        frame, config = as_frame(people), self._data.config
        ids = frame.get(config.id)
        return People(
            frame,
            ids=None if ids is None else ids.astype("str"),
            recorded=frame.get(config.recorded_score),
        )

    def _decision(self, people: pd.DataFrame) -> Decision:
        """The model is read once for each precision that people come in."""
        singles = single_precision(people, self._data.features)
        if singles not in self._decisions:
            scorer = read_model(self._model, self._data, self._favourable, people)
            self._decisions[singles] = Decision(scorer, self._data)
        return self._decisions[singles]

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
