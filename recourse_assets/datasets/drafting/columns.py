"""What each column of a table is: a feature of some kind, an identifier, or of no use."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.config.dataset import Cell
from recourse_assets.config.features import Kind
from recourse_assets.datasets.drafting import vocabulary as known
from recourse_assets.datasets.drafting.codes import find_codes
from recourse_assets.datasets.drafting.rules import is_age, names_a_group
from recourse_assets.datasets.drafting.vocabulary import mentions, words
from recourse_assets.datasets.reading.levels import read_levels
from recourse_assets.datasets.reading.numbers import BLANK_WORDS, Readings, decimal_mark, readings
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.spelling import YES_NO, folded

_MOST_LEVELS = 60
_FREE_TEXT_LENGTH = 60
_DATE = r"\d{1,4}[-/.](?:\d{1,2}|[A-Za-z]{3})[-/.]\d{1,4}(?:[ T].*)?|[A-Za-z]{3}-\d{2,4}"
_AMOUNT = re.compile(r"([<>]?)=? ?(\d+)(\+?) ?([a-z]+?)s?")


@dataclass(frozen=True)
class Guess:
    """A column is a feature if it has a `kind`; otherwise `left_out` says why not."""

    kind: Kind | None = None
    levels: tuple[str, ...] = ()
    missing: tuple[Cell, ...] = ()
    left_out: str = ""
    identifies: bool = False
    special: tuple[float, ...] = ()
    is_score: bool = False


def guess_columns(table: Table, target: str, keep_codes: bool) -> tuple[Table, dict[str, Guess]]:
    """The table, with the format keys that its numbers call for, and a guess for each column.

    A saved model was fitted on codes such as -9 or "unknown", so for one they are not blanked.
    """
    columns = table.cells.columns.drop(target)
    found = {column: _guess_column(table, column, keep_codes) for column in columns}
    guesses = {column: guess for column, (guess, _) in found.items()}
    numbers = {column: read for column, (_, read) in found.items() if read is not None}
    mark = decimal_mark(table, numbers, ())
    codes = find_codes({column: read.under[mark][read.codes] for column, read in numbers.items()})
    for column, read in numbers.items():
        guess = _refine_number(column, guesses[column], read.under[mark], codes[column])
        if keep_codes and guess.kind and codes[column]:
            guess = _with_codes_kept(guess, codes[column])
        guesses[column] = guess
    keys: dict[str, str] = {}
    if mark != table.usual_decimal and any(read.needs(mark).any() for read in numbers.values()):
        keys["decimal"] = mark
    if any(read.texts.str.endswith("%").any() for read in numbers.values()):
        keys["percent"] = table.settings.percent or "points"
    return replace(table, settings=table.settings.model_copy(update=keys)), guesses


def _guess_column(table: Table, name: str, keep_codes: bool) -> tuple[Guess, Readings | None]:
    """The guess, with the column's readings if it holds numbers. Those come out as `real`."""
    read = readings(table, name)
    counts = np.bincount(read.codes, minlength=len(read.texts))
    filled = ~read.texts.str.lower().isin(["", *BLANK_WORDS]).to_numpy()
    texts, rows = read.texts[filled], counts[filled].sum()
    if len(texts) < 2:
        return Guess(left_out="never varies" if len(texts) else "always blank"), None
    numbers = filled & ~read.unreadable & ~read.blank
    odd = read.texts[read.unreadable]
    numeric = counts[numbers].sum() >= 0.8 * counts[numbers | read.unreadable].sum() > 0
    if _is_identifier(name, texts, read, repeats=rows - len(texts)):
        return Guess(left_out="an identifier", identifies=len(texts) >= 0.9 * rows), None
    if len(texts) > 3 and mentions(name, known.PERSONAL_NUMBER):
        return Guess(left_out="contact details"), None
    if texts.str.fullmatch(_DATE).mean() > 0.8:
        return Guess(left_out="dates; turn them into a number of months to use them"), None
    # Text with a digit in it is a band such as "10+" if it recurs, else a number gone wrong.
    digits = odd.str.contains(r"^[^#]*\d").to_numpy()
    banded = (counts[read.unreadable][digits] > 1).any() and len(texts) <= _MOST_LEVELS
    if numeric and not banded:
        codes = odd[~digits].head(5)
        return Guess("real", missing=tuple(codes)), readings(table, name, tuple(codes))
    return _guess_text(table, name, texts, rows, keep_codes), None


