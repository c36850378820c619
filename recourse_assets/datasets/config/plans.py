"""Settings of the plan search that concern more than one feature."""

from pydantic import PositiveInt

from recourse_assets.datasets.config.base import Section


class PlanSettings(Section):
    """`[datasets.NAME.plans]`"""

    max_changes: PositiveInt | None = None
    alternatives: PositiveInt = 1
