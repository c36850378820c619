"""Pairs laid out for a person with a spreadsheet."""

import gzip
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from recourse_assets.comparisons.pairs import CHANCE_A_IS_HARDER, SIDES, side
from recourse_assets.config.features import Feature
from recourse_assets.config.file_format import FormatKeys
from recourse_assets.datasets.wording import changes_in_words, value_in_words
from recourse_assets.errors import RecourseError
from recourse_assets.storage.atomic import write_atomically

_WIDTHS = {"a_person": 48, "a_change": 40, "b_person": 48, "b_change": 40, "reason": 30}


def escaped(texts: pd.Series) -> pd.Series:
    """With an apostrophe before any text that a spreadsheet would take for a formula."""
    return texts.str.replace(r"^('*\s*[=+@-])", r"'\1", regex=True)


def as_csv(table: pd.DataFrame, digits: int) -> str:
    """With numbers to so many significant digits, and no text that becomes a formula."""
    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    safe = table.assign(**{name: escaped(table[name].astype("str")) for name in texts})
    return str(safe.to_csv(index=False, lineterminator="\n", float_format=f"%.{digits}g"))


def unescaped(texts: pd.Series) -> pd.Series:
    return texts.str.replace(r"^'('*\s*[=+@-])", r"\1", regex=True)


def write_sheet(
    pairs: pd.DataFrame, features: Mapping[str, Feature], path: Path, settings: FormatKeys
) -> None:
    ending = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if ending in ("csv", "tsv"):
        content = _delimited(_layout(pairs, features, "; "), path, settings, tabs=ending == "tsv")
    elif path.suffix.lower() == ".xlsx":
        content = _workbook(_layout(pairs, features, "\n"), settings)
    else:
        raise RecourseError(f"{path}: a pair file's name must end in .xlsx, .csv or .tsv.")
    try:
        write_atomically(path, content)
    except OSError as error:
        raise RecourseError(f"{path}: can't be written: {error.strerror or error}.") from error


def _layout(pairs: pd.DataFrame, features: Mapping[str, Feature], joint: str) -> pd.DataFrame:
    """What a rater reads, then what they fill in, then the values that are read back."""
    words = {}
    for who in "ab":
        starts, ends = (side(pairs, f"{who}_{end}").to_dict("records") for end in ("from", "to"))
        words[f"{who}_person"] = [joint.join(_profile(start, features)) for start in starts]
        words[f"{who}_change"] = [
            joint.join(changes_in_words(start, end, features))
            for start, end in zip(starts, ends, strict=True)
        ]
    typed = {f"{part}.{name}": feature for part in SIDES for name, feature in features.items()}
    raters = ["rater"] if "rater" in pairs else []
    sheet = pairs.assign(**words).reindex(
        columns=["id", *words, "harder", "reason", *raters, "kind", *typed]
    )
    for column in sheet:
        if column not in typed or typed[column].has_levels:
            sheet[column] = escaped(sheet[column].astype("str"))
    return sheet


def _profile(person: Mapping[str, Any], features: Mapping[str, Feature]) -> list[str]:
    return [
        f"{feature.description}: {value_in_words(person[name], feature)}"
        for name, feature in features.items()
        if not feature.is_action
    ]


def _delimited(sheet: pd.DataFrame, path: Path, settings: FormatKeys, *, tabs: bool) -> bytes:
    decimal = settings.decimal or "."
    delimiter = settings.delimiter or ("\t" if tabs else ";" if decimal == "," else ",")
    text = sheet.to_csv(
        index=False,
        sep=delimiter,
        lineterminator="\r\n",
        float_format=lambda value: _unmistakable(value).replace(".", decimal),
    )
    try:
        content = text.encode(settings.codec)
    except UnicodeError as error:
        raise RecourseError(f"{path}: {error}. Write an .xlsx file instead.") from error
    return gzip.compress(content, mtime=0) if path.suffix.lower() == ".gz" else content


def _unmistakable(value: float) -> str:
    """1.234 could be read as a thousand and more; 1.2340 can't."""
    text = repr(float(value)).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text


def _workbook(sheet: pd.DataFrame, settings: FormatKeys) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook(write_only=True)
    page = book.create_sheet(settings.sheet or "pairs")
    page.freeze_panes = "B2"
    letters = {name: get_column_letter(n) for n, name in enumerate(sheet.columns, start=1)}
    for name, width in _WIDTHS.items():
        page.column_dimensions[letters[name]].width = width
    choices = DataValidation(
        type="list", formula1=f'"{",".join(CHANCE_A_IS_HARDER)}"', allow_blank=True
    )
    choices.add(f"{letters['harder']}2:{letters['harder']}{len(sheet) + 2}")
    page.data_validations.append(choices)
    wrapped = Alignment(wrap_text=True, vertical="top")

    def cell(value: Any) -> Any:
        if pd.isna(value):
            return None
        if isinstance(value, str):
            made = WriteOnlyCell(page, ILLEGAL_CHARACTERS_RE.sub(" ", value))
            made.data_type, made.alignment = "s", wrapped
        else:  # Given a float, openpyxl would drop its seventeenth digit.
            made = WriteOnlyCell(page, repr(value))
            made.data_type = "n"
        return made

    page.append(list(sheet.columns))
    for row in sheet.itertuples(index=False):
        page.append([cell(value) for value in row])
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
