"""Dagster in this process, with a few lines in place of its daemon."""

import os
import time
from unittest import mock

import dagster as dg
import pytest
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill

from recourse_assets.defs.build import assemble
from recourse_assets.defs.connections import reusing_connections
from recourse_assets.defs.instance import open_instance
from recourse_assets.defs.launching import QUIET
from recourse_assets.defs.partitions import names_in, partition_key
from recourse_assets.pipeline.project import Project


class Dagster:
    def __init__(self, instance):
        self.instance, self._cursors, self._run_keys = instance, {}, set()
        self.reload()

    def reload(self):
        self.definitions = assemble(Project.open())

    def run(self, job, partition=None, *assets, tags=None, config=None):
        return self.definitions.resolve_job_def(job).execute_in_process(
            QUIET | (config or {}),
            self.instance,
            partition_key=partition and partition_key(*names_in(partition)),
            asset_selection=list(map(dg.AssetKey, assets)) or None,
            tags=tags,
            raise_on_error=False,
        )

    def tick(self, name):
        """The sensor's new requests."""
        context = dg.build_sensor_context(
            self.instance, self._cursors.get(name), definitions=self.definitions
        )
        result = self.definitions.resolve_sensor_def(name).evaluate_tick(context)
        self._cursors[name] = result.cursor
        new = [each for each in result.run_requests or () if each.run_key not in self._run_keys]
        self._run_keys |= {each.run_key for each in new}
        return new

    def backfill(self, asset, partitions):
        """The tags of its runs."""
        name = f"backfill{len(self.instance.get_backfills())}"
        self.instance.add_backfill(
            PartitionBackfill.from_asset_partitions(
                name,
                self.definitions.resolve_asset_graph(),
                partitions,
                [dg.AssetKey(asset)],
                time.time(),
                {},
                self.instance,
                all_partitions=partitions is None,
                title=None,
                description=None,
                run_config=None,
            )
        )
        return {"dagster/backfill": name}

    def end_backfill(self, tags):
        backfill = self.instance.get_backfill(tags["dagster/backfill"])
        ended = backfill.with_status(BulkActionStatus.COMPLETED_FAILED)
        self.instance.update_backfill(ended.with_end_timestamp(time.time()))

    def warnings(self, check):
        """By asset and partition, what the check's latest result says, if it didn't pass."""
        latest = {}
        for key in self.definitions.resolve_asset_graph().asset_check_keys:
            if key.name == check:
                history = self.instance.event_log_storage.get_asset_check_execution_history(key, 99)
                for record in reversed(history):
                    if isinstance(result := record.evaluation, dg.AssetCheckEvaluation):
                        latest[key.asset_key.path[-1], result.partition] = result
        return {place: each.description for place, each in latest.items() if not each.passed}

    def shown(self, asset):
        event = self.instance.get_latest_materialization_event(dg.AssetKey(asset))
        return event.asset_materialization.metadata


@pytest.fixture
def dagster(workspace):
    with (
        mock.patch.dict(os.environ),
        open_instance(Project.open().locations) as instance,
        reusing_connections(),
    ):
        yield Dagster(instance)
