"""What is stored for one partition, and what is failed, damaged, missing or out of date."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from recourse_assets.pipeline import allocations, classifiers, cost_models, metrics, recourse_plans
from recourse_assets.pipeline.partition import Partition
from recourse_assets.report.records import Notice
from recourse_assets.report.wording import LEARNED
from recourse_assets.storage.artifacts import MANIFEST, Artifact, Contents, Key
from recourse_assets.storage.fingerprints import fingerprint

# Each asset in a reader's words, and what it is built from.
ASSETS: dict[str, tuple[str, tuple[str, ...]]] = {
    "raw_dataset": ("the table", ()),
    "classifier": ("the classifier", ("raw_dataset",)),
    "synthetic_recourses": ("the changes to compare", ("raw_dataset",)),
    "comparison_graph": ("the pairs to compare", ("synthetic_recourses",)),
    "labelled_pairs": ("the labels", ("comparison_graph",)),
    "cost_models": ("the cost models", ("labelled_pairs",)),
    "metric_table": ("the audit of the costs", ("cost_models",)),
    "recourse_plans": ("the plans", ("cost_models", "classifier")),
    "fairness_allocation": ("the allocation", ("recourse_plans",)),
    "history": ("the history", ("fairness_allocation",)),
}
RESULTS = ("metric_table", "recourse_plans", "fairness_allocation", "history")
REBUILD = "`recourse run` builds it again."
_DRY_RUNS: dict[str, Callable[[Partition], object]] = {
    "classifier": classifiers.classifier,
    "cost_models": cost_models.cost_models,
    "metric_table": metrics.metric_table,
    "recourse_plans": lambda at: recourse_plans.recourse_plans.finish(at, []),
    "fairness_allocation": allocations.fairness_allocation,
}

Inspected = dict[Key, Artifact | Notice | None]
"""Shared by a dataset's partitions, so that its files are checked once."""


@dataclass(frozen=True, eq=False)
class Status:
    at: Partition
    stored: dict[str, Artifact]
    """The assets that are whole, skipped ones included."""
    notices: tuple[Notice, ...]
    outdated: frozenset[str]

    def usable(self, asset: str) -> Artifact | None:
        artifact = self.stored.get(asset)
        return None if artifact is None or artifact.skipped else artifact

    @property
    def has_results(self) -> bool:
        return any(map(self.usable, RESULTS))

    @property
    def has_learned_cost(self) -> bool:
        audit = self.usable("metric_table")
        return audit is not None and audit.facts.get("cost") in LEARNED


def status_of(at: Partition, inspected: Inspected) -> Status:
    stored, notices, unsound = {}, [], set()
    for asset, (words, _) in ASSETS.items():
        key = at.key(asset)
        if key not in inspected:
            inspected[key] = _inspect(at, asset)
        if isinstance(found := inspected[key], Artifact):
            stored[asset] = found
        elif found:
            notices.append(found)
        if message := at.project.artifacts.failure(key):
            notices.append(Notice("failed", f"Building {words} failed: {message}"))
            unsound.add(asset)
    unsound |= {asset for asset in _DRY_RUNS.keys() & stored.keys() if _has_new_inputs(at, asset)}
    for asset, (_, sources) in ASSETS.items():
        if unsound.intersection(sources):
            unsound.add(asset)
    outdated = [name for name in stored if name in unsound and not stored[name].skipped]
    notices += _gaps(stored, outdated, explained=bool(notices))
    return Status(at, stored, tuple(notices), frozenset(outdated))


def _inspect(at: Partition, asset: str) -> Artifact | Notice | None:
    store, words = at.project.artifacts, ASSETS[asset][0]
    try:
        artifact = at.find(asset)
        if artifact and artifact.is_intact():
            return artifact
        if not store.files.exists(store.path(*at.key(asset), MANIFEST)):
            return None
    except Exception as error:
        return Notice("damaged", f"The stored copy of {words} can't be read: {error}")
    return Notice("damaged", f"The stored copy of {words} is damaged. {REBUILD}")


def _gaps(stored: dict[str, Artifact], outdated: list[str], explained: bool) -> Iterator[Notice]:
    """`explained` says that a failure or damage already accounts for what is missing."""
    if shown := [asset for asset in outdated if asset in RESULTS]:
        yield Notice(
            "outdated",
            f"Shown as last built: {_listed(shown)}. Since then a step has failed, or the data, "
            "the settings or the software have changed. `recourse run` renews them.",
        )
    reasons = [stored[a].skipped for a in ("labelled_pairs", *RESULTS) if a in stored]
    missing = [asset for asset in RESULTS if asset not in stored]
    if reason := next(filter(None, reasons), None):
        yield Notice("skipped", reason)
    elif missing and not explained:
        what = "No results are stored" if len(missing) == len(RESULTS) else None
        what = what or f"Still to come: {_listed(missing)}"
        yield Notice("missing", f"{what}. `recourse run` builds them.")


def _listed(assets: list[str]) -> str:
    *first, last = (ASSETS[asset][0] for asset in assets)
    return f"{', '.join(first)} and {last}" if first else last


class _InputsSeen(Exception):
    """Carries a step's fingerprint out of it, before it builds anything."""


class _DryRun(Partition):
    def refresh(self, asset: str, inputs: Any, build: Callable[[], Contents]) -> Artifact:
        raise _InputsSeen(fingerprint(inputs))


def _has_new_inputs(at: Partition, asset: str) -> bool:
    """Asks the step itself, so that the report and a run can never disagree."""
    with suppress(Exception):  # What keeps a step from naming its inputs would stop a run too.
        try:
            _DRY_RUNS[asset](_DryRun(at.project, at.dataset, at.labeller))
        except _InputsSeen as seen:
            return bool(seen.args[0] != at.get(asset).manifest.fingerprint)
    return True
