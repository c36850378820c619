"""Marking what is out of date.

Dagster's own marks know one version for all of an asset's partitions and nothing of our files, and
its lineage shows none for a partitioned asset. So this is a check, which a sensor keeps true.
"""

import json
import time
from uuid import uuid4

import dagster as dg

from recourse_assets.defs.dagster_internals import as_target, record_checks
from recourse_assets.defs.deployment import Deployment
from recourse_assets.defs.jobs import staleness_marked
from recourse_assets.defs.partitions import partition_key
from recourse_assets.pipeline.graph import STEPS
from recourse_assets.pipeline.staleness import outside_changes, stale_artifacts
from recourse_assets.pipeline.step import Check
from recourse_assets.storage.artifacts import Verdict
from recourse_assets.storage.fingerprints import fingerprint

UP_TO_DATE = Check("up_to_date", "Nothing that it depends on has changed since it was built.")
CURRENT = Verdict(True, "It was built from today's settings and inputs.")
SECONDS_OF_CALM = 15
"""A run in progress is about to renew what follows its last step."""


def staleness_sensor(deployment: Deployment) -> dg.SensorDefinition:
    project, loading = deployment.project, uuid4()

    @dg.sensor(
        name=deployment.name("staleness"),
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def staleness(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Make the check `up_to_date` warn wherever a setting, a file or an input has changed."""
        instance, before = context.instance, json.loads(context.cursor or '{"marks": {}}')
        keys = list(map(deployment.key, STEPS))
        built = instance.get_latest_materialization_events(keys).values()
        last_built = max((event.timestamp for event in built if event), default=0)
        if time.time() - last_built < SECONDS_OF_CALM:
            return dg.SensorResult(skip_reason="Assets are being materialised.")
        seen = fingerprint(loading, last_built, outside_changes(project))
        if seen == before.get("seen"):
            return dg.SensorResult(skip_reason="Nothing has changed.")
        stale = {"/".join(key): reason for key, reason in stale_artifacts(project).items()}
        marks, events = {}, []
        for place in stale.keys() | before["marks"].keys():
            asset, *names = place.split("/")
            key, partition = deployment.key(asset), partition_key(*names) if names else None
            if not (built_by := _latest(instance, key, partition)):
                continue
            if reason := stale.get(place):
                marks[place] = [built_by.storage_id, reason]
            if marks.get(place) != before["marks"].get(place):
                events.append(_evaluation(key, partition, built_by, reason))
        if events:
            record_checks(instance, staleness_marked, events)
        cursor = json.dumps({"seen": seen, "marks": marks})
        return dg.SensorResult(skip_reason=f"{len(marks)} out of date.", cursor=cursor)

    return staleness


def _latest(
    instance: dg.DagsterInstance, asset: dg.AssetKey, partition: str | None
) -> dg.EventLogRecord | None:
    where = dg.AssetRecordsFilter(asset, asset_partitions=[partition] if partition else None)
    return next(iter(instance.fetch_materializations(where, limit=1).records), None)


def _evaluation(
    asset: dg.AssetKey, partition: str | None, built_by: dg.EventLogRecord, reason: str | None
) -> dg.AssetCheckEvaluation:
    return dg.AssetCheckEvaluation(
        asset_key=asset,
        check_name=UP_TO_DATE.name,
        passed=not reason,
        severity=dg.AssetCheckSeverity.WARN,
        description=f"Stale. {reason} Materialise it again." if reason else CURRENT.message,
        partition=partition and str(partition),
        target_materialization_data=as_target(built_by),
    )
