"""Everyone's stored plans, read a few rows at a time and boiled down for the page."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from recourse_assets.planning.statuses import WITH_PLAN
from recourse_assets.report.plan_section import cost_spread
from recourse_assets.report.records import Plans, Stuck
from recourse_assets.storage.artifacts import Artifact

EXAMPLES = 4
RAREST_EXAMPLE = 0.1  # of the number of plans like the commonest
CELLS_AT_ONCE = 1_000_000
_REASONS = ("reason_1", "reason_2", "reason_3", "reason_4")
_EXAMPLE_COLUMNS = ["id", "group", "plan", "cost", "l1_plan", "decisive_blanks", *_REASONS]


class PlanFile:
    def __init__(self, artifact: Artifact) -> None:
        self._file = pq.ParquetFile(pa.BufferReader(artifact.file("plans.parquet")))
        self.columns: list[str] = self._file.schema_arrow.names

    @cached_property
    def row_numbers(self) -> np.ndarray:
        """By position, each person's row in their own file, from 1."""
        return np.asarray(self._file.read(["cost"], use_pandas_metadata=True).to_pandas().index + 1)

    def batches(self, columns: list[str]) -> Iterator[pd.DataFrame]:
        """Indexed by position. A column that the file lacks is blank."""
        held = [name for name in columns if name in self.columns]
        start, size = 0, min(50_000, CELLS_AT_ONCE // len(columns))
        batches = self._file.iter_batches(size, columns=held, use_threads=False)
        nobody = [self._file.schema_arrow.empty_table().select(held)]
        for batch in batches if self._file.metadata.num_rows else nobody:
            rows = batch.replace_schema_metadata().to_pandas().reindex(columns=columns)
            yield rows.set_axis(pd.RangeIndex(start, start := start + len(rows)))


def plans_of(artifact: Artifact) -> Plans:
    file = PlanFile(artifact)
    planned, asked = _planned(file)
    reasons = _reasons(file)
    has_plan = reasons["status"].isin(WITH_PLAN)
    has_bare_costs = "bare_costs" in artifact.table_names
    return Plans(
        artifact.facts,
        examples=_examples(file, planned),
        differing=int(planned["differs"].sum()),
        asked=asked,
        spread=cost_spread(planned),
        reasons=_tally(reasons, "reason_1"),
        lacking=int(reasons["people"][has_plan & (reasons["decisive_blanks"] != "")].sum()),
        stuck=_stuck(reasons[~has_plan]),
        bare_costs=artifact.table("bare_costs") if has_bare_costs else None,
    )


def _planned(file: PlanFile) -> tuple[pd.DataFrame, pd.Series]:
    """The people with a plan, whose `pattern` stands for what it changes; and `Plans.asked`."""
    names = [name.removeprefix("from.") for name in file.columns if name.startswith("from.")]
    ends = [f"{end}.{name}" for name in names for end in ("from", "to")]
    parts, asked = [], pd.Series(0, index=names)
    for rows in file.batches(["status", "group", "cost", "plan", "l1_plan", *ends]):
        rows = rows[rows["status"].isin(WITH_PLAN)]
        changed = pd.DataFrame({name: _changed(rows, name) for name in names}, index=rows.index)
        asked += changed.sum()
        pattern = pd.util.hash_pandas_object(changed, index=False)
        differs = rows["plan"] != rows["l1_plan"]
        parts.append(rows[["group", "cost"]].assign(differs=differs, pattern=pattern))
    return pd.concat(parts), asked


def _changed(rows: pd.DataFrame, name: str) -> np.ndarray:
    before, after = (rows[f"{end}.{name}"].to_numpy() for end in ("from", "to"))
    return np.asarray((before != after) & pd.notna(after))


def _examples(file: PlanFile, planned: pd.DataFrame) -> pd.DataFrame:
    """For each of the commonest patterns, the plan of middling cost."""
    alike = planned["pattern"].value_counts(sort=False).nlargest(EXAMPLES)
    alike = alike[alike >= RAREST_EXAMPLE * alike.max()]
    by_cost = planned["cost"].sort_values(kind="stable").index
    patterns = planned.loc[by_cost, "pattern"].to_numpy()
    chosen = [by_cost[patterns == pattern][count // 2] for pattern, count in alike.items()]
    found = pd.concat(rows[rows.index.isin(chosen)] for rows in file.batches(_EXAMPLE_COLUMNS))
    return found.loc[chosen].assign(alike=alike.to_numpy(), row=file.row_numbers[chosen])


def _reasons(file: PlanFile) -> pd.DataFrame:
    """How many of the rejected have each mix of these columns."""
    columns = ["status", "reason_1", "blocked_by", "decisive_blanks"]
    counts = (
        rows[rows["status"] != "approved"].astype("str").fillna("").value_counts()
        for rows in file.batches(columns)
    )
    return pd.concat(counts).reset_index(name="people")


def _stuck(reasons: pd.DataFrame) -> Stuck:
    lacks_a_value = reasons["decisive_blanks"] != ""
    others = reasons[~lacks_a_value]
    impossible = others[others["status"] == "impossible"]
    return Stuck(
        blanks=_tally(reasons[lacks_a_value], "decisive_blanks"),
        reasons=_tally(impossible, "reason_1"),
        blockers=_tally(impossible, "blocked_by"),
        unproven=int(others["people"].sum() - impossible["people"].sum()),
    )


def _tally(reasons: pd.DataFrame, column: str) -> pd.Series:
    return reasons.groupby(column)["people"].sum().sort_values(ascending=False, kind="stable")
