"""Why a person was rejected: the features that pull the score down, and the blanks that matter."""

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.attribution.shapley import approved_background, explainer
from recourse_assets.classifiers.forms import Scorer, unseen_as_blank
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.datasets.wording import value_in_words

REASONS = [f"reason_{rank}" for rank in (1, 2, 3, 4)]
WARNING_SHARE = 0.1
"""Blanks drive rejections when they are decisive for this share of the rejected."""
_ORDINARY = np.linspace(0.05, 0.95, 19)
_NEGLIGIBLE = 1e-9
_PEOPLE_AT_ONCE = 20_000


def principal_reasons(
    scorer: Scorer, people: pd.DataFrame, data: Dataset, *, cutoff: float | None = None
) -> pd.DataFrame:
    """The four features that most lower each score beside approved people's, worst first.

    A person whom the classifier can't score gets the values that it refuses instead. Everyone is
    explained, so pass only the rejected. `cutoff` defaults to the dataset's.
    """
    encoded = encode(people, data.features)
    ranked = np.full((len(encoded), len(REASONS)), -1)
    refused = _refused(scorer, encoded, data)
    unscored = np.any(refused, axis=1)
    ranked[unscored] = _worst(-refused[unscored].astype(float))
    scored = np.flatnonzero(~unscored)
    if len(scored):
        cutoff = data.config.fixed_cutoff if cutoff is None else cutoff
        explain = explainer(scorer, approved_background(scorer, data, cutoff))
        for rows in np.array_split(scored, -(-len(scored) // _PEOPLE_AT_ONCE)):
            ranked[rows] = _worst(explain(encoded[rows]))
    phrases, codes = _phrases(ranked, encoded, unscored, data)
    words = pd.array(phrases, dtype="str")
    columns = {
        name: words.take(codes[:, rank], allow_fill=True) for rank, name in enumerate(REASONS)
    }
    return pd.DataFrame(columns, index=people.index)


def decisive_blanks(
    scorer: Scorer, people: pd.DataFrame, data: Dataset, cutoff: float
) -> pd.Series:
    """For each rejected person, the blanks for which an ordinary value would bring approval.

    These are the blanks that can do so alone or, failing that, all that can do so together.
    They are named by their descriptions; the entry is blank where there are none.
    """
    encoded = encode(people, data.features)
    decisive = np.zeros(encoded.shape, dtype=bool)
    gappy = np.flatnonzero(np.isnan(encoded).any(axis=1))
    gappy = gappy[scorer.score_encoded(encoded[gappy]) <= cutoff]
    for start in range(0, len(gappy), _PEOPLE_AT_ONCE):
        rows = gappy[start : start + _PEOPLE_AT_ONCE]
        decisive[rows] = _decisive(scorer, encoded[rows], data, cutoff)
    names = np.array([feature.description for feature in data.features.values()])
    words = np.full(len(encoded), None)
    some = np.flatnonzero(decisive.any(axis=1))
    sets, which = np.unique(decisive[some], axis=0, return_inverse=True)
    words[some] = np.array(["; ".join(names[members]) for members in sets], dtype=object)[which]
    return pd.Series(words, index=people.index, dtype="str", name="decisive_blanks")


def blanks_warning(blanks: pd.Series) -> str | None:
    """A warning if blanks drive rejections. `blanks` is `decisive_blanks` of the rejected only."""
    counts = blanks[blanks.notna() & (blanks != "")].value_counts().sort_index()
    if not counts.sum() or counts.sum() < WARNING_SHARE * len(blanks):
        return None
    return (
        f"Blanks drive rejections: {counts.sum():,} of {len(blanks):,} rejected people "
        f"({counts.sum() / len(blanks):.0%}) could be approved by supplying a missing value, most "
        f'often "{counts.idxmax()}". Ask for it before sending a plan.'
    )


def _refused(scorer: Scorer, encoded: Floats, data: Dataset) -> Mask:
    has_levels = np.array([feature.has_levels for feature in data.features.values()])
    refused = np.isnan(unseen_as_blank(encoded, has_levels)) & ~scorer.takes_blank
    for column in np.flatnonzero(has_levels):
        refused[:, column] |= np.isin(
            encoded[:, column], np.flatnonzero(~scorer.takes_level[column])
        )
    return refused


def _worst(values: Floats) -> Ints:
    """The features with the most negative values, and -1 where there are too few."""
    values = np.pad(values.round(12), ((0, 0), (0, len(REASONS))))
    order = np.argsort(values, axis=1, kind="stable")[:, : len(REASONS)]
    return np.where(np.take_along_axis(values, order, axis=1) < -_NEGLIGIBLE, order, -1)


def _phrases(
    ranked: Ints, encoded: Floats, unscored: Mask, data: Dataset
) -> tuple[list[str], Ints]:
    """The distinct phrases, and the position among them of each entry of `ranked`."""
    phrases: list[str] = []
    codes = np.full(ranked.shape, -1)
    for column, feature in enumerate(data.features.values()):
        for refused in (False, True):
            person, rank = np.nonzero((ranked == column) & (unscored == refused)[:, None])
            values = encoded[person, column]
            # All known values of a number are worded alike.
            which, cases = pd.factorize(
                values * 0 if feature.is_number else values, use_na_sentinel=False
            )
            codes[person, rank] = len(phrases) + which
            phrases += [_phrase(feature, value, refused) for value in cases]
    return phrases, codes


def _phrase(feature: Feature, value: float, refused: bool) -> str:
    """The user's wording describes a value, so it is not used where there is none."""
    if np.isnan(value):
        text = f"{feature.description}: no value was given"
    elif value < 0:
        text = f"{feature.description}: a value that the table never had"
    elif feature.reason and not refused:
        text = feature.reason
    elif feature.is_number:
        text = feature.description
    else:
        readable = feature.levels[int(value)] if feature.has_levels else value
        text = f"{feature.description}: {value_in_words(readable, feature)}"
    if refused:
        text += ", which the classifier can't score"
    return f"{text} (a protected feature)" if feature.protected else text


def _decisive(scorer: Scorer, rows: Floats, data: Dataset, cutoff: float) -> Mask:
    blank = np.isnan(rows)
    decisive = np.zeros(rows.shape, dtype=bool)
    for column, (name, feature) in enumerate(data.features.items()):
        quantiles = np.array(data.reference.columns[name].quantiles)
        ordinary = np.unique(quantiles[np.rint(_ORDINARY * (len(quantiles) - 1)).astype(int)])
        if not feature.is_number:
            ordinary = np.arange(len(feature.levels) or 2)
        fillings = np.full((len(ordinary), rows.shape[1]), np.nan)
        fillings[:, column] = ordinary
        decisive[blank[:, column], column] = _any_approves(
            scorer, rows[blank[:, column]], fillings, cutoff
        )
    together = ~decisive.any(axis=1) & (blank.sum(axis=1) > 1)
    if together.any():
        others = approved_background(scorer, data, cutoff)
        approved = _any_approves(scorer, rows[together], others, cutoff)
        # A feature that the classifier ignores is no part of the answer.
        in_use = scorer.form.in_use() if scorer.form else True
        decisive[together] = approved[:, None] & blank[together] & in_use
    return decisive


def _any_approves(scorer: Scorer, rows: Floats, fillings: Floats, cutoff: float) -> Mask:
    filled = np.where(np.isnan(rows[:, None]), fillings, rows[:, None])
    scores = scorer.score_encoded(filled.reshape(-1, rows.shape[1]))
    return np.any(scores.reshape(filled.shape[:2]) > cutoff, axis=1)
