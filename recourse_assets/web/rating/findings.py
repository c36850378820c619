"""What the answers so far say: which changes are hard, and whether plans have settled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from recourse_assets.config.features import Feature
from recourse_assets.costs.fitting import fit_cost
from recourse_assets.costs.judgements import encode_labels
from recourse_assets.costs.learned import LearnedCost
from recourse_assets.costs.probes import directions, standard_change, standard_step, varies
from recourse_assets.costs.stated import StatedCost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode_amounts
from recourse_assets.datasets.wording import change_for_applicant, value_for_applicant
from recourse_assets.decision.approval import Decision
from recourse_assets.evaluation.beliefs import PEOPLE, refits
from recourse_assets.planning.steadiness import Steadiness, steadiness

REFITS = 10
FEWEST_ANSWERS = 10
SMALL_EXCESS = 0.1


class Move(NamedTuple):
    words: str
    effort: float
    """As a multiple of the easiest move's."""
    low: float
    high: float
    """The least and the most among the refits."""
    answers: int
    """How many were about its feature."""


@dataclass(frozen=True)
class RatingSummary:
    answers: int
    ranking: list[Move]
    """The hardest first."""
    plans: Steadiness | None

    @classmethod
    def of(cls, decision: Decision, pairs: pd.DataFrame, prior: StatedCost | None) -> Self:
        data, seed = decision.data, decision.data.config.seed
        cost = fit_cost(data, pairs, seed=seed, prior=prior)
        others = list(refits(data, pairs, seed, REFITS, prior))
        ranking = _ranking(data, pairs, [cost, *others])
        return cls(len(pairs), ranking, steadiness(decision, cost, others))

    @property
    def settled(self) -> bool:
        return self.plans is not None and self.plans.excess <= SMALL_EXCESS


def _ranking(data: Dataset, pairs: pd.DataFrame, costs: Sequence[LearnedCost]) -> list[Move]:
    columns = data.reference.columns
    people = encode_amounts(data.reference.rows.head(PEOPLE), columns)
    if not (allowed := list(_allowed_moves(data))):
        return []
    probes = [standard_change(data, people, name, way) for name, way in allowed]
    efforts = np.array([[cost.price(*probe).mean() for cost in costs] for probe in probes])
    efforts /= np.exp(np.log(efforts).mean(axis=0))  # Only ratios mean anything.
    efforts /= efforts[:, 0].min()
    either_side = np.logical_or(*np.split(encode_labels(pairs, columns).changed(), 2))
    asked = dict(zip(columns, either_side.sum(axis=0).tolist(), strict=True))
    moves = [
        Move(_in_words(data, name, way), own[0], own.min(), own.max(), asked[name])
        for (name, way), own in zip(allowed, efforts, strict=True)
    ]
    return sorted(moves, key=lambda move: -move.effort)


def _allowed_moves(data: Dataset) -> Iterator[tuple[str, str]]:
    for name, feature in data.features.items():
        if feature.action != "fixed" and varies(data.reference.columns[name]):
            either_way = feature.action == "any" or feature.kind == "category"
            for way in directions(data, name) if either_way else [feature.action]:
                yield name, way


def _in_words(data: Dataset, name: str, way: str) -> str:
    feature = data.features[name]
    if feature.kind == "category":
        return f"{feature.description}: any change"
    step = standard_step(data.reference.columns[name])
    if feature.kind == "binary" or feature.is_action:
        start, end = (0, step) if way == "up" else (step, 0)
        return change_for_applicant(start, end, feature, digits=3)
    amount = Feature(kind="real", unit="steps" if feature.has_levels else feature.unit)
    return f"{feature.description}: {way} by {value_for_applicant(step, amount, digits=3)}"
