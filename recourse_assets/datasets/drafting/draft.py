"""From a table to a config that runs as it is."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from recourse_assets.config.dataset import Cell, DatasetConfig
from recourse_assets.config.file_format import FileFormat
from recourse_assets.config.project import NAME_PATTERN
from recourse_assets.config.size_limits import MAX_COLUMNS_TO_DRAFT, MAX_FEATURES
from recourse_assets.datasets.drafting.columns import Guess, guess_column, refine_number
from recourse_assets.datasets.drafting.rules import (
    Rule,
    is_age,
    names_a_group,
    propose_group,
    propose_rules,
)
from recourse_assets.datasets.drafting.text import draft_text
from recourse_assets.datasets.drafting.vocabulary import GOOD_OUTCOMES
from recourse_assets.datasets.loading import dataset_from_cells
from recourse_assets.datasets.reading.files import read_table
from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.reading.levels import read_levels
from recourse_assets.datasets.reading.numbers import decimal_mark
from recourse_assets.datasets.reading.roles import read_outcome
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.spelling import YES_NO, folded, listed
from recourse_assets.errors import RecourseError

_MOST_OUTCOMES = 20


@dataclass(frozen=True)
class Draft:
    name: str
    text: str
    guesses: tuple[str, ...]
    """What was guessed and why, a line each."""


def draft_config(
    table: Path,
    *,
    target: str,
    favourable: str | None = None,
    name: str | None = None,
    config_path: Path = Path("recourse.toml"),
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    percent: str | None = None,
    sheet: str | None = None,
) -> Draft:
    """The text of a config at `config_path` for `table`. The last five are the `format` keys."""
    name = name or re.sub(r"[^A-Za-z0-9_-]+", "_", table.name.split(".")[0]).strip("_-")[:64]
    if not re.fullmatch(NAME_PATTERN, name := name or "own"):
        raise RecourseError(f"--name {name!r} must be up to 64 letters, digits, - and _.")
    delimiter = "\t" if delimiter == r"\t" else delimiter
    options = {"encoding": encoding, "delimiter": delimiter, "decimal": decimal}
    options |= {"percent": percent, "sheet": sheet}
    try:
        settings = FileFormat.model_validate({k: v for k, v in options.items() if v is not None})
        return _draft(name, _read_all(table, settings, target), target, favourable, config_path)
    except ValidationError as error:
        fault = error.errors()[0]
        raise RecourseError(f"--{fault['loc'][0]}: {fault['msg']}.") from error
    except RecourseError as error:
        # There is no config yet, so what would be a key is an option of the command.
        message = re.sub(r"\bformat\.(?=\w)|`(?=favourable`)", "--", str(error))
        raise RecourseError(message.replace("--favourable`", "--favourable")) from error


def write_draft(draft: Draft, config_path: Path) -> None:
    try:
        with config_path.open("x", encoding="utf-8") as file:
            file.write(draft.text)
    except FileExistsError as error:
        raise RecourseError(
            f"{config_path} exists, and was left as it is. Name another file with --config."
        ) from error
    except OSError as error:
        raise RecourseError(f"{config_path}: can't be written: {error.strerror}.") from error


def _read_all(path: Path, settings: FileFormat, target: str) -> Table:
    everything = Wanted([target], others=lambda header: True)
    width = read_table(path, settings, everything, first_rows=0).cells.shape[1]
    if width > MAX_COLUMNS_TO_DRAFT:
        raise RecourseError(
            f"{path}: {width:,} columns are more than the {MAX_COLUMNS_TO_DRAFT:,} that a draft "
            "can cover. Give a table with the columns that the decision rests on."
        )
    return read_table(path, settings, everything)


def _draft(name: str, table: Table, target: str, favourable: str | None, place: Path) -> Draft:
    outcome = _favourable(table, target, favourable)
    table, _ = read_outcome(table, target, outcome, lambda column: ())
    table, guesses = _guess_columns(table, target)
    features = {column: guess for column, guess in guesses.items() if guess.kind}
    left_out = {column: guess.left_out for column, guess in guesses.items() if not guess.kind}
    if not 0 < len(features) <= MAX_FEATURES:
        raise RecourseError(
            f"{table.path}: {len(features):,} columns could be features, and there must be 1 to "
            f"{MAX_FEATURES}. Give a table with the columns that the decision rests on."
        )
    identifier = next((column for column, guess in guesses.items() if guess.identifies), None)
    left_out.pop(identifier or "", None)
    entry: dict[str, Any] = {
        "unreviewed": True,
        "path": _path_from(place, table.path),
        "target": target,
        "favourable": outcome,
        "id": identifier,
        "group": None,
        "missing": _missing(features),
        "classifier": "xgboost",
        "cutoff": 0.5,
        "format": table.settings.model_dump(exclude_defaults=True),
        "features": {column: _feature(column, guess) for column, guess in features.items()},
    }
    data = dataset_from_cells(name, DatasetConfig.model_validate(entry), table)
    rules = propose_rules(data)
    entry["group"] = propose_group(data)
    for column, rule in rules.items():
        entry["features"][column] |= rule.keys
    entry = {key: value for key, value in entry.items() if value not in (None, {}, [])}
    summary = (
        f"{len(data.y):,} rows, {data.y.mean():.0%} of them favourable ({target} = {outcome})."
    )
    lines = (summary, *_guesses(entry, rules, left_out), *data.notes)
    return Draft(name, draft_text(name, entry, rules, left_out), lines)


def _favourable(table: Table, target: str, given: str | None) -> Cell:
    if (count := table.cells[target].nunique()) > 3 * _MOST_OUTCOMES:
        raise RecourseError(
            f"{table.path}: column {target!r} has {count:,} different values. "
            "Give --target the column that holds each person's outcome, such as good or bad."
        )
    if given is None:
        levels = list(read_levels(table, target).categories)
        good = [level for level in levels if folded(level) in GOOD_OUTCOMES]
        if folded(target) in GOOD_OUTCOMES:
            good += [level for level in levels if YES_NO.get(folded(level))]
        if levels and (len(good) != 1 or len(levels) > 2):
            raise RecourseError(
                f"{table.path}: which value of {target!r} is the outcome that people want? "
                f"Give --favourable one of {listed(levels, _MOST_OUTCOMES)}."
            )
        given = good[0] if good else ""
    return int(given) if re.fullmatch(r"0|-?[1-9][0-9]{0,8}", given) else given


def _guess_columns(table: Table, target: str) -> tuple[Table, dict[str, Guess]]:
    """The table, with the format keys that its numbers call for, and a guess for each column."""
    found = {column: guess_column(table, column) for column in table.cells if column != target}
    guesses = {column: guess for column, (guess, _) in found.items()}
    numbers = {column: read for column, (_, read) in found.items() if read is not None}
    mark = decimal_mark(table, numbers, ())
    for column, read in numbers.items():
        coded = names_a_group(column) and not is_age(column)
        guesses[column] = refine_number(guesses[column], read.under[mark], coded_levels=coded)
    keys: dict[str, str] = {}
    if mark != table.usual_decimal and any(read.needs(mark).any() for read in numbers.values()):
        keys["decimal"] = mark
    if any(read.texts.str.endswith("%").any() for read in numbers.values()):
        keys["percent"] = table.settings.percent or "points"
    return replace(table, settings=table.settings.model_copy(update=keys)), guesses


def _path_from(config_path: Path, table: Path) -> str:
    """Relative if the two are near each other, so that they can be moved together."""
    relative = Path(os.path.relpath(table.resolve(), config_path.resolve().parent))
    return (relative if relative.parts.count("..") < 2 else table.resolve()).as_posix()


def _missing(features: Mapping[str, Guess]) -> Any:
    """One list if every feature has codes, since they are then the table's; else one a column."""
    codes = {column: list(guess.missing) for column, guess in features.items() if guess.missing}
    shared = list(dict.fromkeys(code for column in codes.values() for code in column))
    low = all(isinstance(code, int) and code < 0 for code in shared)
    return sorted(shared) if low and len(codes) == len(features) else codes


