"""Finding out that a run would do nothing, by its own steps on a store that builds nothing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from recourse_assets.pipeline.graph import STEPS, assets_per
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.project import Project
from recourse_assets.pipeline.recipes import materialise
from recourse_assets.storage.artifacts import Artifact, ArtifactStore, Contents, Key, required
from recourse_assets.storage.fingerprints import fingerprint


def stored_state(partition: Partition, assets: Sequence[str]) -> str:
    """Changes whenever one of these, or an asset of the partition's dataset, is written."""
    found = map(partition.find, dict.fromkeys([*assets, *assets_per("dataset")]))
    return fingerprint([artifact and artifact.manifest for artifact in found])


def unchanged(partition: Partition, assets: Sequence[str]) -> dict[str, Artifact] | None:
    """The assets, if a run would reuse every one and succeed."""
    project = partition.project
    trial = replace(partition, project=_Trial(project.config, project.locations))
    with suppress(Exception):  # The run will meet the same fault, and report it.
        if all(_is_cheap_to_try(partition, asset) for asset in assets):
            found = {asset: materialise(trial, asset, buy=False) for asset in assets}
            return found if all(map(is_sound, found.values())) else None
    return None


def _is_cheap_to_try(partition: Partition, asset: str) -> bool:
    """Rows that have changed would be fetched twice: once here, and once by the run."""
    if asset != "raw_dataset":
        return True
    sources = [partition.settings.table_source, partition.settings.applicants_source]
    return all(isinstance(source, Path) and source.is_file() for source in sources if source)


def is_sound(artifact: Artifact) -> bool:
    """Whether Dagster would go on to what follows it."""
    blocking = {check.name for check in STEPS[artifact.key[0]].checks if check.blocking}
    failed = {name for name, verdict in artifact.checks.items() if not verdict.passed}
    return not (blocking & failed or artifact.store.failure(artifact.key))


class _BuildingNothing(ArtifactStore):
    def refresh(self, key: Key, inputs: str, build: Callable[[], Contents]) -> Artifact:
        return required(self.fresh(key, inputs), key)


class _Trial(Project):
    @cached_property
    def artifacts(self) -> ArtifactStore:
        return _BuildingNothing(self.locations.artifacts)
