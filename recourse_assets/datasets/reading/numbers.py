"""Numbers as people write them. One decimal mark holds for a whole file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.config.file_format import Mark
from recourse_assets.config.size_limits import MAX_INTEGER, MAX_REAL
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.rounding import agrees, last_place
from recourse_assets.datasets.spelling import listed
from recourse_assets.errors import RecourseError

BLANK_WORDS = ("na", "n/a", "#n/a", "nan", "null", "<na>", "\\n")
_BLANK_NUMBERS = (*BLANK_WORDS, "n.a.", "none", "-", "--", "\u2013", "\u2014", "?", ".")
_CURRENCY = "[$€£¥₹]"
_OTHER: dict[Mark, Mark] = {".": ",", ",": "."}
_SIMPLE = r"-?\d+(?:\.\d+)?"


@dataclass(frozen=True)
class Readings:
    """A column's distinct texts, each read under both decimal marks: NaN where it doesn't fit."""

    codes: Ints
    texts: pd.Series
    blank: Mask
    under: Mapping[Mark, Floats]

    def needs(self, mark: Mark) -> Mask:
        return np.isnan(self.under[_OTHER[mark]]) & ~np.isnan(self.under[mark])

    @property
    def ambiguous(self) -> Mask:
        return np.abs(self.under["."] - self.under[","]) > 0

    @property
    def unreadable(self) -> Mask:
        return np.isnan(self.under["."]) & np.isnan(self.under[","]) & ~self.blank


def readings(table: Table, column: str, codes: Sequence[object] = ()) -> Readings:
    """`codes` are the user's codes for a missing value."""
    rows, texts = table.distinct(column)
    words = [code.strip().lower() for code in codes if isinstance(code, str)]
    blank = texts.str.lower().isin(["", *_BLANK_NUMBERS, *words]).to_numpy()
    bare = texts.mask(blank, "")
    decorated = ~(bare.str.fullmatch(_SIMPLE).to_numpy() | blank)
    if decorated.any():
        bare[decorated] = _undecorated(bare[decorated])
    return Readings(rows, texts, blank, {mark: _parsed(bare, mark) for mark in _OTHER})


