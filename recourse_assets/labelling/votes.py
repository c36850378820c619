"""From pairs to the questions that are asked about them, and from the answers back to labels."""

import hashlib
from collections.abc import Mapping

import numpy as np
import pandas as pd

from recourse_assets.comparisons.pairs import SOFT_LABEL, side
from recourse_assets.config.labellers import ModelLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.labelling.answers import Answer
from recourse_assets.labelling.prompts import comparison_case, recourses_as_json
from recourse_assets.labelling.questions import Questions

_OTHER = {"a": "b", "b": "a"}


def ballots_for(
    labeller: ModelLabeller, data: Dataset, pairs: pd.DataFrame
) -> tuple[Questions, pd.DataFrame]:
    """One ballot a question: its `pair` (a position), `vote`, the side shown `first`, and `key`.

    The side shown first comes from the seed and the pair's content, so a pair is the same
    question wherever it stands and whichever recourse is called A.
    """
    questions = Questions("compare", labeller, data)
    a, b = _recourses_of(pairs, "a", data), _recourses_of(pairs, "b", data)
    shown = []
    for text_a, text_b in zip(a, b, strict=True):
        low, high = sorted((text_a, text_b))
        heads = hashlib.sha256(f"{data.config.seed}{low}{high}".encode()).digest()[0] % 2 == 1
        shown.append("a" if (text_a == low) == heads else "b")
    both = labeller.both_orders or labeller.reply == "token"
    orders = [shown, [_OTHER[first] for first in shown]] if both else [shown]
    rows = []
    for order in orders:
        cases = [
            comparison_case(x, y) if first == "a" else comparison_case(y, x)
            for first, x, y in zip(order, a, b, strict=True)
        ]
        rows += [
            (pair, vote, first, questions.add(case, vote))
            for vote in range(labeller.votes)
            for pair, (first, case) in enumerate(zip(order, cases, strict=True))
        ]
    return questions, pd.DataFrame(rows, columns=["pair", "vote", "first", "key"])


def cast_votes(ballots: pd.DataFrame, answers: Mapping[str, Answer], attempts: int) -> pd.DataFrame:
    """The ballots with `harder`, `reason`, the `failure` of an empty one, and if it is `due`."""
    rows: list[tuple[str | None, str | None, str | None, bool]] = []
    for first, key in zip(ballots["first"].tolist(), ballots["key"].tolist(), strict=True):
        answer = answers[key]
        if answer.value is None:
            failure = answer.failures[-1] if answer.failures else None
            rejected = failure == "rejected"  # asking again is free, but unlikely to help
            rows.append((None, None, failure, answer.is_due(attempts) and not rejected))
        else:
            harder = ("tie", first, _OTHER[first])[int(answer.value)]
            reason = f"(1 is {first.upper()}) {answer.reason}" if answer.reason else None
            rows.append((harder, reason, None, False))
    types = {"harder": "str", "reason": "str", "failure": "str", "due": bool}
    return ballots.drop(columns="key").join(pd.DataFrame(rows, columns=[*types]).astype(types))


def majorities(votes: pd.DataFrame, pairs: int) -> pd.DataFrame:
    """`harder` and `reason` for each pair. A pair has no label while one of its votes is due.

    The label with the most votes wins, and a dead heat is a tie. A failed vote doesn't count.
    """
    labels, pair = np.array(["a", "b", "tie"]), votes["pair"].to_numpy(dtype=int)
    counts = np.column_stack(
        [np.bincount(pair[votes["harder"] == label], minlength=pairs) for label in labels]
    )
    most = counts.max(axis=1)
    dead_heat = (counts == most[:, None]).sum(axis=1) > 1
    decided = (most > 0) & (np.bincount(pair[votes["due"]], minlength=pairs) == 0)
    harder = pd.Series(np.where(dead_heat, "tie", labels[counts.argmax(axis=1)]), dtype="str")
    harder = harder.where(decided)
    winning = votes[votes["harder"].to_numpy() == harder.to_numpy()[pair]]
    reason = winning.drop_duplicates("pair").set_index("pair")["reason"]
    return pd.DataFrame({"harder": harder, "reason": reason.reindex(harder.index)})


def soft_labels(ballots: pd.DataFrame, answers: Mapping[str, Answer]) -> pd.DataFrame:
    """`harder`, and the chance that A is, from the model's probabilities in both orders.

    Their mean cancels a liking for either place, so one order alone gives no label.
    """
    chances = np.array([answers[key].chances or [np.nan] * 3 for key in ballots["key"]])
    tie, first, second = chances.reshape(-1, 3).T
    a_first = (ballots["first"] == "a").to_numpy()
    votes = tie, np.where(a_first, first, second), np.where(a_first, second, first)
    tie, a, b = (np.bincount(ballots["pair"].to_numpy(dtype=int), vote) / 2 for vote in votes)
    tied = (tie >= np.maximum(a, b)) | np.isclose(a, b)
    harder = pd.Series(np.select([tied, a > b], ["tie", "a"], "b"), dtype="str")
    soft = np.where(tied, 0.5, a + tie / 2)
    return pd.DataFrame({"harder": harder.mask(np.isnan(soft)), SOFT_LABEL: soft})


def _recourses_of(pairs: pd.DataFrame, who: str, data: Dataset) -> list[str]:
    """One side's recourses as JSON. Each is in many pairs, and is written out only once."""
    columns = [column for column in pairs.columns if column.startswith(f"{who}_")]
    groups = pairs.groupby(columns, dropna=False, sort=False).ngroup()
    distinct = pairs[~groups.duplicated().to_numpy()]
    texts = recourses_as_json(side(distinct, f"{who}_from"), side(distinct, f"{who}_to"), data)
    return [texts[number] for number in pd.factorize(groups)[0].tolist()]