def _feature(column: str, guess: Guess) -> dict[str, Any]:
    levels = {"levels": list(guess.levels)} if guess.levels else {}
    return {"kind": guess.kind, "description": column.replace("_", " "), **levels}


def _guesses(
    entry: Mapping[str, Any], rules: Mapping[str, Rule], left_out: Mapping[str, str]
) -> list[str]:
    width = min(40, max(map(len, rules)))
    lines = [
        f"{column:{width}}  {entry['features'][column]['kind']:8}  {rule.action:5}  {rule.why}"
        for column, rule in rules.items()
    ]
    lines += [f"Left out {column}: {why}." for column, why in left_out.items()]
    if "id" in entry:
        lines.append(f"Identifier: {entry['id']}.")
    if group := entry.get("group"):
        ahead = f", with {group['advantaged']} advantaged" if "advantaged" in group else ""
        pooled = " and compared with everyone else" if "others" in group else ""
        lines.append(f"Group: {group['column']}{ahead}{pooled}.")
    else:
        lines.append("No group was found, so a budget will go to the most approvals.")
    missing = entry.get("missing", {})
    for column, codes in (
        missing.items() if isinstance(missing, dict) else [("any column", missing)]
    ):
        lines.append(f"Taken to mean no value in {column}: {', '.join(map(str, codes))}.")
    return lines + [f"Format: {key} = {value!r}." for key, value in entry.get("format", {}).items()]
