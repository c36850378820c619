"""Pair files: comparisons that people or a model label outside the pipeline."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from recourse_assets.arrays import Mask
from recourse_assets.comparisons.pair_sheets import unescaped, write_sheet
from recourse_assets.comparisons.pairs import CHANCE_A_IS_HARDER, SIDES
from recourse_assets.config.features import Feature
from recourse_assets.config.size_limits import MAX_PAIRS
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.reading.features import read_features, unlisted
from recourse_assets.datasets.reading.files import read_table
from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.reading.levels import read_levels, read_text
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.spelling import folded, listed, unspaced
from recourse_assets.errors import RecourseError

_OWN_COLUMNS = ("id", "kind", "harder", "reason", "rater")
_SIDE_COLUMN = re.compile(r"([ab])[ _-]?(from|to)\.(.+)", re.IGNORECASE)
_RATER_COLUMN = re.compile(r"(harder|reason)\.(.+)", re.IGNORECASE)
_ANSWERS = {answer: answer for answer in CHANCE_A_IS_HARDER} | {"same": "tie", "equal": "tie"}
_NO_NAME = "unnamed"


def read_pairs(path: str | Path, data: Dataset) -> pd.DataFrame:
    """The file's pairs, labelled or not, one row for each pair and rater.

    `attrs["notes"]` says what was left out or retyped.
    """
    features = {f"{side}.{name}": spec for side in SIDES for name, spec in data.features.items()}
    table = _open(Path(path), data, features, first_rows=MAX_PAIRS + 1)
    if len(table.cells) > MAX_PAIRS:
        raise RecourseError(f"{path}: more than the limit of {MAX_PAIRS:,} rows. Use a sample.")
    for column in table.cells:
        if column not in features or features[column].has_levels:
            table.cells[column] = unescaped(read_text(table, column)).array
    for column in features.keys() - set(table.cells):  # An action that nobody in the file takes.
        table.cells[column] = 0
    table = _without_foreign_changes(table, features)

    sides = read_features(table, features, lambda column: ())
    for column, rows in unlisted(sides, features).items():
        levels = listed(features[column].levels, 12)
        table.refuse(column, rows, f"is none of {levels}. Correct it, or add it to `levels`.")
    for column in features:
        if "_to." in column[:5]:
            start = column.replace("_to.", "_from.", 1)
            lost = (sides[column].isna() & sides[start].notna()).to_numpy()
            table.refuse(column, lost, f"is blank. If it doesn't change, repeat {start}.")

    pairs = pd.concat([_names(table, sides), sides], axis="columns")
    answers = _answers(table)
    _refuse_repeats(table, pairs, answers)
    pairs = pairs.loc[answers.index].reset_index(drop=True).join(answers.reset_index(drop=True))
    pairs.attrs["notes"] = list(table.notes)
    return pairs


def pair_file_fits(path: str | Path, data: Dataset) -> bool:
    """False if the file is about another table: they share at most half of their features."""
    columns = _open(Path(path), data, {}, first_rows=0).cells.columns
    theirs = {unspaced(found[3]) for found in map(_SIDE_COLUMN.fullmatch, columns) if found}
    ours = {unspaced(name) for name in data.config.features}
    theirs -= {unspaced(name) for name in data.config.actions}
    # A file with no sides at all is faulty rather than foreign, and `read_pairs` says why.
    return not theirs or 2 * len(theirs & ours) > len(theirs | ours)


def write_pairs(pairs: pd.DataFrame, data: Dataset, path: str | Path) -> None:
    """A CSV or xlsx file for people to fill in. It replaces only a pair file with no answers."""
    path = Path(path)
    if path.exists() and path.stat().st_size and not _is_unanswered(path, data):
        raise RecourseError(
            f"{path} already holds labels or other data, so it was left as it is. "
            "Choose another file name."
        )
    write_sheet(pairs, data.features, path, data.config.format.of(path))


def _open(path: Path, data: Dataset, sides: Mapping[str, Feature], first_rows: int | None) -> Table:
    wanted = Wanted(
        [column for column, feature in sides.items() if not feature.is_action],
        [*_OWN_COLUMNS, *sides],
        lambda header: bool(_SIDE_COLUMN.fullmatch(header) or _RATER_COLUMN.fullmatch(header)),
    )
    return read_table(path, data.config.format, wanted, first_rows=first_rows)


def _is_unanswered(path: Path, data: Dataset) -> bool:
    """True only if the file is just what `write_pairs` leaves: notes in a new column count too."""
    everything = Wanted(["a_change", "harder"], others=lambda header: True)
    try:
        table = read_table(path, data.config.format, everything)
    except RecourseError:
        return False
    written = ("id", "kind", "a_person", "a_change", "b_person", "b_change")
    return all(
        column in written or _SIDE_COLUMN.fullmatch(column) or read_text(table, column).isna().all()
        for column in table.cells
    )


def _without_foreign_changes(table: Table, features: Iterable[str]) -> Table:
    """A label says nothing about the dataset's features if some other feature changed too."""
    foreign: dict[tuple[str, str], list[str]] = {}
    for column in table.cells.columns.difference(list(features)):
        if found := _SIDE_COLUMN.fullmatch(column):
            foreign.setdefault((folded(found[1]), found[3]), []).append(column)
    changed: Mask = np.zeros(len(table.cells), dtype=bool)
    for first, *others in foreign.values():
        for other in others:
            changed |= (table.cells[first].fillna("") != table.cells[other].fillna("")).to_numpy()
    names = listed(dict.fromkeys(name for _, name in foreign))
    table.note_rows(changed, f"left out {{}} with a change to {names}, which the dataset lacks.")
    return replace(table, cells=table.cells[~changed])


