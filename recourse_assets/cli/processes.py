"""Whether `recourse run` shares its datasets out among processes."""

import os
from collections.abc import Mapping, Sequence

from recourse_assets.pipeline.project import Project
from recourse_assets.pipeline.side_by_side import start_importing

MOST_PROCESSES = 4
SLOW_TO_IMPORT = (
    "recourse_assets.defs.launching", "recourse_assets.defs.build",
    "recourse_assets.classifiers.trainers", "recourse_assets.search.exact.searcher",
    "matplotlib.figure", "skops.io", "torch", "xgboost",
)  # fmt: skip


def get_processes_ready(
    project: Project, selection: Mapping[str, Sequence[str]], wanted: int | None
) -> int:
    """How many to use. Their imports start now, beside this process's own."""
    cores = os.cpu_count() or 1
    # One more than the cores, so that the last dataset doesn't run alone.
    count = wanted or (1 if cores == 1 else min(cores + 1, MOST_PROCESSES))
    if count == 1 or not _is_worth_sharing(project, selection):
        return 1
    start_importing(SLOW_TO_IMPORT)
    return count


def _is_worth_sharing(project: Project, selection: Mapping[str, Sequence[str]]) -> bool:
    """Only new datasets repay starting processes. Purchases stay in order, under one cap."""
    spends = any(name in project.paid_labellers for each in selection.values() for name in each)
    if spends or project.locations.broker or project.locations.artifacts.startswith("memory:"):
        return False
    return len(selection.keys() - project.artifacts.children(("raw_dataset",))) > 1
