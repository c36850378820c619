"""The assets for Dagster: `build_definitions` for your own deployment, `defs` for ours."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import dagster as dg

from recourse_assets.defs.build import assemble, assemble_as_guest
from recourse_assets.defs.last_good import config_in_use
from recourse_assets.pipeline.project import Project
from recourse_assets.storage.locations import Locations

defs: dg.Definitions
"""What workspace.yaml loads. The config is read when this is first asked for."""

_Key = dg.AssetKey | str | Sequence[str]


def build_definitions(
    config: str | Path | None = None,
    *,
    key_prefix: str | Sequence[str] = "recourse",
    tables: Mapping[str, _Key] | None = None,
    applicants: Mapping[str, _Key] | None = None,
) -> dg.Definitions:
    """The pipeline for the config's datasets, ready for `dg.Definitions.merge`.

    Every asset, job, sensor and resource is named after `key_prefix`. `tables` and `applicants`
    name, by dataset, your assets whose frames take the place of the config's sources.
    """

    def keys(given: Mapping[str, _Key] | None) -> dict[str, dg.AssetKey]:
        return {name: dg.AssetKey.from_coercible(key) for name, key in (given or {}).items()}

    prefix = (key_prefix,) if isinstance(key_prefix, str) else tuple(key_prefix)
    project = Project.open(Path(config) if config else None)
    return assemble_as_guest(project, prefix, keys(tables), keys(applicants))


def __getattr__(name: str) -> dg.Definitions:
    if name != "defs":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    config, caveat = config_in_use()
    project = Project(config, Locations.from_environment()) if caveat else Project.open()
    built = globals()[name] = assemble(project, caveat=caveat)
    return built


def __dir__() -> list[str]:
    """Dagster looks for the definitions among these."""
    return sorted({*globals(), "defs"})