def _optional_text(table: Table, column: str | None) -> pd.Series:
    if column in table.cells:
        return read_text(table, str(column))
    return pd.Series(index=pd.RangeIndex(len(table.cells)), dtype="str")


def _names(table: Table, sides: pd.DataFrame) -> pd.DataFrame:
    """`id` and `kind`. Without ids, rows are numbered; raters' copies of a pair share a number."""
    ids = _optional_text(table, "id")
    if ids.isna().all():
        shared = "rater" in table.cells
        ids = pd.Series(_same_sides(sides) if shared else sides.index).astype("str")
    table.refuse("id", ids.isna().to_numpy(), "is blank. Give every pair an id.")
    return pd.DataFrame({"id": ids, "kind": _optional_text(table, "kind").str.lower()})


def _same_sides(sides: pd.DataFrame) -> np.ndarray:
    return pd.factorize(pd.util.hash_pandas_object(sides, index=False))[0]


def _answers(table: Table) -> pd.DataFrame:
    """`harder`, `reason` and any `rater`, indexed by the position of the row that they are for."""
    columns = {folded(column): column for column in table.cells}
    raters = {
        found[2].strip(): column
        for column in table.cells
        if (found := _RATER_COLUMN.fullmatch(column)) and folded(found[1]) == "harder"
    }
    if not raters and "harder" not in columns:
        raise RecourseError(
            f"{table.path}: there is no column 'harder'. Add it, with a, b or tie for each pair."
        )
    parts = [
        _one_answer(table, column, columns.get(folded(f"reason.{rater}"))).assign(rater=rater)
        for rater, column in raters.items()
    ]
    if "harder" in columns:
        plain = _one_answer(table, "harder", "reason")
        if "rater" in columns:
            plain["rater"] = pd.Series(read_levels(table, "rater")).astype("str")
        if not raters or plain["harder"].notna().any():
            parts.insert(0, plain)
    answers = pd.concat(parts).sort_index(kind="stable")
    if "rater" in answers and answers["rater"].notna().any():
        return answers.fillna({"rater": _NO_NAME})
    return answers[["harder", "reason"]]


def _one_answer(table: Table, column: str, reason: str | None) -> pd.DataFrame:
    written = pd.Series(read_levels(table, column, list(_ANSWERS))).astype("str")
    harder = written.map(_ANSWERS).astype("str")
    wrong = (written.notna() & harder.isna()).to_numpy()
    table.refuse(column, wrong, "is not an answer. Write a, b or tie, or leave the cell empty.")
    return pd.DataFrame({"harder": harder, "reason": _optional_text(table, reason)})


def _refuse_repeats(table: Table, pairs: pd.DataFrame, answers: pd.DataFrame) -> None:
    column = "id" if "id" in table.cells else "rater"
    contents = pd.Series(_same_sides(pairs.drop(columns="kind")))
    clash = pairs["id"].duplicated() & ~contents.duplicated()
    table.refuse(column, clash.to_numpy(), "already names another pair. Give each its own id.")
    keys = answers.filter(["rater"]).assign(id=pairs["id"].to_numpy()[answers.index])
    table.refuse(
        column,
        pairs.index.isin(answers.index[keys.duplicated()]),
        "repeats a pair. Remove the row, or say who answered it in a `rater` column.",
    )
