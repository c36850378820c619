"""Why a person was rejected: the policy rules that they break, then what pulls the score down."""

from functools import cached_property

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.attribution.shapley import explainer
from recourse_assets.classifiers.forms import Explainer, Scorer, unseen_as_blank
from recourse_assets.config.features import Feature
from recourse_assets.datasets.encoding import Encoded, encode_amounts
from recourse_assets.datasets.wording import value_for_applicant
from recourse_assets.decision.approval import Assessment, Decision
from recourse_assets.planning.notes import listed_names

RANKS = (1, 2, 3, 4)
_NEGLIGIBLE = 1e-9
_PEOPLE_AT_ONCE = 20_000


class Reasons:
    """Broken rules come first, in the policy's order. Unless the score passes, the inputs that most
    lower it beside approved people's follow, worst first, less any with the code of a broken rule.
    A person whom the classifier can't score gets the values that it refuses instead.
    """

    def __init__(self, decision: Decision, background: Floats | None = None) -> None:
        self._decision, self._given_background = decision, background
        self._inputs = list(decision.data.with_derived.features.values())
        self._has_levels = np.array([feature.has_levels for feature in self._inputs])
        self.names = [None] * len(decision.policy) + list(decision.data.with_derived.features)
        self.codes = [each.code or None for each in (*decision.policy, *self._inputs)]

    @cached_property
    def background(self) -> Floats:
        given = self._given_background
        return self._decision.background() if given is None else given

    def table(self, people: Floats) -> pd.DataFrame:
        """Up to four for each of the encoded `people`, with their codes if the lender has any."""
        known = unseen_as_blank(people, self._has_levels[: people.shape[1]])
        ranked, words = self.ranked(people, self._decision.assess(known))
        columns = {f"reason_{rank}": words[:, rank - 1] for rank in RANKS}
        if any(self.codes):
            codes = np.array([*self.codes, None])[ranked]
            columns |= {f"code_{rank}": codes[:, rank - 1] for rank in RANKS}
        return pd.DataFrame(columns, dtype="str")

    def ranked(self, people: Floats, assessed: Assessment) -> tuple[Ints, np.ndarray]:
        """Each reason's place in `names` and `codes`, or -1, and its words."""
        rules, width = len(self._decision.policy), people.shape[1]
        values = np.hstack([people, assessed.values[:, width:]])
        refused = _refused(self._decision.scorer, assessed.values, self._has_levels)
        unscored, harm = np.any(refused, axis=1), -refused.astype(float)
        too_low = np.flatnonzero(~unscored & (assessed.score <= assessed.cutoff))
        for first in range(0, len(too_low), _PEOPLE_AT_ONCE):
            rows = too_low[first : first + _PEOPLE_AT_ONCE]
            harm[rows] = self._explain(assessed.values[rows])
        for code, broken in zip(self.codes, assessed.broken.T, strict=False):
            if code and broken.any():
                harm[np.ix_(broken & ~unscored, [own == code for own in self.codes[rules:]])] = 0
        ranked = _worst(np.hstack([np.where(assessed.broken, -np.inf, 0), harm]))

        words = np.full(ranked.shape, None)
        for place in np.unique(ranked[ranked >= 0]).tolist():
            person, rank = np.nonzero(ranked == place)
            if place < rules:
                words[person, rank] = self._rule_phrases(place, assessed.values[person, :width])
            else:
                feature, own = self._inputs[place - rules], values[person, place - rules]
                words[person, rank] = _phrases(feature, own, unscored[person])
        return ranked, words

    @cached_property
    def _explain(self) -> Explainer:
        return explainer(self._decision.scorer, self.background)

    def _rule_phrases(self, rule: int, people: Floats) -> np.ndarray:
        """For people who break it. One that failed on a blank says so."""
        decision, program = self._decision, self._decision.for_people
        phrases = np.full(len(people), decision.policy[rule].wording, dtype=object)
        if (rows := decision.unchecked(people)[:, rule]).any():
            features = decision.data.features
            blank = np.isnan(encode_amounts(Encoded(people[rows], features), features))
            blank &= program.sources(program.policy[rule])
            names = listed_names(blank, [spec.description for spec in features.values()])
            lacking = np.where(names == "", "", " without a value for: " + names)
            phrases[rows] += " (assumed, as it can't be checked" + lacking + ")"
        return phrases


def _refused(scorer: Scorer, values: Floats, has_levels: Mask) -> Mask:
    refused = (np.isnan(values) & ~scorer.takes_blank) | scorer.in_no_bin(values)
    for column in np.flatnonzero(has_levels & ~scorer.takes_level.all(axis=1)):
        levels = np.flatnonzero(~scorer.takes_level[column])
        refused[:, column] |= np.isin(values[:, column], levels)
    return refused


def _worst(values: Floats) -> Ints:
    """The columns with the most negative values, and -1 where there are too few."""
    values = np.hstack([values.round(12), np.zeros((len(values), len(RANKS)))])
    order = np.argsort(values, axis=1, kind="stable")[:, : len(RANKS)]
    return np.where(np.take_along_axis(values, order, axis=1) < -_NEGLIGIBLE, order, -1)


def _phrases(feature: Feature, values: Floats, refused: Mask) -> np.ndarray:
    """Each distinct case is worded once. All of a number's known amounts are one case."""
    if feature.is_number:
        values = np.where(np.isnan(values) | np.isin(values, feature.special), values, np.inf)
    cases = np.empty(len(values), dtype=complex)
    cases.real, cases.imag = values, refused
    which, distinct = pd.factorize(cases, use_na_sentinel=False)
    phrases = [_phrase(feature, case.real, bool(case.imag)) for case in distinct]
    return np.array(phrases, dtype=object)[which]


def _phrase(feature: Feature, value: float, refused: bool) -> str:
    """The user's wording describes a value, so it is not used where there is none."""
    if np.isnan(value):
        text = f"{feature.description}: no value was given"
    elif value in feature.special:
        text = f"{feature.description}: {value_for_applicant(value, feature)}"
    elif value < 0:
        text = f"{feature.description}: a value that the table never had"
    elif feature.reason and not refused:
        text = feature.reason
    elif feature.is_number:
        text = feature.description
    else:
        readable = feature.levels[int(value)] if feature.has_levels else value
        text = f"{feature.description}: {value_for_applicant(readable, feature)}"
    if refused:
        text += ", which the classifier can't score"
    return f"{text} (a protected feature)" if feature.protected else text
