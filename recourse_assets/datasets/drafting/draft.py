"""From a table to a config that runs as it is."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from recourse_assets.config.dataset import Cell
from recourse_assets.config.file_format import FileFormat
from recourse_assets.config.project import NAME_PATTERN
from recourse_assets.config.size_limits import MAX_COLUMNS_TO_DRAFT
from recourse_assets.datasets.drafting.proposal import Proposal, propose
from recourse_assets.datasets.drafting.text import draft_text, guesses_in_words, on_the_model
from recourse_assets.datasets.drafting.vocabulary import GOOD_OUTCOMES
from recourse_assets.datasets.reading.files import read_table
from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.reading.levels import read_levels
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
    classifier: Path | None = None,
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
    if classifier and not classifier.exists():
        raise RecourseError(
            f"--classifier {classifier}: no such file. Give your saved model's path."
        )
    delimiter = "\t" if delimiter == r"\t" else delimiter
    options = {"encoding": encoding, "delimiter": delimiter, "decimal": decimal}
    options |= {"percent": percent, "sheet": sheet}
    try:
        settings = FileFormat.model_validate({k: v for k, v in options.items() if v is not None})
        cells = _read_all(table, settings, target)
        proposal = propose(cells, target, _favourable(cells, target, favourable), bool(classifier))
        return _draft(name, proposal, table, classifier, config_path)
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


def _draft(
    name: str, proposal: Proposal, table: Path, classifier: Path | None, place: Path
) -> Draft:
    entry = {"unreviewed": True, "path": _path_from(place, table)} | proposal.entry
    entry["classifier"] = _path_from(place, classifier) if classifier else "xgboost"
    if classifier and proposal.score_column:
        entry["recorded_score"] = proposal.score_column
    text = draft_text(name, entry, proposal)
    lines = (*guesses_in_words(proposal), *on_the_model(entry, proposal), *proposal.data.notes)
    return Draft(name, text, lines)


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


def _path_from(config_path: Path, table: Path) -> str:
    """Relative if the two are near each other, so that they can be moved together."""
    relative = Path(os.path.relpath(table.resolve(), config_path.resolve().parent))
    return (relative if relative.parts.count("..") < 2 else table.resolve()).as_posix()
