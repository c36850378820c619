"""Plans as a lender would say them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.config.features import Feature
from recourse_assets.datasets.encoding import decode_values
from recourse_assets.datasets.wording import change_for_applicant, effect_for_applicant
from recourse_assets.decision.approval import Decision
from recourse_assets.decision.moves import changed

BY_THEN, AS_A_RESULT = "By then", "As a result"
_UNITS_OF_TIME = ("day", "week", "month", "year")
_DERIVED_DIGITS = 3

Phrase = Callable[[Any, Any, Feature], str]
"""From a feature's readable value before and after, to words."""


def plans_in_words(decision: Decision, start: Floats, chosen: Floats) -> Any:
    """The person's own changes, then what their actions bring, then what else follows."""
    data, program = decision.data, decision.for_plans
    words, rows = np.full(len(start), None), np.flatnonzero(~np.isnan(chosen).all(axis=1))
    start, chosen, count = start[rows], chosen[rows], len(data.features)
    linked, after, derived = np.hsplit(
        decision.follow(start, chosen, program.linked + program.values), [count, 2 * count]
    )
    effects = _phrases(linked, after, data.features, effect_for_applicant)
    rounded = partial(change_for_applicant, digits=_DERIVED_DIGITS)
    results = _joined(
        _phrases(chosen, linked, data.features, change_for_applicant),
        _phrases(data.derive(start)[:, count:], derived, data.derived, rounded),
    )
    takes_time = [
        feature.is_action and feature.unit.removesuffix("s") in _UNITS_OF_TIME
        for feature in data.features.values()
    ]
    waits = (changed(start, chosen) & takes_time).any(axis=1)
    by_then = np.where(waits, effects, "")
    results = _joined(np.where(waits, "", effects), results)

    own = _phrases(start, chosen, data.features, change_for_applicant)
    own = _joined(_joined(own, by_then, f". {BY_THEN}: "), results, f". {AS_A_RESULT}: ")
    words[rows] = own
    return pd.array(words, dtype="str")


def _phrases(
    before: Floats, after: Floats, features: Mapping[str, Feature], phrase: Phrase
) -> np.ndarray:
    """Each distinct change is worded once, however many people make it."""
    words = np.full(len(before), "", dtype=object)
    for old, new, feature in zip(before.T, after.T, features.values(), strict=True):
        rows = np.flatnonzero(changed(old, new) & ~np.isclose(old, new, rtol=1e-11, atol=0))
        pairs = np.empty(len(rows), dtype=complex)
        pairs.real, pairs.imag = old[rows], new[rows]
        which, distinct = pd.factorize(pairs, use_na_sentinel=False)
        starts, ends = (decode_values(part, feature) for part in (distinct.real, distinct.imag))
        phrases = [phrase(*values, feature) for values in zip(starts, ends, strict=True)]
        words[rows] = _joined(words[rows], np.array(phrases, dtype=object)[which])
    return words


def _joined(first: np.ndarray, second: np.ndarray, separator: str = "; ") -> np.ndarray:
    joined = np.where(first == "", second, first)
    both = (first != "") & (second != "")
    joined[both] += separator + second[both]
    return joined
