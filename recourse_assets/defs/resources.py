"""What the assets are given: the project, and somewhere to tell of their progress."""

import json
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import dagster as dg

from recourse_assets.pipeline.partition import Progress, unwatched
from recourse_assets.storage.artifacts import ArtifactStore
from recourse_assets.storage.atomic import write_atomically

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
