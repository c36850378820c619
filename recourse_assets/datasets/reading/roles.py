"""The columns that have a role of their own: the outcome, identifier, cost and score."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.datasets.reading.levels import read_levels, read_text
from recourse_assets.datasets.reading.numbers import read_numbers
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.spelling import YES_NO, folded, listed
from recourse_assets.errors import RecourseError


def read_outcome(
    table: Table, target: str, favourable: object, missing: Callable[[str], Sequence[object]]
) -> tuple[Table, pd.Series]:
    """The rows that have an outcome, and for each 1 if it is the favourable one, else 0."""
    outcomes = read_levels(table, target, missing=missing(target))
    levels = list(outcomes.categories)
    if not levels:
        raise RecourseError(f"{table.path}: no row below the header has a value for {target!r}.")
    good = [level for level in levels if _same_outcome(level, favourable)]
    if not good:
        raise RecourseError(
            f"{table.path}: column {target!r} never holds {favourable!r}, only {listed(levels)}. "
            "Set `favourable` to one of these, or add rows that have both outcomes."
        )
    bad = [level for level in levels if level not in good]
    if not bad:
        raise RecourseError(
            f"{table.path}: column {target!r} is {favourable!r} in every row. Add rows with the "
            "other outcome; people who have none yet belong in the `applicants` file."
        )
    if len(levels) > 2:
        table.note(f"in {target!r}, favourable is {listed(good)}; unfavourable is {listed(bad)}.")
    blank = outcomes.isna()
    table.note_rows(blank, f"left out {{}} with no value for {target!r}.")
    y = pd.Series(outcomes[~blank].isin(good), dtype=int, name=target)
    return (replace(table, cells=table.cells[~blank]) if blank.any() else table), y


def _same_outcome(level: str, favourable: object) -> bool:
    one, other = folded(level), folded(favourable)
    return YES_NO.get(one, one) == YES_NO.get(other, other)


def read_ids(table: Table, config: DatasetConfig) -> pd.Series | None:
    if config.id is None or config.id not in table.cells:
        return None
    ids = read_text(table, config.id)
    table.note_rows(ids.isna().to_numpy(), f"{{}} had no value for the id {config.id!r}.")
    repeated = (ids.duplicated() & ids.notna()).to_numpy()
    table.note_rows(repeated, f"{{}} repeated an earlier {config.id!r}; all are kept.")
    return ids


def read_money(table: Table, config: DatasetConfig) -> pd.Series | None:
    column = config.allocation.cost_column
    if column is None or column not in table.cells:
        return None
    money = read_amounts(table, config, column)[column]
    table.refuse(column, money < 0, "is a negative cost. Correct it or leave it blank.")
    return pd.Series(money, name=column)


def read_recorded(table: Table, config: DatasetConfig) -> pd.Series | None:
    column = config.recorded_score
    if column is None or column not in table.cells:
        return None
    return pd.Series(read_amounts(table, config, column)[column], name=column)


def read_amounts(table: Table, config: DatasetConfig, *columns: str) -> dict[str, Floats]:
    # The features may be what shows the file's decimal mark, so they are read along.
    numbers = [name for name, feature in config.features.items() if feature.is_number]
    whole = [name for name in numbers if config.features[name].kind == "integer"]
    read = read_numbers(table, {n: config.missing_codes(n) for n in (*numbers, *columns)}, whole)
    return {column: read[column] for column in columns}
