"""How steady reasons are under one fixed model, and how near to those against all the approved.

Run: python benchmarks/reasons.py
A person's reasons count as changed if any of the four differs, in its words or its rank.
"""

from dataclasses import replace
from typing import Any

import numpy as np

import recourse_assets as ra
from recourse_assets.arrays import Floats
from recourse_assets.classifiers.attribution.shapley import explainer
from recourse_assets.classifiers.reading import read_model
from recourse_assets.config.project import load_config
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.datasets.loading import read_dataset
from recourse_assets.decision.approval import Decision
from recourse_assets.planning.reasons import Reasons

SEEDS = (1, 2, 3)
PEOPLE = 2000


def reasons(model: Any, data: Dataset, people: Floats) -> np.ndarray:
    return Reasons(Decision(read_model(model, data, 1), data)).table(people).fillna("").to_numpy()


def first_reason_agrees(decision: Decision, people: Floats) -> float:
    """With Shapley values against every approved row, for those whom the score alone declines."""
    data, assessed = decision.data, decision.assess(people)
    approved = decision.high_scorers(decision.assess(encode(data.X, data.features)))
    rows = np.flatnonzero(~assessed.broken.any(axis=1))
    truth = sum(
        len(part) * explainer(decision.scorer, part)(assessed.values[rows])
        for part in np.array_split(approved, len(approved) // 60 + 1)
    )
    ours, names = Reasons(decision), np.array(list(data.with_derived.features))
    first = [ours.of_one(people[[row]], assessed[[row]])[0].name for row in rows]
    return float(np.mean(names[np.argmin(truth, axis=1)] == first))


def measure(name: str) -> None:
    config = load_config(None).dataset(name)
    data = read_dataset(name, config)
    model, table = ra.train_classifier(data), encode(data.X, data.features)
    decision = Decision(read_model(model, data, 1), data)
    people = table[decision.assess(table).rejected][:PEOPLE]
    given = reasons(model, data, people)

    def changed(others: list[Dataset]) -> str:
        differs = np.array([reasons(model, other, people) != given for other in others])
        return f"{differs.any(axis=2).mean():.1%} (the first, {differs[:, :, 0].mean():.1%})"

    reseeded = [read_dataset(name, config.model_copy(update={"seed": seed})) for seed in SEEDS]
    thinned = [replace(data, X=data.X.sample(frac=0.9, random_state=seed)) for seed in SEEDS]
    print(
        f"{name}, {len(people):,} people: another seed changes {changed(reseeded)}, and a tenth "
        f"fewer rows {changed(thinned)}. The first is that against all the approved for "
        f"{first_reason_agrees(decision, people):.1%}."
    )


if __name__ == "__main__":
    for dataset in ("adult", "german", "heloc", "mortgage"):
        measure(dataset)
