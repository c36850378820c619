"""How far labellers agree, with each other and beyond chance. An undefined figure is NaN."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.comparisons.pairs import labelled, side
from recourse_assets.errors import RecourseError

LABELS = ["a", "b", "tie"]
_SWAPPED = {"a": "b", "b": "a", "tie": "tie"}


@dataclass(frozen=True)
class Agreement:
    pairs: int
    """How many pairs both have labelled."""
    share: float
    kappa: float
    """Cohen's kappa over the three labels."""


def agreement(first: pd.DataFrame, second: pd.DataFrame) -> Agreement:
    """Between two pair tables, matched by content: ids, order and sides may all differ.

    Labels are read with the sides as `first` has them. A table with several labels for a pair
    is represented by the commonest, or by a tie if there is none.
    """
    first, second = labelled(first), labelled(second)
    if first.empty or second.empty:
        return Agreement(0, np.nan, np.nan)
    if set(side(first, "a_from").columns) != set(side(second, "a_from").columns):
        raise RecourseError("These two sets of pairs have different features, so can't be matched.")
    votes = _aligned(pd.concat([first, second], ignore_index=True))
    return _between(_verdicts(votes.iloc[: len(first)]), _verdicts(votes.iloc[len(first) :]))


def rater_agreement(pairs: pd.DataFrame) -> pd.DataFrame:
    """For every two raters of one table: `first`, `second`, `pairs`, `share` and `kappa`."""
    pairs, rows = labelled(pairs), []
    if "rater" in pairs.columns and len(pairs):
        by_rater = _aligned(pairs).groupby(pairs["rater"].to_numpy())
        verdicts = {rater: _verdicts(votes) for rater, votes in by_rater}
        rows = [
            {"first": one, "second": other, **vars(_between(verdicts[one], verdicts[other]))}
            for one, other in combinations(verdicts, 2)
        ]
    return pd.DataFrame(rows, columns=["first", "second", "pairs", "share", "kappa"])


def fleiss_kappa(pairs: pd.DataFrame) -> float:
    """Over the pairs that have two or more labels, however many each has."""
    pairs = labelled(pairs)
    counts = _tally(_aligned(pairs)).to_numpy() if len(pairs) else np.empty((0, len(LABELS)))
    counts = counts[counts.sum(axis=1) >= 2]
    if not len(counts):
        return np.nan
    raters = counts.sum(axis=1)
    observed = ((counts * (counts - 1)).sum(axis=1) / (raters * (raters - 1))).mean()
    shares = (counts / raters[:, None]).mean(axis=0)
    return _kappa(observed, shares, shares)


def position_bias(votes: pd.DataFrame) -> float:
    """The share of decisive answers that name the recourse shown first, less one half.

    That recourse is in the column `first`, or else is A, as in a pair file.
    """
    decisive = votes[votes["harder"].isin(["a", "b"])]
    return float((decisive["harder"] == decisive.get("first", "a")).mean() - 0.5)


def _aligned(pairs: pd.DataFrame) -> pd.DataFrame:
    """A number for each distinct `pair`, and `harder` with the sides as they first appear."""
    recourses = pd.concat(
        [
            pd.concat({end: side(pairs, f"{who}_{end}") for end in ("from", "to")}, axis=1)
            for who in "ab"
        ],
        ignore_index=True,
    )
    # Numbers are matched to the digits that survive a trip through a spreadsheet.
    codes = {i: _codes(column) for i, (_, column) in enumerate(recourses.items())}
    a, b = pd.DataFrame(codes).groupby(list(codes)).ngroup().to_numpy().reshape(2, -1)
    pair, _ = pd.factorize(np.minimum(a, b) * len(recourses) + np.maximum(a, b))
    as_first_seen = a == pd.Series(a).groupby(pair).transform("first")
    harder = pairs["harder"].astype("str").reset_index(drop=True)
    return pd.DataFrame({"pair": pair, "harder": harder.where(as_first_seen, harder.map(_SWAPPED))})


def _codes(column: pd.Series) -> Floats:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    texts = [f"{v + 0.0:.12g}" if isinstance(v, int | float) else str(v) for v in values.tolist()]
    return pd.factorize(np.array(texts, dtype=object))[0][codes]


def _tally(votes: pd.DataFrame) -> pd.DataFrame:
    counts = votes.value_counts(["pair", "harder"]).unstack(fill_value=0)
    return counts.reindex(columns=LABELS, fill_value=0)


def _verdicts(votes: pd.DataFrame) -> pd.Series:
    counts = _tally(votes)
    dead_heat = counts.eq(counts.max(axis=1), axis=0).sum(axis=1) > 1
    return counts.idxmax(axis=1).mask(dead_heat, "tie")


def _between(first: pd.Series, second: pd.Series) -> Agreement:
    first, second = first.align(second, join="inner")
    if first.empty:
        return Agreement(0, np.nan, np.nan)
    share = float((first == second).mean())
    habits = (np.array([(one == label).mean() for label in LABELS]) for one in (first, second))
    return Agreement(len(first), share, _kappa(share, *habits))


def _kappa(observed: float, first_shares: Floats, second_shares: Floats) -> float:
    by_chance = first_shares @ second_shares
    return float((observed - by_chance) / (1 - by_chance)) if by_chance < 1 else np.nan
