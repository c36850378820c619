"""A partition as one step sees it: with only what the step declares."""

from dataclasses import dataclass, replace
from typing import Any, Self

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.config.labellers import Labeller
from recourse_assets.pipeline.graph import (
    FROZEN_WITH_THE_REFERENCE,
    NAMED_IN_MESSAGES,
    NO_BEARING_ON_ANSWERS,
    STEPS,
)
from recourse_assets.pipeline.narrowing import UndeclaredError, by_content, narrowed
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.step import Keys, Step, Upstream
from recourse_assets.storage.artifacts import Artifact


@dataclass(frozen=True, kw_only=True)
class Scope(Partition):
    step: Step

    @classmethod
    def of(cls, partition: Partition, asset: str) -> Self:
        return cls(**vars(partition), step=STEPS[asset])

    @property
    def settings(self) -> DatasetConfig:
        return narrowed(self._whole.settings, [*self._setting_keys, *NAMED_IN_MESSAGES])

    @property
    def labeller_settings(self) -> Labeller:
        keys = (*self.step.labeller_keys, *NO_BEARING_ON_ANSWERS)
        return narrowed(self._whole.labeller_settings, keys)

    def features(self) -> dict[str, Feature]:
        return self._features((*self._feature_keys, *FROZEN_WITH_THE_REFERENCE))

    def find(self, asset: str) -> Artifact | None:
        files = self._input(asset).files
        artifact = self._whole.find(asset)
        if artifact is None or files is None:
            return artifact
        digests = _DeclaredFiles(p for p in artifact.manifest.digests.items() if p[0] in files)
        return replace(artifact, manifest=artifact.manifest.model_copy(update={"digests": digests}))

    def declared(self) -> list[Any]:
        """The present state of all that the step declares, for its fingerprint."""
        step, whole = self.step, self._whole
        versions = [
            whole.get(each.asset).version_of(*each.files)
            if each.files
            else whole.get(each.asset).version
            for each in step.inputs_for(whole)
        ]
        settings = narrowed(whole.settings, self._setting_keys)
        features = self._features(self._feature_keys) if step.feature_keys else {}
        labeller = narrowed(whole.labeller_settings, step.labeller_keys) if self.labeller else ()
        asked = {key: value for key, value in labeller if key not in NO_BEARING_ON_ANSWERS}
        return [versions, *map(by_content, (settings, features, asked))]

    @property
    def _whole(self) -> Partition:
        return Partition(self.project, self.dataset, self.labeller)

    @property
    def _setting_keys(self) -> list[str]:
        keys = (*self.step.settings, *self._further)
        return [key.format(labeller=self.labeller) for key in keys]

    @property
    def _feature_keys(self) -> Keys:
        return ("*",) if self._further else self.step.feature_keys

    @property
    def _further(self) -> Keys:
        further = self.step.further
        return further.settings if further and further.when(self._whole) else ()

    def _features(self, keys: Keys) -> dict[str, Feature]:
        self._input("raw_dataset")
        return narrowed(self._whole.features(), [f"*.{key}" for key in keys])

    def _input(self, asset: str) -> Upstream:
        for each in self.step.inputs_for(self._whole):
            if each.asset == asset:
                return each
        raise UndeclaredError(f"the asset {asset!r}")


class _DeclaredFiles(dict[str, str]):
    def __missing__(self, name: str) -> str:
        raise UndeclaredError(f"the file {name!r}")
