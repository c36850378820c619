"""All that we take from Dagster beyond its public interface, but for the cluster's needs.

Any release of theirs may change these names, so no other module may use them.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import dagster as dg
import sqlalchemy as sa
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)
from dagster._core.execution.backfill import BULK_ACTION_TERMINAL_STATUSES
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable
from dagster._core.storage.event_log.sqlite import sqlite_event_log
from dagster._core.storage.runs.sqlite import sqlite_run_storage

from recourse_assets.defs.pool import can_spend

BACKFILL_TAG = "dagster/backfill"
RECENT_BACKFILLS = 10


class Instance(dg.DagsterInstance):
    """What our dagster.yaml asks for, and so what each of Dagster's processes starts from."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        storage: Any = self.run_storage
        storage.add_run = partial(_add_run, storage.add_run)
        if "dagster_webserver.webserver" in sys.modules:
            _serve_the_report()

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def config_defaults(cls, folder: str) -> Any:
        return InstanceRef.config_defaults(folder)


def _add_run(add: Any, run: dg.DagsterRun) -> Any:
    """Dagster gives a run the pools of its ops, whichever partition it is for."""
    spared = run.run_op_concurrency and not can_spend(run)
    return add(run._replace(run_op_concurrency=None) if spared else run)


@cache
def _serve_the_report() -> None:
    """On the UI's own port, the only one that is sure to be forwarded."""
    from dagster_webserver.webserver import DagsterWebserver

    from recourse_assets.defs.report_page import ROUTES

    routes = DagsterWebserver.build_routes
    DagsterWebserver.build_routes = lambda self: [*ROUTES, *routes(self)]  # type: ignore[method-assign]


@contextmanager
def sqlite_engines_from(create: Callable[..., sa.Engine]) -> Iterator[None]:
    """For Dagster's runs and events, where they are kept in SQLite."""
    events, runs = vars(sqlite_event_log), vars(sqlite_run_storage)
    before = events["create_engine"], runs["create_engine"]
    events["create_engine"] = runs["create_engine"] = create
    try:
        yield
    finally:
        events["create_engine"], runs["create_engine"] = before


def backfilled_with(context: dg.OpExecutionContext, asset: dg.AssetKey) -> set[str]:
    """The asset's partitions in the run's backfill, or in the first one if that is a retry."""
    # A run that is executed again after its backfill has ended loses the backfill's tags.
    root = context.run.root_run_id
    tags = (context.instance.get_run_by_id(root) or context.run).tags if root else context.run.tags
    name = tags.get("dagster/root_backfill_id") or tags.get(BACKFILL_TAG)
    if not (backfill := name and context.instance.get_backfill(name)):
        return set()
    if not backfill.is_asset_backfill:
        return set(backfill.partition_names or ())
    graph = context.job_def.asset_layer.asset_graph
    targets = backfill.get_asset_backfill_data(graph).target_subset
    return set(targets.get_partitions_subset(asset).get_partition_keys())


def backfills_ended_since(instance: dg.DagsterInstance, moment: float) -> list[str]:
    return [
        backfill.backfill_id
        for backfill in instance.get_backfills(limit=RECENT_BACKFILLS)
        if backfill.status in BULK_ACTION_TERMINAL_STATUSES
        and (backfill.backfill_end_timestamp or 0) > moment
    ]


def as_target(record: dg.EventLogRecord) -> AssetCheckEvaluationTargetMaterializationData:
    """The materialisation, for a check that is evaluated outside a run."""
    return AssetCheckEvaluationTargetMaterializationData(
        storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
    )


def record_checks(
    instance: dg.DagsterInstance, job: dg.JobDefinition, results: Iterable[dg.AssetCheckEvaluation]
) -> None:
    """As a run of `job` that has ended: outside any run, a partition's check takes one result."""
    run = instance.create_run_for_job(job, status=dg.DagsterRunStatus.SUCCESS, tags=job.run_tags)
    kind = dg.DagsterEventType.ASSET_CHECK_EVALUATION.value
    for result in results:
        event = dg.DagsterEvent(kind, job.name, event_specific_data=result)
        instance.report_dagster_event(event, run.run_id)


def forget_checks(instance: dg.DagsterInstance, run_id: str) -> None:
    """Deleting a run leaves its checks' results. One that nothing has replaced still stays."""
    old, new = AssetCheckExecutionsTable, AssetCheckExecutionsTable.alias()
    replaced = sa.exists().where(
        new.c.id > old.c.id,
        new.c.asset_key == old.c.asset_key,
        new.c.check_name == old.c.check_name,
        new.c.partition.is_not_distinct_from(old.c.partition),
    )
    storage: Any = instance.event_log_storage
    with storage.index_connection() as connection:
        connection.execute(old.delete().where(old.c.run_id == run_id, replaced))
