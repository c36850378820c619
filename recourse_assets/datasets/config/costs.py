"""Which cost models are trained, and what experts expect of them."""

from typing import Literal

from recourse_assets.datasets.config.base import ConfigPath, Section


class CostSettings(Section):
    """`[datasets.NAME.cost]`"""

    models: tuple[Literal["effort", "mlp", "tree"], ...] = ("effort", "mlp")
    pinned: dict[str, ConfigPath] = {}  # noqa: RUF012


class ExpertStatements(Section):
    """`[datasets.NAME.experts]`"""
