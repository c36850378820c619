"""The spreadsheets in which a person can be looked up: all the rejected, and the chosen."""

from collections.abc import Mapping

import pandas as pd
import pyarrow as pa

from recourse_assets.report.plan_reading import PlanFile
from recourse_assets.report.records import Spreadsheet
from recourse_assets.report.workbook import workbook

MOST_PEOPLE = 200_000
_REASONS = [f"{part}_{rank}" for rank in range(1, 5) for part in ("reason", "code")]
_COLUMNS = [
    "id", "group", "status", "plan", "cost", "price", "score_before", "score_after", "aim",
    *_REASONS, "decisive_blanks", "blocked_by", "note",
]  # fmt: skip
_WIDTHS = {"row": 8, "plan": 80} | {
    name: 40 for name in _COLUMNS if name.startswith(("reason", "decisive", "blocked", "note"))
}


def spreadsheets(
    file: PlanFile, choices: Mapping[str, pd.Index], warning: str
) -> dict[str, Spreadsheet]:
    """By subject; none without people. A `warning` goes in each row, as a file travels alone."""
    found = {"plans": _spreadsheet(file, None, warning)}
    found |= {subject: _spreadsheet(file, who, warning) for subject, who in choices.items()}
    return {subject: each for subject, each in found.items() if each.people}


def _spreadsheet(file: PlanFile, who: pd.Index | None, warning: str) -> Spreadsheet:
    """Of the people at these positions, or else of all the rejected."""
    parts: list[pd.DataFrame] = []
    people = 0
    for rows in file.batches(_COLUMNS):
        rows = rows[rows["status"] != "approved" if who is None else rows.index.isin(who)]
        if not parts or people < MOST_PEOPLE:
            parts.append(rows.head(MOST_PEOPLE - people))
        people += len(rows)
    table = pd.concat(parts).assign(warning=warning or None).dropna(axis="columns", how="all")
    table.insert(0, "row", file.row_numbers[table.index])
    content = workbook(pa.Table.from_pandas(table, preserve_index=False, nthreads=1), _WIDTHS)
    return Spreadsheet(content, people, listed=len(table))
