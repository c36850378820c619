"""Each kind of labeller's labels. Nothing here can send a request."""

import glob
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.comparisons.pair_files import pair_file_fits, read_pairs
from recourse_assets.comparisons.pairs import side
from recourse_assets.config.labellers import (
    DistanceLabeller,
    FileLabeller,
    ModelLabeller,
    RatersLabeller,
    StatedLabeller,
)
from recourse_assets.config.prices import why_unfit
from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import distance
from recourse_assets.costs.stated import StatedCost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.spelling import listed
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.agreement import fleiss_kappa, position_bias
from recourse_assets.labelling.answers import stored_answers
from recourse_assets.labelling.rating.questions import Question, as_pairs
from recourse_assets.labelling.store import LabelStore
from recourse_assets.labelling.votes import ballots_for, cast_votes, majorities, soft_labels

PLACEHOLDER = "{dataset}"
TIE_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Labels:
    pairs: pd.DataFrame
    """`harder` is blank where there is no answer."""
    stats: dict[str, Any]
    usable: bool = True
    skipped: str | None = None
    """Why there are no labels, where that is nobody's mistake."""

    @property
    def unanswered(self) -> int:
        return int(self.pairs["harder"].isna().sum())


def distance_labels(labeller: DistanceLabeller, data: Dataset, pairs: pd.DataFrame) -> Labels:
    return _labels_by(distance(labeller.distance, data), pairs)


def stated_labels(
    name: str, labeller: StatedLabeller, data: Dataset, pairs: pd.DataFrame
) -> Labels:
    """A pair stays unlabelled if either side has no price: the labeller has said nothing of it."""
    if reason := why_unfit(name, labeller.prices, data.name, data.config):
        return _none(reason)
    labels = _labels_by(StatedCost(data, labeller.prices, labeller.unit), pairs)
    if not labels.stats["labelled"]:
        return replace(labels, skipped=f"{name} has prices for both sides of no pair.")
    return labels


def _labels_by(cost: Cost, pairs: pd.DataFrame) -> Labels:
    a, b = (cost(side(pairs, f"{who}_from"), side(pairs, f"{who}_to")) for who in "ab")
    tie = np.isclose(a, b, rtol=TIE_TOLERANCE, atol=0)
    harder = np.array(["tie", "a", "b", None])[np.select([tie, a > b, a < b], [0, 1, 2], 3)]
    pairs = pairs.assign(harder=pd.array(harder, dtype="str"))
    return Labels(pairs, _counts(pairs))


def label_file(labeller: FileLabeller, dataset: str) -> Path:
    return Path(str(labeller.path).replace(PLACEHOLDER, dataset))


def file_labels(name: str, labeller: FileLabeller, data: Dataset) -> Labels:
    path = label_file(labeller, data.name)
    if not path.exists():
        # A path that fits another dataset is right, and merely has nothing for this one.
        if not glob.glob(glob.escape(str(labeller.path)).replace(PLACEHOLDER, "*")):  # noqa: PTH207
            raise RecourseError(
                f"Labeller {name!r}: there is no file {path}. Correct path in [labellers.{name}]; "
                "it is relative to the config file."
            )
        return _none(f"{name} has no labels for {data.name}: there is no file {path.name}.")
    if not pair_file_fits(path, data):
        return _none(f"{name} has no labels for {data.name}: {path.name} has other features.")
    pairs = read_pairs(path, data)
    stats = _stats_of_raters(pairs, pairs.attrs.get("notes", []))
    if not stats["labelled"]:
        return Labels(pairs, stats, skipped=f"No pair in {path.name} has been labelled yet.")
    return Labels(pairs, stats)


def rated_labels(name: str, labeller: RatersLabeller, data: Dataset, store: LabelStore) -> Labels:
    """One row an answer, with the recourse that its rater saw first as A."""
    ratings, columns = store.ratings(data.name, name), data.reference.columns
    given, shown = ratings.standing(), ratings.shown()
    wanted = {
        each: Question.model_validate_json(shown[each.id])
        for each in given
        if each.rater in labeller.raters
    }
    kept = {each: question for each, question in wanted.items() if question.fits(columns)}
    notes = []
    if unlisted := sorted({each.rater for each in given} - set(labeller.raters)):
        notes.append(f"Left out the answers of {listed(unlisted)}: not in `raters` of {name}.")
    if unfit := len(wanted) - len(kept):
        notes.append(f"Left out {unfit:,} answers about features or levels that have changed.")
    if not kept:
        if others := [each for each in ratings.labellers() if each != name]:
            notes.append(f"Answers stay under their labeller's name; {listed(others)} has some.")
        command = f"`recourse rate --dataset {data.name} --labeller {name}`"
        return _none(" ".join([f"{name} has no answers for {data.name}: use {command}.", *notes]))
    answers = pd.DataFrame(list(kept), dtype="str")
    pairs = as_pairs(list(kept.values()), columns).assign(
        harder=answers["harder"], reason=pd.Series(dtype="str"), rater=answers["rater"]
    )
    pairs.insert(0, "id", "p" + answers["pair"])  # The letter keeps it text in a spreadsheet.
    return Labels(pairs, _stats_of_raters(pairs, notes))


def _stats_of_raters(pairs: pd.DataFrame, notes: list[str]) -> dict[str, Any]:
    stats = _counts(pairs) | {"position_bias": _plain(position_bias(pairs))}
    if notes:
        stats["notes"] = list(notes)
    if "rater" in pairs.columns and (raters := pairs["rater"].nunique()) > 1:
        stats |= {"raters": int(raters), "fleiss_kappa": _plain(fleiss_kappa(pairs))}
    return stats


def paid_labels(
    name: str, labeller: ModelLabeller, data: Dataset, pairs: pd.DataFrame, store: LabelStore
) -> Labels:
    questions, ballots = ballots_for(labeller, data, pairs)
    answers, usage = stored_answers(questions, store)
    votes = cast_votes(ballots, answers, labeller.attempts)
    one_token = questions.form.one_token
    decided = soft_labels(ballots, answers) if one_token else majorities(votes, len(pairs))
    pairs = pairs.assign(**{name: column.array for name, column in decided.items()})

    stats = _counts(pairs)
    unpaid = int(votes.loc[votes["due"], "pair"].nunique())
    failed = stats["unanswered"] - unpaid
    causes = Counter(cause for answer in answers.values() for cause in answer.failures)
    stats |= {"unpaid": unpaid, "failed": failed, "failures": dict(sorted(causes.items()))}
    stats |= vars(usage) | {"position_bias": _plain(position_bias(votes))}
    if said := next((a.reason for a in answers.values() if a.value is None and a.reason), None):
        stats["api_explanation"] = said
    if not stats["labelled"] and not failed:
        return Labels(pairs, stats, skipped=f"{name} has bought no labels for {data.name} yet.")
    within_share = failed <= labeller.max_failures * (stats["labelled"] + failed)
    return Labels(pairs, stats, usable=within_share and stats["labelled"] > 0)


def _none(reason: str) -> Labels:
    pairs = pd.DataFrame(columns=["id", "kind", "harder", "reason"], dtype="str")
    return Labels(pairs, _counts(pairs), skipped=reason)


def _counts(pairs: pd.DataFrame) -> dict[str, Any]:
    labelled = int(pairs["harder"].notna().sum())
    return {
        "pairs": len(pairs),
        "labelled": labelled,
        "ties": int((pairs["harder"] == "tie").sum()),
        "unanswered": len(pairs) - labelled,
    }


def _plain(figure: float) -> float | None:
    return None if np.isnan(figure) else float(figure)
