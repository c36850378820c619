"""What a run would build again, found without building, buying or fetching anything."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from recourse_assets.config.labellers import FileLabeller
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.labellers import label_file
from recourse_assets.pipeline import graph
from recourse_assets.pipeline.graph import STEPS, assets_per
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.project import Project
from recourse_assets.pipeline.recipes import fingerprint_of, recipe_of
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import READ_FROM, read_from
from recourse_assets.storage.artifacts import Artifact, Key

_PEOPLE = {graph.PEOPLE, graph.PEOPLE_DETAILS}


@dataclass(frozen=True)
class _Change:
    reason: str
    files: frozenset[str]
    """Those of the artifact that may come out differently."""


def stale_artifacts(project: Project) -> dict[Key, str]:
    """Each that is stored and out of date, with the reason."""
    stale: dict[Key, _Change] = {}
    shown: list[Artifact] = []
    for partition, asset in _places(project):
        if artifact := partition.find(asset):
            scope = Scope.of(partition, asset)
            if change := _own_change(scope, artifact) or _inherited(partition, artifact, stale):
                kept = _stays_as_drawn(scope, artifact)
                stale[artifact.key] = replace(change, files=frozenset()) if kept else change
            if not STEPS[asset].on_request:
                shown.append(artifact)
    reasons = {key: change.reason for key, change in stale.items()}
    for report in filter(None, map(Partition(project).find, assets_per("project"))):
        if any(each.key in stale for each in shown):
            reasons[report.key] = "Some of what it shows is out of date."
        elif any(each.manifest.created > report.manifest.created for each in shown):
            reasons[report.key] = "There are newer results."
    return reasons


def outside_changes(project: Project) -> list[Any]:
    """Differs once a file is saved or a rater answers, and is far cheaper than finding out more."""
    return [_file_stamps(project), _ratings(project)]


def _ratings(project: Project) -> list[Any]:
    config = project.config
    if not (names := [name for name, each in config.labellers.items() if each.kind == "raters"]):
        return []
    with project.label_store() as store:
        return [store.ratings(data, name).standing() for data in config.datasets for name in names]


def _file_stamps(project: Project) -> list[tuple[int, int]]:
    config = project.config
    paths = [*_paths(dict(config.datasets))] + [
        label_file(labeller, dataset)
        for labeller in config.labellers.values()
        if isinstance(labeller, FileLabeller)
        for dataset in config.datasets
    ]
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return [(stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, files)]


def _paths(settings: Any) -> Iterator[Path]:
    if isinstance(settings, Path):
        yield settings
    elif isinstance(settings, BaseModel | dict):
        for value in dict(settings).values():
            yield from _paths(value)


def _places(project: Project) -> Iterator[tuple[Partition, str]]:
    """Each after its inputs."""
    for dataset in project.config.datasets:
        yield from ((Partition(project, dataset), asset) for asset in assets_per("dataset"))
        for asset in (name for name, step in STEPS.items() if step.per == "labeller"):
            for labeller in project.artifacts.children((asset, dataset)):
                if labeller in project.config.labellers:
                    yield Partition(project, dataset, labeller), asset


def _own_change(scope: Scope, artifact: Artifact) -> _Change | None:
    everything, stored = frozenset(artifact.manifest.digests), artifact.manifest.fingerprint
    try:
        if scope.step.name == "raw_dataset":
            return _change_of_sources(scope, artifact)
        day = [artifact.manifest.created.date()] if scope.step.volatile else []
        # One without a fingerprint is incomplete, which its own checks say.
        if stored in (None, fingerprint_of(scope, *day)):
            return None
    except RecourseError as error:
        return _Change(str(error), everything)
    return _Change("Its settings, its inputs or its code have changed.", everything)


def _stays_as_drawn(scope: Scope, artifact: Artifact) -> bool:
    """Recourses that follow the plans are frozen: a new table or model changes only their note."""
    if scope.step.name == "synthetic_recourses" and graph.focuses_on_plans(scope):
        with suppress(RecourseError):
            return bool(artifact.facts.get("series") == recipe_of(scope.step).also(scope))
    return False


def _change_of_sources(scope: Scope, artifact: Artifact) -> _Change | None:
    then, now = artifact.facts.get(READ_FROM, {}), read_from(scope)
    unfrozen = frozenset(artifact.manifest.digests) - {graph.REFERENCE}
    if then.get("settings") != now["settings"]:
        return _Change("Its settings or its code have changed.", unfrozen)
    if then["table"] != now["table"]:
        return _Change("The table has changed.", unfrozen)
    if then["applicants"] != now["applicants"]:
        scores = {graph.RECORDED_SCORES} if scope.settings.recorded_score else set()
        return _Change("The applicants have changed.", frozenset(_PEOPLE | scores))
    return None


def _inherited(
    partition: Partition, artifact: Artifact, stale: dict[Key, _Change]
) -> _Change | None:
    if artifact.skipped:
        return None
    for each in STEPS[artifact.key[0]].inputs_for(partition):
        change = stale.get(partition.key(each.asset))
        if change and change.files.intersection(each.files or change.files):
            reason = f"It follows {each.asset}, which is out of date."
            return _Change(reason, frozenset(artifact.manifest.digests))
    return None
