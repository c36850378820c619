"""Averaging runs into figures, and setting figures out as text."""

from collections.abc import Sequence

import pandas as pd

from recourse_assets.studies.study import Row

ALL = "all"


def averaged(runs: pd.DataFrame, over: Sequence[str] = ("seed",)) -> list[Row]:
    """The mean `value` and its standard error, for runs that differ only in the columns `over`."""
    if runs.empty:
        return []
    keys = [name for name in runs if name not in (*over, "value")]
    figures = runs.groupby(keys, sort=False, dropna=False)["value"].agg(value="mean", error="sem")
    rows: list[Row] = figures.reset_index().to_dict("records")
    return rows


def measured(table: pd.DataFrame) -> pd.DataFrame:
    """Without the rows that only quote the paper."""
    return table[table["value"].notna()]


def named(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Each row's cells in `columns` as one name."""
    cells = table[list(columns)].astype(object).fillna("").to_numpy()
    names = [", ".join(filter(None, map(_in_words, row))) for row in cells]
    return pd.Series(names, index=table.index, dtype="str")


def grid(table: pd.DataFrame, rows: Sequence[str], columns: Sequence[str], digits: int = 2) -> str:
    """Cells of `value ± error [quoted]`."""
    table = measured(table)
    if table.empty:
        return ""
    forms = {"value": "{:.{}f}", "error": "± {:.{}f}", "quoted": "[{:.{}f}]"}
    cells = [
        " ".join(
            form.format(round(row[name], digits) + 0.0, digits)
            for name, form in forms.items()
            if pd.notna(row[name])
        )
        for row in table.to_dict("records")
    ]
    down, across = named(table, rows), named(table, columns)
    wide = pd.Series(cells, index=[down, across]).unstack(fill_value="")
    return str(wide.loc[down.unique(), across.unique()].to_string())


def _in_words(cell: object) -> str:
    return f"{cell:g}" if isinstance(cell, float) else str(cell)
