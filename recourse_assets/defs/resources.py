"""What the assets are given: somewhere to tell of their progress, and to pass values on."""

import json
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import dagster as dg
import pandas as pd

from recourse_assets.defs.partitions import names_in
from recourse_assets.pipeline.frames import frame_of
from recourse_assets.pipeline.partition import Partition, Progress, unwatched
from recourse_assets.pipeline.project import Project
from recourse_assets.storage.artifacts import ArtifactStore
from recourse_assets.storage.atomic import write_atomically

HANDOVER, ARTIFACTS = "handover", "artifacts"
"""The keys of the two I/O managers."""
SECONDS_BETWEEN_LOG_LINES = 5


def nobody_watching(work: str) -> Progress:
    return unwatched


def logged(progress: Progress, log: Callable[[str], None]) -> Progress:
    """`progress`, which also logs the rate and the time left now and then."""
    started = last_logged = time.monotonic()
    done_at_start: int | None = None

    def report(done: int, total: int) -> None:
        nonlocal started, last_logged, done_at_start
        progress(done, total)
        now = time.monotonic()
        if done_at_start is None:
            # What was stored already arrives at once, and would inflate the rate.
            started, done_at_start = now, done
        elif done > done_at_start and now - last_logged >= SECONDS_BETWEEN_LOG_LINES:
            last_logged, rate = now, (done - done_at_start) / (now - started)
            left = timedelta(seconds=round((total - done) / rate))
            log(f"{done:,} of {total:,} done, {rate:,.1f} a second, {left} left")

    return report


class JsonIOManager(dg.IOManager):
    """Passes chunks' rows and receipts between steps, where every worker can read them."""

    def __init__(self, store: ArtifactStore) -> None:
        self._store = store

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        write_atomically(self._path(context), json.dumps(obj).encode(), self._store.files)

    def load_input(self, context: dg.InputContext) -> Any:
        return json.loads(self._store.files.cat_file(self._path(context)))

    def _path(self, context: dg.InputContext | dg.OutputContext) -> str:
        return self._store.path("handovers", *context.get_identifier()) + ".json"


class FrameIOManager(dg.IOManager):
    """Gives our assets to others' as frames. Each step has stored its own artifact."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def handle_output(self, context: dg.OutputContext, obj: None) -> None:
        pass

    def load_input(self, context: dg.InputContext) -> pd.DataFrame:
        """Of several partitions, those that are stored, with columns that say which is which."""
        asset = context.asset_key.path[-1]
        keys = context.asset_partition_keys if context.has_asset_partitions else [""]
        partitions = [Partition(self._project, *names_in(key)) for key in keys]  # type: ignore[arg-type]
        if len(partitions) == 1:
            return frame_of(partitions[0], asset)
        frames = [
            frame_of(each, asset).assign(dataset=each.dataset, labeller=each.labeller)
            for each in partitions
            if (stored := each.find(asset)) and not stored.skipped
        ]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
