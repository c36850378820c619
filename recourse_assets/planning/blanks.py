"""The missing values that stand between a person and approval."""

from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Mask
from recourse_assets.decision.approval import Decision
from recourse_assets.planning.notes import listed_names

WARNING_SHARE = 0.1
"""Blanks drive rejections when they are decisive for this share of the rejected."""
_ORDINARY = np.linspace(0.05, 0.95, 19)
_FILLINGS = 50
_PEOPLE_AT_ONCE = 20_000


def decisive_blanks(decision: Decision, people: Floats) -> Any:
    """For each rejected person, the blanks for which an ordinary value would bring approval.

    These are the blanks that can do so alone or, failing that, all that can do so together.
    They are named by their descriptions; the entry is blank where there are none.
    """
    decisive = np.zeros(people.shape, dtype=bool)
    gappy = np.flatnonzero(np.isnan(people).any(axis=1))
    gappy = gappy[decision.assess(people[gappy]).rejected]
    for start in range(0, len(gappy), _PEOPLE_AT_ONCE):
        rows = gappy[start : start + _PEOPLE_AT_ONCE]
        decisive[rows] = _decisive(decision, people[rows])
    words = listed_names(decisive, [spec.description for spec in decision.data.features.values()])
    words[words == ""] = None
    return pd.array(words, dtype="str")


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


def _decisive(decision: Decision, rows: Floats) -> Mask:
    data, blank = decision.data, np.isnan(rows)
    decisive = np.zeros(rows.shape, dtype=bool)
    for column, (name, feature) in enumerate(data.features.items()):
        quantiles = np.array(data.reference.columns[name].quantiles)
        ordinary = np.unique(quantiles[np.rint(_ORDINARY * (len(quantiles) - 1)).astype(int)])
        if not feature.is_number:
            ordinary = np.arange(len(feature.levels) or 2)
        fillings, lacking = np.full((len(ordinary), rows.shape[1]), np.nan), blank[:, column]
        fillings[:, column] = ordinary
        decisive[lacking, column] = _any_approves(decision, rows[lacking], fillings)
    together = ~decisive.any(axis=1) & (blank.sum(axis=1) > 1)
    if together.any():
        others = decision.high_scorers(decision.made_up)[:_FILLINGS, : rows.shape[1]]
        approved = _any_approves(decision, rows[together], others)
        # A feature that the decision ignores is no part of the answer.
        decisive[together] = approved[:, None] & blank[together] & decision.in_use()
    return decisive


def _any_approves(decision: Decision, rows: Floats, fillings: Floats) -> Mask:
    filled = np.where(np.isnan(rows[:, None]), fillings, rows[:, None])
    passes = decision.assess(filled.reshape(-1, rows.shape[1])).passes()
    return np.any(passes.reshape(filled.shape[:2]), axis=1)
