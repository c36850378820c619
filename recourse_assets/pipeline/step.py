"""What a step of the graph declares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.labellers import Labeller

Keys = tuple[str, ...]
"""Dotted keys of the config. One part may be `*` for every name, or `{labeller}`."""


class Configured(Protocol):
    """What the config says of a partition."""

    @property
    def labeller(self) -> str: ...
    @property
    def settings(self) -> DatasetConfig: ...
    @property
    def labeller_settings(self) -> Labeller: ...


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    blocking: bool = False


@dataclass(frozen=True)
class Upstream:
    asset: str
    files: tuple[str, ...] | None = None
    """By default all of them. Changes to the others leave the step alone."""
    when: Callable[[Configured], bool] = lambda partition: True


@dataclass(frozen=True)
class Further:
    """Settings that a step reads only in some partitions, where it reads every key of a feature."""

    settings: Keys
    when: Callable[[Configured], bool]


@dataclass(frozen=True, kw_only=True)
class Step:
    """Its fingerprint covers what it declares here, and it can read nothing else."""

    name: str
    words: str
    """How the report names it."""
    description: str
    group: str
    per: Literal["dataset", "labeller", "project"]
    """One artifact for each dataset, for each dataset under each labeller, or in all."""
    recipe: str
    """`module:name` of its `Recipe`. Its code is that module, with all that the module imports."""
    inputs: tuple[Upstream, ...] = ()
    settings: Keys = ()
    """Of `[datasets.NAME]`. A path stands for the contents of its file."""
    feature_keys: Keys = ()
    """Of each feature, as `raw_dataset` stored it."""
    labeller_keys: Keys = ()
    further: Further | None = None
    spends: bool = False
    """Whether it can spend money, under a labeller that can."""
    volatile: bool = False
    """It also depends on the clock or the label store, so only a run can tell if it is fresh."""
    on_request: bool = False
    """Runs, the nightly and the report leave it out: it is made only when it is chosen."""
    checks: tuple[Check, ...] = ()

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(each.asset for each in self.inputs))

    def inputs_for(self, partition: Configured) -> list[Upstream]:
        return [each for each in self.inputs if each.when(partition)]
