"""The spreadsheets in which a person can be looked up: all the rejected, and the chosen."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa

from recourse_assets.report.plan_reading import PlanFile
from recourse_assets.report.records import Spreadsheet
from recourse_assets.report.workbook import workbook

MOST_PEOPLE = 200_000
_REASONS = [f"{part}_{rank}" for rank in range(1, 5) for part in ("reason", "code")]
_COLUMNS = [
    "id", "group", "status", "plan", "cost", "score_before", "score_after", "aim", *_REASONS,
    "decisive_blanks", "blocked_by", "note",
]  # fmt: skip
_WIDTHS = {"row": 8, "plan": 80} | {
    name: 40 for name in _COLUMNS if name.startswith(("reason", "decisive", "blocked", "note"))
}


def spreadsheets(file: PlanFile, chosen: pd.Index | None, warning: str) -> dict[str, Spreadsheet]:
    """By subject; none without people. A `warning` goes in each row, as a file travels alone."""
    found = {"plans": _spreadsheet(file, lambda rows: rows["status"] != "approved", warning)}
    if chosen is not None:
        found["chosen"] = _spreadsheet(file, lambda rows: rows.index.isin(chosen), warning)
    return {subject: each for subject, each in found.items() if each.people}


def _spreadsheet(
    file: PlanFile, wanted: Callable[[pd.DataFrame], pd.Series | np.ndarray], warning: str
) -> Spreadsheet:
    parts: list[pd.DataFrame] = []
    people = 0
    for rows in file.batches(_COLUMNS):
        rows = rows[wanted(rows)]
        if not parts or people < MOST_PEOPLE:
            parts.append(rows.head(MOST_PEOPLE - people))
        people += len(rows)
    table = pd.concat(parts).assign(warning=warning or None).dropna(axis="columns", how="all")
    table.insert(0, "row", file.row_numbers[table.index])
    content = workbook(pa.Table.from_pandas(table, preserve_index=False, nthreads=1), _WIDTHS)
    return Spreadsheet(content, people, listed=len(table))
