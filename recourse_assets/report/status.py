"""What is stored for one partition, and what is failed, damaged, missing or out of date."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.labellers import Labeller
from recourse_assets.config.project import Config
from recourse_assets.report.records import Notice
from recourse_assets.report.wording import INFORMED
from recourse_assets.storage.artifacts import MANIFEST, Artifact, ArtifactStore, Key

RESULTS = ("metric_table", "recourse_plans", "fairness_allocation", "history")
"""The assets whose figures the page shows."""
REBUILD = "`recourse run` builds it again."

Inspected = dict[Key, Artifact | Notice | None]
"""Shared by a dataset's partitions, so that its files are checked once."""


@dataclass(frozen=True)
class Asset:
    key: Key
    words: str
    sources: Sequence[str]
    is_stale: Callable[[], bool]
    """Whether what is stored was built from other inputs than today's."""


@dataclass(frozen=True, eq=False)
class Subject:
    """One dataset under one labeller, with its assets by name, each after its sources."""

    config: Config
    dataset: str
    labeller: str
    assets: Mapping[str, Asset]
    applies: bool = True
    """False where the labeller's file or prices are for other datasets."""

    @property
    def is_configured(self) -> bool:
        return self.dataset in self.config.datasets and self.labeller in self.config.labellers

    @property
    def settings(self) -> DatasetConfig:
        return self.config.dataset(self.dataset)

    @property
    def labeller_settings(self) -> Labeller:
        return self.config.labeller(self.labeller)

    def listed(self, names: Sequence[str]) -> str:
        *first, last = (self.assets[name].words for name in names)
        return f"{', '.join(first)} and {last}" if first else last


@dataclass(frozen=True, eq=False)
class Status:
    subject: Subject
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
    def has_informed_cost(self) -> bool:
        priced = self.usable("recourse_plans") or self.usable("metric_table")
        return priced is not None and priced.facts.get("cost") in INFORMED


def status_of(subject: Subject, store: ArtifactStore, inspected: Inspected) -> Status:
    stored, notices = {}, []
    unsound: set[str] = set()
    for name, asset in subject.assets.items():
        if asset.key not in inspected:
            inspected[asset.key] = _inspect(asset, store)
        if isinstance(found := inspected[asset.key], Artifact):
            stored[name] = found
        elif found:
            notices.append(found)
        if failure := store.failure(asset.key):
            notices.append(Notice("failed", f"Building {asset.words} failed: {failure}"))
        if failure or unsound.intersection(asset.sources) or (name in stored and asset.is_stale()):
            unsound.add(name)
    outdated = [name for name in stored if name in unsound and not stored[name].skipped]
    notices += _gaps(subject, stored, outdated, explained=bool(notices))
    return Status(subject, stored, tuple(notices), frozenset(outdated))


def _inspect(asset: Asset, store: ArtifactStore) -> Artifact | Notice | None:
    try:
        artifact = store.find(asset.key)
        if artifact and artifact.is_intact():
            return artifact
        if not store.files.exists(store.path(*asset.key, MANIFEST)):
            return None
    except Exception as error:
        return Notice("damaged", f"The stored copy of {asset.words} can't be read: {error}")
    return Notice("damaged", f"The stored copy of {asset.words} is damaged. {REBUILD}")


def _gaps(
    subject: Subject, stored: dict[str, Artifact], outdated: list[str], explained: bool
) -> Iterator[Notice]:
    """`explained` says that a failure or damage already accounts for what is missing."""
    if shown := [asset for asset in outdated if asset in RESULTS]:
        yield Notice(
            "outdated",
            f"Shown as last built: {subject.listed(shown)}. Since then a step has failed, or "
            "the data, the settings or the software have changed. `recourse run` renews them.",
        )
    reasons = [stored[a].skipped for a in ("labelled_pairs", *RESULTS) if a in stored]
    missing = [asset for asset in RESULTS if asset not in stored]
    if reason := next(filter(None, reasons), None):
        yield Notice("skipped", reason)
    elif missing and not explained:
        what = "No results are stored" if len(missing) == len(RESULTS) else None
        what = what or f"Still to come: {subject.listed(missing)}"
        yield Notice("missing", f"{what}. `recourse run` builds them.")
