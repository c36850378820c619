"""What an effort model believes, in sentences that a risk officer can sign or dispute."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from recourse_assets.arrays import Floats
from recourse_assets.costs.base import Cost
from recourse_assets.costs.effort.model import Effort
from recourse_assets.costs.effort.training import Problem
from recourse_assets.costs.fitting import describe
from recourse_assets.costs.judgements import encode_labels
from recourse_assets.costs.probes import (
    Probe,
    change_given,
    contrast,
    directions,
    standard_change,
    standard_step,
    starts_vary,
    varies,
    with_value,
)
from recourse_assets.costs.stated import StatedCost
from recourse_assets.costs.statements import VERBS, joined
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode_amounts
from recourse_assets.errors import RecourseError
from recourse_assets.evaluation.measures import code_in_words

REPLICATES = 20
ERROR_RATE = 0.1
PEOPLE = 50
GIVENS_A_MOVE = 2


class _Question(NamedTuple):
    """The ratio of two probes' mean costs; without `under`, a mean cost."""

    kind: str
    feature: str
    direction: str
    given: str
    comparison: str
    over: Probe
    under: Probe | None = None
    chosen_among: int = 1


def beliefs(
    model: Cost,
    data: Dataset,
    pairs: pd.DataFrame,
    seed: int = 0,
    replicates: int = REPLICATES,
    prior: StatedCost | None = None,
) -> pd.DataFrame:
    """For each move: its cost, its trend and its strongest dependencies, with 90% intervals.

    The interval is the model's ratio, widened by the spread of its logarithm over models
    refitted to bootstrap samples of `pairs`, each under its own draw from the prior. A dependency's
    is wider still, as it was the strongest of many. `clear` says that it leaves out 1.
    """
    if not isinstance(model, Effort):
        raise RecourseError("Only an effort model can state its beliefs. Use `audit` on others.")
    questions = list(_questions(model, data))
    values = _answers(model, questions)
    models = refits(data, pairs, seed, replicates, prior)
    deviations = np.log([_answers(refit, questions) for refit in models]).std(axis=0, ddof=1)
    tails = ERROR_RATE / 2 / np.array([each.chosen_among for each in questions])
    spread = np.exp(stdtrit(replicates - 1, 1 - tails) * deviations)
    table = pd.DataFrame([each[:4] for each in questions], columns=_Question._fields[:4])
    table["belief"] = [
        f"{_move_in_words(data, each.feature, each.direction)} costs {value:.2f} times "
        f"{each.comparison}."
        for each, value in zip(questions, values, strict=True)
    ]
    table = table.assign(ratio=values, low=values / spread, high=values * spread)
    return table.assign(clear=(table["low"].round(6) > 1) | (table["high"].round(6) < 1))


def refits(
    data: Dataset, pairs: pd.DataFrame, seed: int, replicates: int, prior: StatedCost | None
) -> Iterator[Effort]:
    """Resamples pairs; several raters' answers to one pair come and go together."""
    labels = encode_labels(pairs, data.reference.columns)
    problem = Problem.of(data, describe(data, labels, "effort", seed), labels, prior)
    best, rng = problem.solve(), np.random.default_rng(seed)
    distinct, pair = np.unique(labels.draws(), return_inverse=True)
    for _ in range(replicates):
        counts = np.bincount(rng.choice(len(distinct), len(distinct)), minlength=len(distinct))
        doubted = problem.doubted(rng)
        yield doubted.model(doubted.solve(counts[pair].astype(float), best))


def _questions(model: Effort, data: Dataset) -> Iterator[_Question]:
    columns = {name: column for name, column in data.reference.columns.items() if varies(column)}
    people = encode_amounts(data.reference.rows.head(PEOPLE), data.reference.columns)
    starts = [
        key for key in columns if starts_vary(columns[key]) and not data.features[key].protected
    ]
    contrasts = [
        (key, values) for key in starts for values in contrast(columns[key], data.features[key])
    ]
    low_and_high = [with_value(data, people[:1], key, v) for key, both in contrasts for v in both]
    profiles = model.profile(np.vstack([people[:0], *low_and_high]))
    for name, column in columns.items():
        for direction in directions(data, name):
            change = standard_change(data, people, name, direction)
            yield _Question("cost", name, direction, "", "the median single change", change)
            # The profile multiplies a cost, so one person shows a ratio as well as many.
            few = people if direction == "any" else people[:1]
            logs = model.context_weights(name, *change) @ profiles
            order = np.argsort(-np.abs(logs[::2] - logs[1::2]), kind="stable")
            others = [contrasts[place] for place in order if contrasts[place][0] != name]
            if column.kind not in ("category", "binary") and name in starts:
                own = contrast(column, data.features[name])[0]
                yield from _contrast(data, few, name, direction, name, own, 1)
            strongest: dict[str, tuple[float, float]] = {}
            for given, values in others:
                strongest.setdefault(given, values)
            for given, values in list(strongest.items())[:GIVENS_A_MOVE]:
                yield from _contrast(data, few, name, direction, given, values, len(others))


def _contrast(
    data: Dataset,
    people: Floats,
    name: str,
    direction: str,
    given: str,
    values: tuple[float, float],
    chosen_among: int,
) -> Iterator[_Question]:
    position = list(data.reference.columns).index(given)
    over, under = (change_given(data, people, name, direction, given, value) for value in values)
    first, second = (code_in_words(data, given, p.starts[0, position]) for p in (over, under))
    if given != name:
        when = f"as much when {given} is {first} as when it is {second}"
        yield _Question("dependency", name, direction, given, when, over, under, chosen_among)
    elif first != second:
        when = f"as much from {first} as from {second}"
        yield _Question("trend", name, direction, "", when, over, under)


def _answers(model: Effort, questions: list[_Question]) -> Floats:
    probes = [probe for each in questions for probe in (each.over, each.under) if probe]
    if not probes:
        return np.empty(0)
    counts = np.array([len(probe.starts) for probe in probes])
    means = iter(np.add.reduceat(model.price(*joined(probes)), counts.cumsum() - counts) / counts)
    return np.array([next(means) / (next(means) if each.under else 1) for each in questions])


def _move_in_words(data: Dataset, name: str, direction: str) -> str:
    column = data.reference.columns[name]
    if column.kind == "binary":
        return f"Changing {name} to {'yes' if direction == 'up' else 'no'}"
    if column.kind == "category":
        return f"Changing {name}"
    step = standard_step(column)
    size = f"{step:,.0f}" if step >= 100 else f"{step:.3g}"
    return f"{VERBS[direction]} {name} by {size}"
