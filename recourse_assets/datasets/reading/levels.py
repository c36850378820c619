"""Columns of words: categories, yes/no answers and identifiers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints
from recourse_assets.config.size_limits import MAX_LEVELS
from recourse_assets.datasets.reading.numbers import BLANK_WORDS
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.spelling import YES_NO, folded, listed, matcher, tidy
from recourse_assets.errors import RecourseError

# A level may come in several spellings, so the limit on levels can only be checked afterwards.
_MOST_SPELLINGS = 20 * MAX_LEVELS


def read_levels(
    table: Table, column: str, known: Sequence[str] = (), missing: Sequence[object] = ()
) -> pd.Categorical:
    """The column's levels: the `known` ones first, then any others in alphabetical order.

    Spellings that differ only in case or spaces are one level, written as most rows write it.
    """
    codes, texts = table.distinct(column)
    _refuse_too_many(table, column, len(texts), _MOST_SPELLINGS)
    match, blanks = matcher(known), {"", *BLANK_WORDS}
    codes_for_blank = {folded(code) for code in missing}
    counts = np.bincount(codes, minlength=len(texts))
    others: dict[str, str] = {}
    level_of: dict[str, str | None] = {}
    for _, text in sorted(zip(-counts, texts, strict=True)):
        key, level = folded(text), match(text)
        if key in codes_for_blank or (level is None and key in blanks):
            level_of[text] = None
        else:
            level_of[text] = others.setdefault(key, tidy(text)) if level is None else level
    levels = [*known, *(others[key] for key in sorted(others))]
    _refuse_too_many(table, column, len(levels), MAX_LEVELS)
    _note_respelt(table, column, codes, texts, level_of)
    positions = pd.Index(levels, dtype="str").get_indexer([level_of[text] for text in texts])
    return pd.Categorical.from_codes(positions[codes], pd.Index(levels, dtype="str"))


def read_yes_no(table: Table, column: str, missing: Sequence[object] = ()) -> Floats:
    values = read_levels(table, column, missing=missing)
    answers = np.array([YES_NO.get(folded(level), -1) for level in values.categories] + [np.nan])
    table.refuse(
        column,
        answers[values.codes] < 0,
        'is not a yes or a no. Correct it, add it to `missing`, or set kind = "category".',
    )
    if words := [level for level in values.categories if level not in ("0", "1")]:
        meanings = ", ".join(f"{word!r} as {YES_NO[folded(word)]}" for word in words)
        table.tally(f"read {meanings}", column, values.isin(words))
    return answers[values.codes]


def read_text(table: Table, column: str) -> pd.Series:
    """The cells as written, without the spaces around them; NaN where empty."""
    cells = table.cells[column].reset_index(drop=True)
    if cells.dtype.kind == "f" and (cells.dropna() % 1 == 0).all():
        cells = cells.map("{:.0f}".format, na_action="ignore")
    text = cells.astype("str").str.strip()
    return text.mask(text == "")


def _refuse_too_many(table: Table, column: str, count: int, limit: int) -> None:
    if count > limit:
        raise RecourseError(
            f"{table.path}: column {column!r} has {count:,} different values, and the limit is "
            f"{MAX_LEVELS:,} levels. Declare a number as integer or real, merge rare levels, or "
            "leave the column out."
        )


def _note_respelt(
    table: Table, column: str, codes: Ints, texts: pd.Series, level_of: dict[str, str | None]
) -> None:
    blanked = np.array([bool(text) and level_of[text] is None for text in texts], dtype=bool)
    table.tally(f"read {listed(texts[blanked])} as blank", column, blanked[codes])
    respelt = np.array([level_of[text] not in (None, text) for text in texts], dtype=bool)
    if respelt.any():
        text = texts[respelt].iloc[0]
        example = f"{text!r} as {level_of[text]!r}"
        table.note_rows(respelt[codes], f"{{}} of {column!r} had another spelling: read {example}.")
