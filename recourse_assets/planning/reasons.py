"""Why a person was rejected: the policy rules that they break, then what pulls the score down."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.attribution.shapley import explainer
from recourse_assets.classifiers.forms import Scorer, unseen_as_blank
from recourse_assets.config.features import Feature
from recourse_assets.datasets.wording import value_for_applicant
from recourse_assets.decision.approval import Decision
from recourse_assets.planning.notes import listed_names

RANKS = (1, 2, 3, 4)
_NEGLIGIBLE = 1e-9
_PEOPLE_AT_ONCE = 20_000


def principal_reasons(decision: Decision, people: Floats) -> pd.DataFrame:
    """Up to four reasons for each of the encoded `people`, and their codes if the lender has any.

    Broken rules come first, in the policy's order. Unless the score passes, the inputs that most
    lower it beside approved people's follow, worst first. A person whom the classifier can't
    score gets the values that it refuses instead.
    """
    scorer, inputs = decision.scorer, list(decision.data.with_derived.features.values())
    has_levels = np.array([feature.has_levels for feature in inputs])
    known = unseen_as_blank(people, has_levels[: people.shape[1]])
    assessed = decision.assess(known)
    values = np.hstack([people, assessed.values[:, people.shape[1] :]])
    refused = _refused(scorer, assessed.values, has_levels)
    unscored, harm = refused.any(axis=1).astype(bool), -refused.astype(float)
    too_low = np.flatnonzero(~unscored & (assessed.score <= assessed.cutoff))
    if len(too_low):
        explain = explainer(scorer, decision.background())
        for rows in np.array_split(too_low, -(-len(too_low) // _PEOPLE_AT_ONCE)):
            harm[rows] = explain(assessed.values[rows])
    ranked = _worst(np.hstack([np.where(assessed.broken, -np.inf, 0), harm]))

    words = np.full(ranked.shape, None)
    for rule, phrases in enumerate(_rule_phrases(decision, known, assessed.broken)):
        person, rank = np.nonzero(ranked == rule)
        words[person, rank] = phrases[person]
    for column, feature in enumerate(inputs):
        for is_refused in (False, True):
            places = (ranked == len(decision.policy) + column) & (unscored == is_refused)[:, None]
            words[places] = _phrases(feature, values[places.any(axis=1), column], is_refused)
    columns = {f"reason_{rank}": words[:, rank - 1] for rank in RANKS}
    codes = [rule.code for rule in decision.policy] + [feature.code for feature in inputs]
    if any(codes):
        ranked_codes = np.array([code or None for code in [*codes, ""]])[ranked]
        columns |= {f"code_{rank}": ranked_codes[:, rank - 1] for rank in RANKS}
    return pd.DataFrame(columns, dtype="str")


def _refused(scorer: Scorer, values: Floats, has_levels: Mask) -> Mask:
    refused = (np.isnan(values) & ~scorer.takes_blank) | scorer.in_no_bin(values)
    for column in np.flatnonzero(has_levels):
        levels = np.flatnonzero(~scorer.takes_level[column])
        refused[:, column] |= np.isin(values[:, column], levels)
    return refused


def _worst(values: Floats) -> Ints:
    """The columns with the most negative values, and -1 where there are too few."""
    values = np.pad(values.round(12), ((0, 0), (0, len(RANKS))))
    order = np.argsort(values, axis=1, kind="stable")[:, : len(RANKS)]
    return np.where(np.take_along_axis(values, order, axis=1) < -_NEGLIGIBLE, order, -1)


def _rule_phrases(decision: Decision, people: Floats, broken: Mask) -> Iterator[np.ndarray]:
    """For each rule, its wording for each person. One that failed on a blank says so."""
    features, program = decision.data.features.values(), decision.for_people
    pairs = zip(people.T, features, strict=True)
    blank = np.column_stack([np.isnan(own) | np.isin(own, spec.special) for own, spec in pairs])
    unchecked, reads = decision.unchecked(people) & broken, program.sources(*program.policy)
    for column, rule in enumerate(decision.policy):
        phrases, rows = np.full(len(people), rule.wording, dtype=object), unchecked[:, column]
        names = listed_names(blank[rows] & reads[column], [spec.description for spec in features])
        lacking = np.where(names == "", "", " without a value for: " + names)
        phrases[rows] += " (assumed, as it can't be checked" + lacking + ")"
        yield phrases


def _phrases(feature: Feature, values: Floats, refused: bool) -> np.ndarray:
    if feature.is_number:  # All its known amounts are worded alike.
        values = np.where(np.isnan(values) | np.isin(values, feature.special), values, np.inf)
    which, cases = pd.factorize(values, use_na_sentinel=False)
    return np.array([_phrase(feature, value, refused) for value in cases], dtype=object)[which]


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
