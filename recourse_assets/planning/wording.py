"""Plans as a lender would say them: own changes, what waiting brings, and what else follows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.config.features import Feature
from recourse_assets.datasets.encoding import readable
from recourse_assets.datasets.wording import (
    change_for_applicant,
    digits_beside,
    effect_for_applicant,
)
from recourse_assets.decision.approval import Decision
from recourse_assets.decision.moves import changed
from recourse_assets.planning.plan_parts import AS_A_RESULT, BY_THEN

OPENINGS = ("", f". {BY_THEN}: ", f". {AS_A_RESULT}: ")
"""Of a plan's three parts."""
_UNITS_OF_TIME = ("day", "week", "month", "year")
_DERIVED_DIGITS = 3


@dataclass(frozen=True, eq=False)
class Stage:
    """One step on the way from some people to the ends of their plans."""

    part: int
    features: Mapping[str, Feature]
    before: Floats
    after: Floats
    phrase: Callable[[Any, Any, Feature], str]

    def moved(self) -> np.ndarray:
        rounding = np.abs(self.after - self.before) <= 1e-11 * np.abs(self.before)
        return changed(self.before, self.after) & ~rounding

    def words(self, old: float, new: float, feature: Feature) -> str:
        values = (np.nan if np.isnan(value) else readable(value, feature) for value in (old, new))
        return self.phrase(next(values), next(values), feature)


def stages_of(decision: Decision, start: Floats, before: Floats, chosen: Floats) -> Iterator[Stage]:
    """`before` is `start` with its derived values."""
    data, program, count = decision.data, decision.for_plans, start.shape[1]
    results = decision.follow(start, chosen, program.linked + program.values)
    linked, after, derived = (
        results[:, :count],
        results[:, count : 2 * count],
        results[:, 2 * count :],
    )
    takes_time = [
        feature.is_action and feature.unit.removesuffix("s") in _UNITS_OF_TIME
        for feature in data.features.values()
    ]
    at_once = np.where((chosen[:, takes_time] > 0).any(axis=1, keepdims=True), linked, after)
    rounded = partial(_derived_change, decision.named_numbers)
    yield Stage(0, data.features, start, chosen, change_for_applicant)
    yield Stage(1, data.features, at_once, after, effect_for_applicant)
    yield Stage(2, data.features, chosen, at_once, _mere_result)
    yield Stage(2, data.derived, before[:, count:], derived, rounded)


def plans_in_words(decision: Decision, start: Floats, chosen: Floats) -> Any:
    words, rows = np.full(len(start), None), np.flatnonzero(~np.isnan(chosen).all(axis=1))
    parts, start = np.full((len(OPENINGS), len(rows)), "", dtype=object), start[rows]
    for stage in stages_of(decision, start, decision.data.derive(start), chosen[rows]):
        _add_phrases(parts[stage.part], stage)
    for opening, part in zip(OPENINGS[1:], parts[1:], strict=True):
        parts[0, part != ""] += opening + part[part != ""]
    words[rows] = parts[0]
    return pd.array(words, dtype="str")


def _add_phrases(words: np.ndarray, stage: Stage) -> None:
    """Each distinct change is worded once, however many people make it."""
    for column, (feature, moved) in enumerate(
        zip(stage.features.values(), stage.moved().T, strict=True)
    ):
        rows = np.flatnonzero(moved)
        pairs = np.empty(len(rows), dtype=complex)
        pairs.real, pairs.imag = stage.before[rows, column], stage.after[rows, column]
        which, distinct = pd.factorize(pairs, use_na_sentinel=False)
        phrases = [stage.words(pair.real, pair.imag, feature) for pair in distinct]
        words[rows[words[rows] != ""]] += "; "
        words[rows] += np.array(phrases, dtype=object)[which]


def _derived_change(limits: Sequence[float], old: Any, new: Any, feature: Feature) -> str:
    return change_for_applicant(old, new, feature, digits_beside(limits, _DERIVED_DIGITS, old, new))


def _mere_result(old: Any, new: Any, feature: Feature) -> str:
    """A feature's `wording` tells a person what to do, so it doesn't suit a result."""
    return change_for_applicant(old, new, feature.model_copy(update={"wording": ""}))