def read_numbers(
    table: Table, missing: Mapping[str, Sequence[object]], whole: Collection[str] = ()
) -> dict[str, Floats]:
    """The columns that `missing` has codes for, as floats. Those in `whole` hold integers."""
    texts = {
        column: readings(table, column, codes)
        for column, codes in missing.items()
        if not pd.api.types.is_numeric_dtype(table.cells[column])
    }
    mark = decimal_mark(table, texts, whole)
    numbers = {}
    for column, codes in missing.items():
        if column in texts:
            values = _chosen(table, column, texts.pop(column), mark)
        else:
            values = table.cells[column].to_numpy(dtype=float, na_value=np.nan)
        coded = np.isin(values, pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce"))
        table.tally("read `missing` codes as blank", column, coded)
        numbers[column] = values = np.where(coded, np.nan, values)
        limit = MAX_INTEGER if column in whole else MAX_REAL
        advice = f"is beyond the limit of {limit:.0e}. Correct it, or use a larger unit."
        table.refuse(column, np.abs(values) > limit, advice)
        if column in whole:
            advice = 'is not a whole number. Correct it, or set kind = "real".'
            table.refuse(column, values % 1 > 0, advice)
    return numbers


def differs_from(table: Table, column: str, values: Floats) -> Mask:
    """The rows whose number is not `values`, as the column rounds them. Nothing is refused."""
    read = readings(table, column)
    written = read.under[table.settings.decimal or ("," if read.needs(",").any() else ".")]
    return ~np.isnan(written[read.codes]) & ~agrees(
        written[read.codes], values, last_place(written)
    )


def decimal_mark(table: Table, columns: Mapping[str, Readings], whole: Collection[str]) -> Mark:
    """The setting, else the mark that some number needs, else the only one that makes sense."""
    if table.settings.decimal:
        return table.settings.decimal
    proofs = {
        mark: table.quote(column, read.needs(mark)[read.codes])
        for column, read in reversed(list(columns.items()))
        for mark in _OTHER
        if read.needs(mark).any()
    }
    if len(proofs) > 1:
        raise RecourseError(
            f"{table.path}: {proofs['.']} has a decimal point, but {proofs[',']} has a decimal "
            "comma. Write all numbers one way."
        )
    if proofs:
        return next(iter(proofs))
    doubtful = [column for column, read in columns.items() if read.ambiguous.any()]
    possible = [
        mark
        for mark in _OTHER
        if not any((columns[name].under[mark] % 1 > 0).any() for name in doubtful if name in whole)
    ]
    if not doubtful or table.usual_decimal:
        return table.usual_decimal or "."
    if len(possible) == 1:
        return possible[0]
    read = columns[doubtful[0]]
    point, comma = (read.under[mark][read.ambiguous][0] for mark in _OTHER)
    raise RecourseError(
        f"{table.path}, {table.quote(doubtful[0], read.ambiguous[read.codes])} could be "
        f'{point:g} or {comma:g}. Set format.decimal to "." for the first or "," for the second.'
    )


def _chosen(table: Table, column: str, read: Readings, mark: Mark) -> Floats:
    values, texts = read.under[mark], read.texts
    table.refuse(
        column,
        read.unreadable[read.codes],
        "is not a number. Correct it, add it to `missing`, or change the feature's kind.",
    )
    table.refuse(
        column,
        read.needs(_OTHER[mark])[read.codes],
        f'is not a number with the decimal mark "{mark}". Correct it or format.decimal; '
        f'[format.files."{table.path.name}"] holds settings for this file alone.',
    )
    percent = texts.str.endswith("%").to_numpy()
    if table.settings.percent is None:
        advice = 'is a percentage. Set format.percent to "points" (5% is 5) or "fraction" (0.05).'
        table.refuse(column, percent[read.codes], advice)
    elif table.settings.percent == "fraction":
        values = np.where(percent, np.round(values / 100, 14), values)
    _note_retyped(table, column, read, values, mark)
    return values[read.codes]


def _note_retyped(table: Table, column: str, read: Readings, values: Floats, mark: Mark) -> None:
    words = read.blank & (read.texts != "").to_numpy()
    table.tally(f"read {listed(read.texts[words])} as blank", column, words[read.codes])
    plain = read.texts.str.fullmatch(rf"[-+]?[\d{mark}]*(?:[eE][-+]?\d+)?").to_numpy()
    if (dressed := ~plain & ~read.blank).any():
        example = f"{read.texts[dressed].iloc[0]!r} as {values[dressed][0]:.15g}"
        table.note_rows(dressed[read.codes], f"{{}} of {column!r} had formatting: read {example}.")


def _undecorated(texts: pd.Series) -> pd.Series:
    """Without units, with one kind of minus, in front, and one kind of gap between thousands."""
    # Wide digits and narrow spaces become plain ones, but a raised 2 must not become a digit.
    wide = texts.str.contains("[\uff01-\uff5e\u00a0\u2009\u202f]")
    texts = texts.mask(wide, texts[wide].str.normalize("NFKC"))
    for pattern, replacement in (
        ("['\u2019]", " "),
        ("[\u2212\u2013]", "-"),
        (rf"^ *([-+(]?) *{_CURRENCY} *", r"\1"),
        (rf" *(?:{_CURRENCY}|%)(\)?)$", r"\1"),
        (r"^\((.*)\)$", r"-\1"),
        (r"^(.*\d)-$", r"-\1"),
        (r"^ *\+?", ""),
    ):
        texts = texts.str.replace(pattern, replacement, regex=True)
    return texts


def _parsed(texts: pd.Series, mark: Mark) -> Floats:
    gap = f"[ {_OTHER[mark]}]"
    # Groups of two are how India writes lakhs and crores.
    grouped = (
        rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:{gap}[0-9]{{2}})+{gap}[0-9]{{3}}"
    )
    number = rf"-?(?:(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    fits = texts.str.fullmatch(number).to_numpy()
    digits = texts[fits].str.replace(" ", "").str.replace(_OTHER[mark], "").str.replace(",", ".")
    values = np.full(len(texts), np.nan)
    values[fits] = digits.astype("float64[pyarrow]").to_numpy(dtype=float)
    return values
