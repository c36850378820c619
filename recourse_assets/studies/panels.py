"""Several voters' answers to the same pairs, and how often two panels' modal answers agree."""

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints
from recourse_assets.labelling.agreement import LABELS

Ballots = Floats
"""Of shape (voters, pairs, labels): 1 where that voter gave that label."""
NO_ANSWER = -1


def ballots(votes: pd.DataFrame, ids: pd.Series) -> Ballots:
    """From rows of `id` and `harder`. Without a `rater`, a pair's votes are numbered in turn."""
    votes = votes[votes["harder"].notna() & votes["id"].isin(ids)]
    voter = pd.factorize(votes["rater"])[0] if "rater" in votes else votes.groupby("id").cumcount()
    cast = np.zeros((np.max(np.asarray(voter), initial=0) + 1, len(ids), len(LABELS)))
    pair = pd.Index(ids).get_indexer(votes["id"])
    cast[voter, pair, pd.Index(LABELS).get_indexer(votes["harder"])] = 1
    return cast


def modal(counts: Floats) -> Ints:
    """Each pair's commonest label. A dead heat is a tie, as everywhere in the pipeline."""
    most = counts.max(axis=-1, keepdims=True)
    winner = np.where(
        (counts == most).sum(axis=-1) > 1, LABELS.index("tie"), counts.argmax(axis=-1)
    )
    return np.where(most[..., 0] > 0, winner, NO_ANSWER)


def panel_accuracy(first: Ballots, second: Ballots, voters: int, samples: int) -> dict[str, float]:
    """The bootstrap mean and deviation of the agreement of two panels of so many voters."""
    rng, shares = np.random.default_rng(voters), []

    def verdicts(cast: Ballots) -> Ints:
        seats = np.bincount(rng.integers(len(cast), size=voters), minlength=len(cast))
        return modal(np.tensordot(seats, cast, 1))

    for _ in range(samples):
        one, other = verdicts(first), verdicts(second)
        if (both := (one != NO_ANSWER) & (other != NO_ANSWER)).any():
            shares.append((one == other)[both].mean())
    return _spread(np.array(shares))


def sample_accuracy(right: Floats, pairs: int, samples: int) -> dict[str, float]:
    """The bootstrap mean and deviation of the share that is right among so many pairs."""
    return _spread(np.random.default_rng(pairs).choice(right, (samples, pairs)).mean(axis=1))


def sizes_up_to(most: int, points: int = 10) -> list[int]:
    return sorted({int(size) for size in np.linspace(0, most, points + 1)[1:].round() if size})


def _spread(shares: Floats) -> dict[str, float]:
    if not len(shares):
        return {"value": np.nan, "error": np.nan}
    return {"value": float(shares.mean()), "error": float(shares.std())}
