"""Reading one partition's artifacts into the report's records."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from recourse_assets.config.features import Feature
from recourse_assets.planning.statuses import WITH_PLAN
from recourse_assets.report.plan_section import cost_spread
from recourse_assets.report.records import Build, Evidence, Notice, Plans, Result
from recourse_assets.report.status import REBUILD, Status
from recourse_assets.report.wording import Glossary
from recourse_assets.storage.artifacts import Artifact

EXAMPLES = 4
CELLS_AT_ONCE = 1_000_000
UNREVIEWED = (
    "The rules on what a person can change are guesses that nobody has reviewed, so a plan may "
    "ask for the impossible. Check them in the config, then remove `unreviewed = true`."
)
_EXAMPLE_COLUMNS = ["id", "group", "status", "plan", "cost", "l1_plan", "l1_cost"]


def evidence_of(status: Status, only_distances: bool = True) -> Evidence:
    subject, parts, unread = status.subject, {}, []
    for part, (asset, read) in _READERS.items():
        if artifact := status.usable(asset):
            try:
                parts[part] = read(artifact)
            except Exception as error:
                text = (
                    f"The stored copy of {subject.assets[asset].words} can't be read ({error!r})."
                )
                unread.append(Notice("damaged", f"{text} {REBUILD}"))
    features = parts.pop("features", subject.settings.features)
    return Evidence(
        subject.dataset,
        subject.labeller,
        subject.settings,
        subject.labeller_settings,
        features,
        notices=(*status.notices, *unread, *remarks(status, Glossary(features))),
        outdated=frozenset(p for p, (asset, _) in _READERS.items() if asset in status.outdated),
        builds=tuple(
            Build(
                subject.assets[name].words,
                each.version[:12],
                f"{each.manifest.created:%Y-%m-%d %H:%M}",
            )
            for name, each in status.stored.items()
            if not each.skipped
        ),
        only_distances=only_distances,
        **parts,
    )


def remarks(status: Status, glossary: Glossary) -> Iterator[Notice]:
    """Failed checks, the `unreviewed` mark and reading notes."""
    for artifact in filter(None, map(status.usable, status.stored)):
        failed = (verdict.message for verdict in artifact.checks.values() if not verdict.passed)
        yield from (Notice("check", glossary.sentence(message)) for message in failed)
        yield from (Notice("note", note) for note in artifact.facts.get("notes", ()))
    if status.subject.settings.unreviewed and status.has_results:
        yield Notice("unreviewed", UNREVIEWED)


def _features(raw: Artifact) -> dict[str, Feature]:
    return TypeAdapter(dict[str, Feature]).validate_json(raw.file("features.json"))


def _facts(artifact: Artifact) -> Result:
    return Result(artifact.facts)


def result_of(artifact: Artifact) -> Result:
    """Without "chosen", which has a row a person."""
    names = [name for name in artifact.table_names if name != "chosen"]
    return Result(artifact.facts, {name: artifact.table(name) for name in names})


def _plans(artifact: Artifact) -> Plans:
    file = pq.ParquetFile(pa.BufferReader(artifact.file("plans.parquet")))
    planned = []
    for rows in _batches(file, ["status", "group", "cost", "plan", "l1_plan"]):
        has_plan = rows["status"].isin(WITH_PLAN)
        differs = rows["plan"] != rows["l1_plan"]
        planned.append(rows[["group", "cost"]].assign(differs=differs)[has_plan])
    plans = pd.concat(planned)
    return Plans(
        artifact.facts,
        examples=_examples(file, plans),
        differing=int(plans["differs"].sum()),
        asked=_asked(file),
        spread=cost_spread(plans),
        obstacles=_without_a_plan(file, "reason_1"),
        blockers=_without_a_plan(file, "blocked_by"),
    )


def _without_a_plan(file: pq.ParquetFile, column: str) -> pd.Series:
    """How many of the rejected with no plan have each value, the commonest first."""
    if column not in file.schema_arrow.names:
        return pd.Series()
    counts = (
        rows[column][~rows["status"].isin(["approved", *WITH_PLAN])].value_counts()
        for rows in _batches(file, ["status", column])
    )
    return pd.concat(counts).groupby(level=0).sum().sort_values(ascending=False)


def _batches(file: pq.ParquetFile, columns: list[str]) -> Iterator[pd.DataFrame]:
    """A few rows at a time, indexed by their position in the file."""
    start, size = 0, min(50_000, CELLS_AT_ONCE // len(columns))
    for batch in file.iter_batches(size, columns=columns, use_threads=False):
        rows = batch.replace_schema_metadata().to_pandas()
        yield rows.set_axis(pd.RangeIndex(start, start := start + len(rows)))
    if not start:
        yield file.schema_arrow.empty_table().select(columns).to_pandas(ignore_metadata=True)


def _examples(file: pq.ParquetFile, plans: pd.DataFrame) -> pd.DataFrame:
    """From cheap to dear, and among the people whom L1 would advise otherwise if there are any."""
    among = plans[plans["differs"]] if plans["differs"].any() else plans
    by_cost = among["cost"].sort_values(kind="stable").index
    places = ((np.arange(EXAMPLES) + 0.5) / EXAMPLES * len(by_cost)).astype(int)
    chosen = by_cost[np.unique(places)[: len(by_cost)]]
    found = [rows[rows.index.isin(chosen)] for rows in _batches(file, _EXAMPLE_COLUMNS)]
    table_rows = file.read(["cost"], use_pandas_metadata=True).to_pandas().index
    return pd.concat(found).loc[chosen].set_axis(table_rows[chosen])


def _asked(file: pq.ParquetFile) -> pd.Series:
    columns = [name for name in file.schema_arrow.names if name.startswith(("from.", "to."))]
    names = [name.removeprefix("from.") for name in columns if name.startswith("from.")]
    counts = dict.fromkeys(names, 0)
    for rows in _batches(file, ["status", *columns]):
        rows = rows[rows["status"].isin(WITH_PLAN)]
        for name in names:
            before, after = (rows[f"{end}.{name}"].to_numpy() for end in ("from", "to"))
            counts[name] += int(((before != after) & pd.notna(after)).sum())
    return pd.Series(counts)


_READERS: dict[str, tuple[str, Callable[[Artifact], Any]]] = {
    "features": ("raw_dataset", _features),
    "table": ("raw_dataset", _facts),
    "classifier": ("classifier", _facts),
    "recourses": ("synthetic_recourses", _facts),
    "graph": ("comparison_graph", _facts),
    "labels": ("labelled_pairs", _facts),
    "learning": ("cost_models", result_of),
    "audit": ("metric_table", result_of),
    "plans": ("recourse_plans", _plans),
    "allocation": ("fairness_allocation", result_of),
    "history": ("history", result_of),
}
