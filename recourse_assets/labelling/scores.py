"""Asking the model for a change's cost outright, from 0 to 10."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.config.labellers import ModelLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.answers import Answer
from recourse_assets.labelling.prompts import recourses_as_json
from recourse_assets.labelling.questions import Questions


def score_questions(
    labeller: ModelLabeller, data: Dataset, before: pd.DataFrame, after: pd.DataFrame
) -> tuple[Questions, list[list[str]]]:
    """The questions, and each row's keys. A row that changes nothing has none."""
    if len(before) != len(after):
        raise RecourseError(
            f"`before` has {len(before)} rows and `after` has {len(after)}; they must match."
        )
    questions = Questions("score", labeller, data)
    cases, unchanged = (recourses_as_json(before, end, data) for end in (after, before))
    keys: list[list[str]] = [[] for _ in cases]
    for vote in range(labeller.votes):
        for row, case in enumerate(cases):
            if case != unchanged[row]:
                keys[row].append(questions.add(case, vote))
    return questions, keys


def mean_scores(keys: list[list[str]], answers: Mapping[str, Answer]) -> Floats:
    scores = np.zeros(len(keys))
    for row, votes in enumerate(keys):
        usable = [value for key in votes if (value := answers[key].value) is not None]
        if votes:
            scores[row] = sum(usable) / len(usable) if usable else np.nan
    return scores
