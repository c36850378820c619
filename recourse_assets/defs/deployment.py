"""What one set of definitions is made for, and how it names things."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import dagster as dg

from recourse_assets.defs.partitions import Partitions, partitions_of
from recourse_assets.defs.resources import nobody_watching
from recourse_assets.pipeline.partition import Watcher
from recourse_assets.pipeline.project import Project


@dataclass(frozen=True)
class Deployment:
    project: Project
    watcher: Callable[[dg.OpExecutionContext], Watcher] = lambda context: nobody_watching
    caveat: str = ""
    """What every step warns of."""
    prefix: tuple[str, ...] = ()
    tables: Mapping[str, dg.AssetKey] = field(default_factory=dict)
    """By dataset, the host's asset that holds its rows."""
    applicants: Mapping[str, dg.AssetKey] = field(default_factory=dict)

    @cached_property
    def partitions(self) -> Partitions:
        return partitions_of(self.project.config)

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, asset])

    def name(self, name: str) -> str:
        """Of a job, an op, a sensor, a resource or a pool."""
        return "_".join([*self.prefix, name])
