"""The file in which experts rank features and name trends and dependencies, one answer a row."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from recourse_assets.arrays import Mask
from recourse_assets.config.costs import OPPOSITE, Dependency, ExpertStatements, Trend
from recourse_assets.config.features import Feature
from recourse_assets.config.file_format import FileFormat
from recourse_assets.datasets.reading.files import read_table
from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.reading.levels import read_text
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.spelling import listed
from recourse_assets.errors import RecourseError

REQUIRED = ["expert", "dataset", "question", "feature", "answer"]
OPTIONAL = ["direction", "given", "easier_at"]
QUESTIONS = ["rank", "trend", "dependency"]
TRENDS = ["rises", "falls", "flat"]
MAX_ANSWERS = 100_000

Features = Mapping[str, Feature]


def read_expert_answers(path: Path, datasets: Mapping[str, Features]) -> pd.DataFrame:
    """The rows about these datasets, with a `rank` or a `statement` made from each."""
    table = read_table(path, FileFormat(), Wanted(REQUIRED, OPTIONAL), first_rows=MAX_ANSWERS + 1)
    if len(table.cells) > MAX_ANSWERS:
        raise RecourseError(f"{path}: more than the limit of {MAX_ANSWERS:,} rows. Split it.")
    rows = pd.DataFrame({name: read_text(table, name) for name in table.cells})
    rows = rows.reindex(columns=REQUIRED + OPTIONAL).astype("str")
    for name in REQUIRED:
        table.refuse(name, rows[name].isna().to_numpy(), "is blank. Fill it in.")
    rows["question"] = rows["question"].str.lower()
    rows["direction"] = rows["direction"].str.lower().fillna("up")
    rows["answer"] = rows["answer"].mask(rows["question"] == "trend", rows["answer"].str.lower())
    rows["rank"] = pd.to_numeric(rows["answer"].where(rows["question"] == "rank"), errors="coerce")
    _check(table, rows, datasets)
    if unknown := set(rows["dataset"]) - set(datasets):
        raise RecourseError(
            f"{path} has answers about {listed(sorted(unknown))}. Name every dataset of the file "
            "with --dataset, or correct the column 'dataset'."
        )
    rows["statement"] = [
        _statement(row, datasets[row["dataset"]], f"{path}, {table.unit} {number}")
        for number, row in zip(table.cells.index, rows.to_dict("records"), strict=True)
    ]
    return rows


def _check(table: Table, rows: pd.DataFrame, datasets: Mapping[str, Features]) -> None:
    def asked(question: str) -> Mask:
        return (rows["question"] == question).to_numpy()

    def one_of(column: str, choices: list[str], among: Mask | bool = True) -> None:
        wrong = ~rows[column].isin(choices).to_numpy() & among
        # A column that the file lacks can't be pointed at.
        shown = column if column in table.cells else "question"
        table.refuse(
            shown, wrong, f"won't do. Write one of {listed(choices, 30)} under {column!r}."
        )

    one_of("question", QUESTIONS)
    one_of("direction", ["up", "down"])
    one_of("answer", TRENDS, asked("trend"))
    no_place = asked("rank") & ~rows["rank"].between(0, MAX_ANSWERS).to_numpy()
    table.refuse(
        "answer", no_place, "is no place in a ranking. Write 1 for the hardest, and so on."
    )
    for name, features in datasets.items():
        about = (rows["dataset"] == name).to_numpy()
        one_of("feature", list(features), about)
        one_of("given", list(features), about & asked("dependency"))
    keys = rows[["expert", "dataset", "question", "feature"]].assign(
        direction=rows["direction"].mask(asked("rank")),
        given=rows["given"].where(asked("dependency")),
    )
    table.refuse("expert", keys.duplicated().to_numpy(), "has answered this already. Keep one row.")


def _statement(row: dict[str, str], features: Features, place: str) -> Trend | Dependency | None:
    about = {"feature": row["feature"], "direction": row["direction"]}
    try:
        if row["question"] == "trend":
            trend = Trend.model_validate(about | {"cost": row["answer"]})
            ExpertStatements(trends=(trend,)).check(features)
            return trend
        if row["question"] == "dependency":
            given = features[row["given"]]
            ends = {"harder_at": row["answer"], "easier_at": row["easier_at"]}
            values = {end: _value(text, given) for end, text in ends.items() if pd.notna(text)}
            dependency = Dependency.model_validate(about | {"given": row["given"]} | values)
            ExpertStatements(dependencies=(dependency,)).check(features)
            return dependency
    except ValidationError as error:
        fault = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise RecourseError(f"{place}: {fault}.") from error
    except RecourseError as error:
        raise RecourseError(f"{place}: {str(error).partition(': ')[2]}") from error
    return None


def _value(text: str, given: Feature) -> float | str:
    if text in given.levels:
        return text
    if text.lower() in OPPOSITE:
        return text.lower()
    number = pd.to_numeric(text, errors="coerce")
    return text if pd.isna(number) else float(number)