def _refine_number(name: str, guess: Guess, values: Floats, codes: list[float]) -> Guess:
    """A number's kind, now that its values and its codes for a missing value are known."""
    distinct = np.setdiff1d(values[~np.isnan(values)], codes)
    guess = replace(guess, missing=(*guess.missing, *codes))
    if len(distinct) < 2:
        return Guess(left_out="never varies")
    if set(distinct[:3]) == {0, 1}:
        return replace(guess, kind="binary")
    if (distinct % 1).any():
        if _names_a_score(name) and distinct[0] >= 0 and distinct[-1] <= 1:
            return Guess(left_out="seems to hold a model's scores", is_score=True)
        return guess
    coded_levels = names_a_group(name) and not is_age(name)
    return replace(guess, kind="category" if coded_levels and len(distinct) <= 10 else "integer")


def _names_a_score(name: str) -> bool:
    """Not a bureau's score, say, which a model may read."""
    return mentions(name, known.SCORE) and set(words(name)) <= known.SCORE | known.OF_A_SCORE


def _with_codes_kept(guess: Guess, codes: list[float]) -> Guess:
    guess = replace(guess, missing=tuple(code for code in guess.missing if code not in codes))
    if guess.kind == "category":
        return guess
    is_real = guess.kind == "real" or any(code % 1 for code in codes)
    return replace(guess, kind="real" if is_real else "integer", special=tuple(codes))


def _is_identifier(name: str, texts: pd.Series, read: Readings, repeats: int) -> bool:
    parts = words(name)
    if parts and parts[-1] in known.IDENTIFIER and len(texts) > 3:
        return True
    if repeats or not texts.str.fullmatch(r"[\w#/-]*\d[\w-]*").all():
        return False
    if texts.str.fullmatch(_DATE).all():
        return False
    if read.unreadable.all() or texts.str.match(r"0\d").any():
        return True
    counts_up = len(texts) > 10 and (np.diff(read.under["."]) == 1).all()
    return counts_up or (bool(parts) and parts[-1] in known.MAYBE_IDENTIFIER)


def _guess_text(table: Table, name: str, texts: pd.Series, rows: int, keep_codes: bool) -> Guess:
    spellings = texts.str.lower().nunique()
    varied = spellings > _MOST_LEVELS or spellings > max(10, rows / 2)
    if spellings > 3 and mentions(name, known.PERSONAL_TEXT):
        return Guess(left_out="names or free text")
    if varied or texts.str.len().mean() > _FREE_TEXT_LENGTH:
        return Guess(left_out=f"names or free text ({spellings:,} different values)")
    spelt = {folded(level): level for level in read_levels(table, name).categories}
    unknown = () if keep_codes else sorted(spelt.keys() & known.UNKNOWN)
    missing = tuple(spelt.pop(key) for key in unknown)
    if len(spelt) < 2:
        return Guess(left_out="never varies")
    if {YES_NO.get(key) for key in spelt} == {0, 1}:
        return Guess("binary", missing=missing)
    for scale in (*known.SCALES, _by_amount(spelt)):
        if spelt.keys() <= set(scale):
            return Guess("ordinal", tuple(spelt[key] for key in scale if key in spelt), missing)
    return Guess("category", missing=missing)


def _by_amount(levels: Iterable[str]) -> list[str]:
    """Of the levels, those such as "< 1 year" and "10+ years" in order, if they share a unit."""
    sizes, units = {}, set()
    for found in filter(None, map(_AMOUNT.fullmatch, levels)):
        level, (sign, number, plus, unit) = found[0], found.groups()
        sizes[level] = (int(number), (sign == ">" or plus == "+") - (sign == "<"))
        units.add(unit)
    return sorted(sizes, key=sizes.__getitem__) if len(units) == 1 else []
