"""The planner: one model, one dataset's rules and one cost, ready for any number of people."""

import os
import threading
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.reading import read_model
from recourse_assets.classifiers.recorded import require_recorded
from recourse_assets.classifiers.wiring import single_precision
from recourse_assets.costs.base import Cost
from recourse_assets.costs.inputs import check_cost
from recourse_assets.datasets.dataset import Dataset, People
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.approval import Decision
from recourse_assets.decision.limits import limits_of
from recourse_assets.errors import FieldError
from recourse_assets.planning.advice import Advice
from recourse_assets.planning.adviser import Adviser
from recourse_assets.planning.blanks import decisive_blanks
from recourse_assets.planning.bundle import Bundle, read_bundle, write_bundle
from recourse_assets.planning.callers import (
    Someone,
    as_frame,
    as_people,
    in_callers_types,
    without_missing_codes,
)
from recourse_assets.planning.inputs import (
    MOST_ALTERNATIVES,
    check_counts,
    check_effort,
    encode_people,
)
from recourse_assets.planning.overrides import (
    filed_for,
    match_overrides,
    overrides_by_id,
    read_overrides,
)
from recourse_assets.planning.plan_table import PlanColumns, value_columns
from recourse_assets.planning.progress import Progress, ProgressCounter
from recourse_assets.planning.reasons import Reasons
from recourse_assets.planning.solving import PlanSolver
from recourse_assets.planning.versions import versions_of
from recourse_assets.search.best_effort import compile_search

BATCH = 2**16


