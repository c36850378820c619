"""Columns that are a copy, sum, difference, ratio or percentage of others."""

import json
import keyword
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints
from recourse_assets.datasets.drafting import vocabulary as known
from recourse_assets.datasets.drafting.vocabulary import mentions
from recourse_assets.datasets.rounding import agrees, last_place

MOST_COLUMNS = 200
"""Every column is tried against every pair, so only the first so many are."""
_SHARE_THAT_AGREES = 0.99
_FEWEST_TELLING_ROWS = 15


def _quotient(a: Floats, b: Floats) -> Floats:
    """Tables write 0 for a share of nothing."""
    return np.divide(a, b, out=np.zeros(a.shape), where=b != 0)


@dataclass(frozen=True)
class _Form:
    template: str
    compute: Callable[[Floats, Floats], Floats]
    words: frozenset[str]
    """What such a column tends to be called."""


_FORMS = (
    _Form("{a} / {b}", _quotient, known.RATIO),
    _Form("100 * {a} / {b}", lambda a, b: 100 * _quotient(a, b), known.RATIO),
    _Form("{a} + {b}", np.add, known.SUM),
    _Form("{a} - {b}", np.subtract, known.DIFFERENCE),
)


@dataclass(frozen=True)
class Relation:
    formula: str
    sources: tuple[str, ...]
    named_so: bool = False
    unit: str = ""


def find_relations(numbers: pd.DataFrame) -> dict[str, Relation]:
    """A formula for each column that has one, in an order in which they can be computed.

    Any of three related columns follows from the other two. The derived one is that whose name
    says so, else that with most decimals, else the last.
    """
    if len(numbers) < _FEWEST_TELLING_ROWS:
        return {}
    chosen = dict(_copies(numbers))
    distinct = numbers.drop(columns=list(chosen)).iloc[:, :MOST_COLUMNS]
    names, matrix = list(distinct), distinct.to_numpy(float)
    finest_first = sorted(range(len(names)), key=lambda at: (last_place(matrix[:, at]), -at))
    candidates = [
        (names[at], relation)
        for at in finest_first
        for relation in _relations_of(at, names, matrix)
    ]
    for name, relation in sorted(candidates, key=lambda each: not each[1].named_so):
        if name not in chosen and _in_order(chosen | {name: relation}):
            chosen[name] = relation
    return _in_order(chosen)


def _copies(numbers: pd.DataFrame) -> Iterator[tuple[str, Relation]]:
    first_with: dict[bytes, str] = {}
    for name in numbers:
        original = first_with.setdefault(numbers[name].to_numpy(float).tobytes(), name)
        if original != name:
            yield name, Relation(_in_a_formula(original), (original,))


def _in_order(relations: dict[str, Relation]) -> dict[str, Relation]:
    """Sources first; nothing if they go round in a circle."""
    order = TopologicalSorter({name: relation.sources for name, relation in relations.items()})
    try:
        return {name: relations[name] for name in order.static_order() if name in relations}
    except CycleError:
        return {}


def _relations_of(at: int, names: list[str], matrix: Floats) -> Iterator[Relation]:
    written = matrix[:, at]
    filled = ~np.isnan(written)
    # The column's commonest value agrees with too much to be evidence.
    telling = np.flatnonzero(filled & (written != pd.Series(written).mode()[0]))
    if len(telling) < _FEWEST_TELLING_ROWS:
        return
    place, rng = last_place(written), np.random.default_rng(0)
    telling_rows, any_rows = (rng.permutation(rows) for rows in (telling, np.flatnonzero(filled)))
    samples = [matrix[rows] for rows in (telling_rows[:3], any_rows[:12], telling_rows[:40])]
    others = np.arange(len(names)) != at
    pairs = np.argwhere(np.outer(others, others) & ~np.eye(len(names), dtype=bool))
    for form in _FORMS:
        for first, second in _sieved(pairs, form, at, samples, place):
            a, b = matrix[:, first], matrix[:, second]
            exact = form.compute(a, b)
            holds = agrees(written, exact, place)
            evidence = holds[telling][(a * b != 0)[telling]]
            if len(evidence) < _FEWEST_TELLING_ROWS:
                continue
            if min(holds[filled].mean(), evidence.mean()) >= _SHARE_THAT_AGREES:
                sources = names[first], names[second]
                rounded = not agrees(written[holds], exact[holds], 0).all()
                formula = _formula(form, sources, place if rounded else 0, (b[holds] == 0).any())
                unit = "%" if form.template.startswith("100") else ""
                yield Relation(formula, sources, mentions(names[at], form.words), unit)


def _sieved(pairs: Ints, form: _Form, at: int, samples: list[Floats], place: float) -> Ints:
    """The pairs of columns that give column `at` in nearly all of each small sample of rows."""
    for sample in samples:
        exact = form.compute(sample[:, pairs[:, 0]], sample[:, pairs[:, 1]])
        disagreeing = (~agrees(sample[:, [at]], exact, place)).sum(axis=0)
        pairs = pairs[disagreeing <= 1 + len(sample) // 12]
    return pairs


def _formula(form: _Form, sources: tuple[str, str], place: float, has_zeros: bool) -> str:
    a, b = map(_in_a_formula, sources)
    text = form.template.format(a=a, b=b)
    if place:
        text = f"round({text}, {round(-np.log10(place))})"
    return f"{text} if {b} != 0 else 0" if has_zeros and "/" in form.template else text


def _in_a_formula(name: str) -> str:
    plain = name.isidentifier() and not keyword.iskeyword(name) and name not in ("true", "false")
    return name if plain else f"col({json.dumps(name, ensure_ascii=False)})"
