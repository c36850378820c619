"""Reading, pricing and buying labels, for any kind of labeller.

Only the `buy_` functions send requests. `name` is the labeller's name in the config, which is
also the account that its spending is counted against.
"""

import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.config.labellers import (
    DistanceLabeller,
    FileLabeller,
    Labeller,
    ModelLabeller,
    RatersLabeller,
    StatedLabeller,
)
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.answers import stored_answers
from recourse_assets.labelling.backlog import Progress
from recourse_assets.labelling.buying import Purchase, buy
from recourse_assets.labelling.estimates import Estimate, estimate_questions
from recourse_assets.labelling.labels import (
    Labels,
    distance_labels,
    file_labels,
    paid_labels,
    rated_labels,
    stated_labels,
)
from recourse_assets.labelling.labels import label_file as label_file
from recourse_assets.labelling.scores import mean_scores, score_questions
from recourse_assets.labelling.store import LabelStore
from recourse_assets.labelling.terms import as_asked
from recourse_assets.labelling.votes import ballots_for, cast_votes


def read_labels(
    name: str, labeller: Labeller, data: Dataset, pairs: pd.DataFrame | None, store: LabelStore
) -> Labels:
    """The labels there are, for `pairs` or for the pairs that a file or raters bring."""
    if isinstance(labeller, FileLabeller):
        return file_labels(name, labeller, data)
    if isinstance(labeller, RatersLabeller):
        return rated_labels(name, labeller, data, store)
    if pairs is None:
        raise TypeError(f"labeller {name!r} brings no pairs of its own")
    if isinstance(labeller, DistanceLabeller):
        return distance_labels(labeller, data, pairs)
    if isinstance(labeller, StatedLabeller):
        return stated_labels(name, labeller, data, pairs)
    return paid_labels(name, *as_asked(name, labeller, data, store), pairs, store)


def buy_labels(
    name: str,
    labeller: Labeller,
    data: Dataset,
    pairs: pd.DataFrame | None,
    store: LabelStore,
    progress: Progress | None = None,
    buyers: int = 1,
) -> Purchase:
    """Buy the answers about `pairs` that the store lacks. `progress(done, total)` counts pairs.

    Any number of processes may do this at once, on the same pairs or on others. Those that
    start together say how many `buyers` they are, so that a bad setting costs no more.
    """
    if pairs is None or not labeller.can_spend:
        return Purchase()
    questions, _ = ballots_for(*as_asked(name, labeller, data, store), pairs)
    return buy(name, questions, store, _counting(len(pairs), progress), buyers)


def estimate(
    name: str, labeller: Labeller, data: Dataset, pairs: pd.DataFrame | None, store: LabelStore
) -> Estimate:
    """What `buy_labels` would send and spend."""
    if pairs is None or not labeller.can_spend:
        return Estimate()
    questions, _ = ballots_for(*as_asked(name, labeller, data, store), pairs)
    return estimate_questions(name, questions, store)


def read_votes(
    name: str, labeller: ModelLabeller, data: Dataset, pairs: pd.DataFrame, store: LabelStore
) -> pd.DataFrame:
    """Every single vote: `id`, `vote`, the side shown `first`, `harder`, `reason`, `failure`."""
    questions, ballots = ballots_for(*as_asked(name, labeller, data, store), pairs)
    votes = cast_votes(ballots, stored_answers(questions, store)[0], labeller.attempts)
    votes = votes.sort_values(["pair", "vote"], kind="stable", ignore_index=True)
    votes.insert(0, "id", pairs["id"].to_numpy()[votes["pair"].to_numpy(dtype=int)])
    return votes.drop(columns=["pair", "due"])


def buy_scores(
    name: str,
    labeller: ModelLabeller,
    data: Dataset,
    before: pd.DataFrame,
    after: pd.DataFrame,
    store: LabelStore,
    progress: Progress | None = None,
) -> Floats:
    """Each change's score from 0 to 10, averaged over the votes, or NaN if none is usable.

    No change scores 0 without a request. Reaching the cap raises RecourseError.
    """
    questions, keys = score_questions(*as_asked(name, labeller, data, store), before, after)
    if stopped := buy(name, questions, store, _counting(len(keys), progress)).stopped:
        raise RecourseError(stopped)
    return mean_scores(keys, stored_answers(questions, store)[0])


def estimate_scores(
    name: str,
    labeller: ModelLabeller,
    data: Dataset,
    before: pd.DataFrame,
    after: pd.DataFrame,
    store: LabelStore,
) -> Estimate:
    """What `buy_scores` would send and spend."""
    questions, _ = score_questions(*as_asked(name, labeller, data, store), before, after)
    return estimate_questions(name, questions, store)


def _counting(rows: int, progress: Progress | None) -> Progress:
    """Turns a count of questions into one of the caller's rows."""

    def report(done: int, questions: int) -> None:
        if progress:
            progress(rows * done // questions if questions else rows, rows)

    return report
