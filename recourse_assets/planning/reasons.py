"""Why a person was rejected: the policy rules that they break, then what pulls the score down."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.attribution.shapley import Explainer, explainer
from recourse_assets.classifiers.forms import Scorer, unseen_as_blank
from recourse_assets.datasets.encoding import Encoded, encode_amounts
from recourse_assets.decision.approval import Assessment, Decision
from recourse_assets.planning.advice import Reason
from recourse_assets.planning.backgrounds import Background, background_of
from recourse_assets.planning.notes import listed_names
from recourse_assets.planning.reason_wording import (
    HIGH,
    LOW,
    NEITHER,
    amount_in_words,
    reason_in_words,
)

RANKS = (1, 2, 3, 4)
_NEGLIGIBLE = 1e-9
_LEAST_SHARE_OF_THE_WORST = 0.01
"""Less is no principal reason: a few odd rows can put the par just above the best value."""
_PEOPLE_AT_ONCE = 20_000


class _Ranking(NamedTuple):
    """Each has one row a person and one column a rank."""

    places: Ints
    """Among the policy's rules and then the inputs, or -1."""
    words: np.ndarray
    points: Floats


class Reasons:
    """Broken rules come first, in the policy's order. Unless the score passes, the inputs that most
    lower it beside the background follow, worst first, less any with the code of a broken rule.
    A person whom the classifier can't score gets the values that it refuses instead.
    """

    def __init__(self, decision: Decision, background: Floats | None = None) -> None:
        self._decision, self._given_background = decision, background
        inputs = decision.data.with_derived.features
        self._inputs, self._input_names = list(inputs.values()), list(inputs)
        self._has_levels = np.array([each.has_levels for each in self._inputs])
        self._is_number = np.array([each.is_number for each in self._inputs])
        self._gives_points = decision.data.config.reasons != "below_approved"
        self._codes = [rule.code or None for rule in decision.policy]
        self._codes += [each.code or None for each in self._inputs]
        self._coded: dict[str | None, list[int]] = {}
        for column, feature in enumerate(self._inputs):
            if feature.code:
                self._coded.setdefault(feature.code, []).append(column)

    @cached_property
    def background(self) -> Floats:
        """All that reasons need from the table."""
        given = self._given_background
        return background_of(self._decision).as_array() if given is None else given

    def prepare(self) -> None:
        self._explain(Background.from_array(self.background).rows[:1])

    def table(self, people: Floats) -> pd.DataFrame:
        """Up to four for each of the encoded `people`, with any codes and points."""
        known = unseen_as_blank(people, self._has_levels[: people.shape[1]])
        ranking = self._ranking(people, self._decision.assess(known))
        parts = {"reason": pd.DataFrame(ranking.words, dtype="str")}
        if any(self._codes):
            codes = np.array([*self._codes, None])[ranking.places]
            parts["code"] = pd.DataFrame(codes, dtype="str")
        if self._gives_points:
            parts["points"] = pd.DataFrame(ranking.points)
        return pd.DataFrame(
            {f"{name}_{rank}": part[rank - 1] for name, part in parts.items() for rank in RANKS}
        )

    def of_one(self, person: Floats, assessed: Assessment) -> tuple[Reason, ...]:
        rules, ranking = len(self._decision.policy), self._ranking(person, assessed)
        return tuple(
            Reason(
                text=text,
                code=self._codes[place],
                name=None if place < rules else self._input_names[place - rules],
                value=self._amount(place, assessed.values[0]),
                points=points if self._gives_points and np.isfinite(points) else None,
            )
            for place, text, points in zip(*(part[0].tolist() for part in ranking), strict=True)
            if place >= 0
        )

    def _ranking(self, people: Floats, assessed: Assessment) -> _Ranking:
        width, unscored = people.shape[1], np.isnan(assessed.score)
        harm, cases = self._harm(assessed)
        cases[:, :width] = np.where(self._has_levels[:width], people, cases[:, :width])
        if unscored.any():
            refused = _refused(self._decision.scorer, assessed.values[unscored], self._has_levels)
            harm[unscored] = -1.0 * refused
        harm = np.hstack([np.where(assessed.broken, -np.inf, 0), harm])
        places = _worst(harm)

        words, rules = np.full(places.shape, None), len(self._decision.policy)
        person, rank = np.nonzero(places >= rules)
        column = places[person, rank] - rules
        words[person, rank] = self._phrases(column, cases[person, column], unscored[person])
        points = np.full(places.shape, np.nan)
        points[person, rank] = np.where(unscored[person], np.nan, -harm[person, rules + column])
        if assessed.broken.any():
            self._word_rules(words, places, assessed.values[:, :width])
        return _Ranking(places, words, points)

    def _harm(self, assessed: Assessment) -> tuple[Floats, Floats]:
        """How far each input is above its par, and the case by which to word it."""
        harm, cases = np.zeros(assessed.values.shape), self._as_cases(assessed.values)
        too_low = np.flatnonzero(assessed.score <= assessed.cutoff)
        for first in range(0, len(too_low), _PEOPLE_AT_ONCE):
            rows = too_low[first : first + _PEOPLE_AT_ONCE]
            values, (_, best, par) = assessed.values[rows], Background.from_array(self.background)
            worth = self._explain(values)
            differs = (cases[rows] == NEITHER) & (worth < 0) & (np.abs(values - best) > 0)
            cases[rows] = np.where(differs, np.where(values < best, LOW, HIGH), cases[rows])
            harm[rows] = self._one_a_code(_principal(worth - par), assessed.broken[rows])
        return harm, cases

    def _as_cases(self, values: Floats) -> Floats:
        cases = np.where(self._is_number & ~np.isnan(values), NEITHER, values)
        for column, feature in enumerate(self._inputs):
            if feature.special:
                is_code = np.isin(values[:, column], feature.special)
                cases[is_code, column] = values[is_code, column]
        return cases

    def _one_a_code(self, harm: Floats, broken: Mask) -> Floats:
        """Inputs with one code count together, as their worst, unless a broken rule has it."""
        for columns in self._coded.values():
            if len(columns) > 1:
                own = harm[:, columns]
                is_worst = np.arange(len(columns)) == own.argmin(axis=1, keepdims=True)
                harm[:, columns] = is_worst * own.sum(axis=1, keepdims=True)
        for rule in np.flatnonzero(broken.any(axis=0)):
            if columns := self._coded.get(self._codes[rule], []):
                harm[np.flatnonzero(broken[:, rule])[:, None], columns] = 0
        return harm

    @cached_property
    def _explain(self) -> Explainer:
        return explainer(self._decision.scorer, Background.from_array(self.background).rows)

    def _phrases(self, columns: Ints, cases: Floats, refused: Mask) -> np.ndarray:
        """Each distinct case is worded once."""
        keys = np.empty(len(columns), dtype=complex)
        keys.real, keys.imag = 2 * columns + refused, cases
        which, distinct = pd.factorize(keys, use_na_sentinel=False)
        phrases = [
            reason_in_words(self._inputs[int(key.real) // 2], key.imag, key.real % 2 == 1)
            for key in distinct.tolist()
        ]
        return np.array(phrases, dtype=object)[which]

    def _word_rules(self, words: np.ndarray, places: Ints, people: Floats) -> None:
        """A rule that failed on a blank says so."""
        decision, program = self._decision, self._decision.for_people
        features, unchecked = decision.data.features, decision.unchecked(people)
        for place in np.unique(places[(places >= 0) & (places < len(decision.policy))]):
            person, rank = np.nonzero(places == place)
            words[person, rank] = decision.policy[place].wording
            if (assumed := unchecked[person, place]).any():
                person, rank = person[assumed], rank[assumed]
                blank = np.isnan(encode_amounts(Encoded(people[person], features), features))
                blank &= program.sources(program.policy[place])
                names = listed_names(blank, [spec.description for spec in features.values()])
                lacking = np.where(names == "", "", " without a value for: " + names)
                words[person, rank] += " (assumed, as it can't be checked" + lacking + ")"

    def _amount(self, place: int, values: Floats) -> str | None:
        """Of the input, or of the only one that a rule reads."""
        policy, data = self._decision.policy, self._decision.data
        column = place - len(policy)
        if column < 0:
            if len(names := list(policy[place].require.names)) != 1:
                return None
            column = self._input_names.index(names[0])
        is_derived, limits = column >= len(data.features), self._decision.named_numbers
        return amount_in_words(values.item(column), self._inputs[column], is_derived, limits)


def _refused(scorer: Scorer, values: Floats, has_levels: Mask) -> Mask:
    refused = (np.isnan(values) & ~scorer.takes_blank) | scorer.in_no_bin(values)
    for column in np.flatnonzero(has_levels & ~scorer.takes_level.all(axis=1)):
        levels = np.flatnonzero(~scorer.takes_level[column])
        refused[:, column] |= np.isin(values[:, column], levels)
    return refused


def _principal(harm: Floats) -> Floats:
    least = _LEAST_SHARE_OF_THE_WORST * harm.min(axis=1, keepdims=True)
    return np.where((least < harm) & (harm < 0), 0, harm)


def _worst(values: Floats) -> Ints:
    """The columns with the most negative values, and -1 where there are too few.

    Someone who is declined though nothing is below its par gets what is least above it.
    """
    values = np.where(np.abs(values) > _NEGLIGIBLE, values.round(12), np.inf)
    values = np.hstack([values, np.full((len(values), len(RANKS)), np.inf)])
    order = np.argsort(values, axis=1, kind="stable")[:, : len(RANKS)]
    lowest = values[np.arange(len(values))[:, None], order]
    return np.where(lowest < (np.inf, 0, 0, 0), order, -1)
