"""Columns that are a copy, sum, difference, ratio or percentage of others."""

import json
import keyword
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.datasets.drafting import vocabulary as known
from recourse_assets.datasets.drafting.vocabulary import mentions
from recourse_assets.datasets.rounding import agrees, last_place

MOST_COLUMNS = 200
"""Every column is tried against every pair, so only the first so many are."""
_MOST_COLUMNS_IN_THREES = 50
_SHARE_THAT_AGREES = 0.99
_FEWEST_TELLING_ROWS = 15


@dataclass(frozen=True)
class _Form:
    template: str
    compute: Callable[..., Floats]
    words: frozenset[str]
    """What such a column tends to be called."""

    @property
    def width(self) -> int:
        return self.template.count("{")

    def exact(self, sources: Floats) -> tuple[Floats, Mask]:
        """The values, and where they divide by zero: tables write 0 for a share of nothing."""
        with np.errstate(all="ignore"):
            values = self.compute(*sources)
        by_zero = ~np.isfinite(values) & ~np.isnan(sources).any(axis=0)
        return np.where(by_zero, 0, values), by_zero


# The simplest that fits a column is taken. In a form of three, the first two may change places.
_FORMS = (
    _Form("{0} / {1}", np.divide, known.RATIO),
    _Form("100 * {0} / {1}", lambda a, b: 100 * a / b, known.RATIO),
    _Form("{0} + {1}", np.add, known.SUM),
    _Form("{0} - {1}", np.subtract, known.DIFFERENCE),
    _Form("({0} + {1}) / {2}", lambda a, b, c: (a + b) / c, known.RATIO),
    _Form("100 * ({0} + {1}) / {2}", lambda a, b, c: 100 * (a + b) / c, known.RATIO),
    _Form("{2} / ({0} + {1})", lambda a, b, c: c / (a + b), known.RATIO),
    _Form("100 * {2} / ({0} + {1})", lambda a, b, c: 100 * c / (a + b), known.RATIO),
    _Form("{0} + {1} + {2}", lambda a, b, c: a + b + c, known.SUM),
)


@dataclass(frozen=True)
class Relation:
    formula: str
    sources: tuple[str, ...]
    named_so: bool = False
    unit: str = ""


def find_relations(numbers: pd.DataFrame) -> dict[str, Relation]:
    """A formula for each column that has one, in an order in which they can be computed.

    Any of several related columns follows from the others. The derived one is that whose name
    says so, else that with most decimals, else the last.
    """
    if len(numbers) < _FEWEST_TELLING_ROWS:
        return {}
    chosen = dict(_copies(numbers))
    distinct = numbers.drop(columns=list(chosen)).iloc[:, :MOST_COLUMNS]
    names, matrix = list(distinct), distinct.to_numpy(float)
    finest_first = sorted(
        range(len(names)), key=lambda position: (last_place(matrix[:, position]), -position)
    )
    candidates = [
        (names[position], relation)
        for position in finest_first
        for relation in _relations_of(position, names, matrix)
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


def _relations_of(position: int, names: list[str], matrix: Floats) -> Iterator[Relation]:
    written = matrix[:, position]
    filled = ~np.isnan(written)
    # The column's commonest value agrees with too much to be evidence.
    telling = np.flatnonzero(filled & (written != pd.Series(written).mode()[0]))
    if len(telling) < _FEWEST_TELLING_ROWS:
        return
    place, rng = last_place(written), np.random.default_rng(0)
    telling_rows, any_rows = (rng.permutation(rows) for rows in (telling, np.flatnonzero(filled)))
    samples = [matrix[rows] for rows in (telling_rows[:3], any_rows[:12], telling_rows[:40])]
    choices = _choices_of_sources(position, len(names))
    for form in _FORMS:
        for columns in _sieved(choices[form.width], form, position, samples, place).T:
            exact, by_zero = form.exact(matrix.T[columns])
            holds = agrees(written, exact, place)
            evidence = holds[telling][matrix[np.ix_(telling, columns)].all(axis=1)]
            if len(evidence) < _FEWEST_TELLING_ROWS:
                continue
            if min(holds[filled].mean(), evidence.mean()) >= _SHARE_THAT_AGREES:
                sources = tuple(names[column] for column in columns)
                rounded = not agrees(written[holds], exact[holds], 0).all()
                formula = _formula(form, sources, place if rounded else 0, any(by_zero[holds]))
                unit = "%" if form.template.startswith("100") else ""
                yield Relation(formula, sources, mentions(names[position], form.words), unit)


def _choices_of_sources(position: int, count: int) -> dict[int, Ints]:
    """By a form's width, every choice of so many other columns, with a row for each source."""
    few = np.flatnonzero(np.arange(min(count, _MOST_COLUMNS_IN_THREES)) != position)
    a, b, c = threes = few[np.indices([len(few)] * 3).reshape(3, -1)]
    pairs = np.indices([count] * 2).reshape(2, -1)
    return {
        2: pairs[:, (pairs[0] != pairs[1]) & (pairs != position).all(axis=0)],
        3: threes[:, (a < b) & (a != c) & (b != c) & (position < _MOST_COLUMNS_IN_THREES)],
    }


def _sieved(choices: Ints, form: _Form, position: int, samples: list[Floats], place: float) -> Ints:
    """The choices that give column `position` in nearly all of each small sample of rows."""
    for sample in samples:
        misses = sum(~agrees(row[position], form.exact(row[choices])[0], place) for row in sample)
        choices = choices[:, misses <= 1 + len(sample) // 12]
        if not choices.size:
            break
    return choices


def _formula(form: _Form, sources: tuple[str, ...], place: float, divides_by_zero: bool) -> str:
    names = [*map(_in_a_formula, sources)]
    text = form.template.format(*names)
    if place:
        text = f"round({text}, {round(-np.log10(place))})"
    divisor = form.template.partition(" / ")[2].strip("()").format(*names)
    return f"{text} if {divisor} != 0 else 0" if divides_by_zero else text


def _in_a_formula(name: str) -> str:
    plain = name.isidentifier() and not keyword.iskeyword(name) and name not in ("true", "false")
    return name if plain else f"col({json.dumps(name, ensure_ascii=False)})"