class Planner:
    """Every setting comes from `data`. `favourable` is a column of the model's `predict_proba`."""

    # A bundle has no table to work these out from, so it brings them.
    _background: Floats | None = None
    _versions: Mapping[str, str] | None = None

    def __init__(
        self, model: Any, data: Dataset, cost: Cost, *, favourable: int | None = None
    ) -> None:
        check_cost(cost)
        check_effort(data.config.plans.time_limit, data.config.plans.alternatives)
        self._model, self._data, self._cost, self._favourable = model, data, cost, favourable
        self._solvers: dict[tuple[tuple[str, ...], int], PlanSolver] = {}
        self._decisions: dict[tuple[str, ...], Decision] = {}
        self._reasons: dict[Decision, Reasons] = {}
        self._lock = threading.RLock()
        if data.recorded is not None:
            require_recorded(self._decision(data.X).scorer, data.people(), "the table", data)

    @property
    def data(self) -> Dataset:
        return self._data

    @cached_property
    def versions(self) -> Mapping[str, str]:
        """Of the `model`, the `rules` and the `cost`, as every advice gives them."""
        return self._versions or versions_of(self._decision(None), self._cost)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From a bundle, which is refused unless its model still gives the stored probe scores."""
        bundle = read_bundle(Path(path))
        scorer, data = bundle.decision.scorer, bundle.decision.data
        planner = cls(bundle.model, data, bundle.cost, favourable=scorer.favourable)
        planner._decisions[()], planner._filed_overrides = bundle.decision, bundle.overrides
        planner._background, planner._versions = bundle.background, bundle.versions
        return planner

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a bundle: one file with the model, the decision, the cost and the wording."""
        adviser = self._adviser
        bundle = Bundle(
            model=self._model,
            decision=adviser.solver.decision,
            cost=self._cost,
            background=adviser.reasons.background,
            overrides=self._filed_overrides,
            versions=adviser.versions,
        )
        write_bundle(bundle, Path(path))

    def advise(
        self,
        person: Mapping[str, Any] | pd.Series,
        *,
        overrides: Mapping[str, Any] | None = None,
        alternatives: int | None = None,
    ) -> Advice:
        """The decision on one person, with its reasons and plans. Any thread may call this.

        `overrides` are personal rules, laid over any that the config's file has for their id.
        """
        person = person.to_dict() if isinstance(person, pd.Series) else person
        count = self._data.config.plans.alternatives if alternatives is None else alternatives
        if count not in range(1, MOST_ALTERNATIVES + 1):
            raise FieldError(f"alternatives must be 1 to {MOST_ALTERNATIVES}.", "alternatives")
        rules = filed_for(self._filed_overrides, person, self._data) | dict(overrides or {})
        return self._adviser.advise(person, rules, count)

    def assess(self, person: Mapping[str, Any] | pd.Series) -> Advice:
        """`advise` with no search for plans. The status is `approved`, `declined` or `unknown`."""
        return self._adviser.assess(person.to_dict() if isinstance(person, pd.Series) else person)

    def warm_up(self) -> None:
        """Prepare all that advice needs now, so that nobody waits for it or meets its faults."""
        _ = self._filed_overrides
        self._adviser.reasons.prepare()
        compile_search(self._decision(None))

    def with_limits(
        self, *, node_limit: int | None = None, time_limit: float | None = None
    ) -> Self:
        """The same planner, with other limits on each search."""
        check_counts(node_limit=node_limit)
        check_effort(time_limit, 1)
        given = {"node_limit": node_limit, "time_limit": time_limit}
        config, adviser = self._data.config, self._adviser
        plans = config.plans.model_copy(update={k: v for k, v in given.items() if v is not None})
        other = copy(self)
        other._data = self._data.with_rules(config=config.model_copy(update={"plans": plans}))
        other._decisions = {(): Decision(adviser.solver.decision.scorer, other._data)}
        other._solvers, other._reasons = {}, {other._decisions[()]: adviser.reasons}
        other._adviser = replace(adviser, solver=other._solver(None, 1))
        return other

    def plans(
        self,
        people: Someone | People,
        *,
        overrides: pd.DataFrame | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
        price: Cost | None = None,
    ) -> pd.DataFrame:
        """One row a person: the table of `search`, with who they are, their reasons and words.

        The columns and their types depend only on the config, so tables for slices can be joined.
        `price` is a second cost, such as dollars, which adds its column and chooses nothing.
        """
        data, is_callers = self._data, not isinstance(people, People)
        people = self._as_people(people)
        plans = self.search(
            people, words=True, overrides=overrides, threads=threads, progress=progress, price=price
        ).reset_index(drop=True)
        decision, before = self._decision(people.X), encode_people(people.X, data)
        rows = np.flatnonzero(plans["status"] != "approved")
        why = self._reasons_for(decision).table(encode(people.X.iloc[rows], data.features))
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
        price: Cost | None = None,
    ) -> pd.DataFrame:
        """The table of `find_plans`: no reasons, and plans in words only on request."""
        is_callers = not isinstance(people, People)
        data, people = self._data, self._as_people(people)
        threads = _cores() if threads is None else threads
        check_counts(threads=threads)
        start, decision = encode_people(people.X, data), self._decision(people.X)
        require_recorded(decision.scorer, people, "the people", data)
        limits = limits_of(data, len(start), overrides=self._overrides(people, overrides))
        solver, alternatives = self._solver(people.X, threads), data.config.plans.alternatives

        tables, counter = [], ProgressCounter(progress, len(start))
        for first in range(0, max(len(start), 1), BATCH):
            rows = slice(first, first + BATCH)
            batch = people.X.iloc[rows]
            solution = solver.solve(
                start[rows], limits[rows], batch.index, alternatives, counter.add
            )
            tables.append(PlanColumns(decision, solution, words, price).table(batch))
            counter.report(min(first + BATCH, len(start)))
        table = pd.concat(tables)
        return in_callers_types(table, people.X, data) if is_callers else table

    def _as_people(self, people: Someone | People) -> People:
        if isinstance(people, People):
            return people
        config = self._data.config
        return as_people(without_missing_codes(as_frame(people), config), config)

    @cached_property
    def _adviser(self) -> Adviser:
        solver, unit = self._solver(None, 1), getattr(self._cost, "unit", "")
        return Adviser(solver, self._reasons_for(solver.decision), self.versions, unit)

    def _reasons_for(self, decision: Decision) -> Reasons:
        with self._lock:
            if decision not in self._reasons:
                self._reasons[decision] = Reasons(decision, self._background)
            return self._reasons[decision]

    def _decision(self, people: pd.DataFrame | None) -> Decision:
        """The model is read once for each precision that people come in."""
        singles = self._singles(people)
        with self._lock:
            if singles not in self._decisions:
                scorer = read_model(self._model, self._data, self._favourable, people)
                self._decisions[singles] = Decision(scorer, self._data)
            return self._decisions[singles]

    def _solver(self, people: pd.DataFrame | None, threads: int) -> PlanSolver:
        key = self._singles(people), threads
        with self._lock:
            if key not in self._solvers:
                self._solvers[key] = PlanSolver(self._decision(people), self._cost, threads)
            return self._solvers[key]

    def _singles(self, people: pd.DataFrame | None) -> tuple[str, ...]:
        return () if people is None else single_precision(people, self._data.features)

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
