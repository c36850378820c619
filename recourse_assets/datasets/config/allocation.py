"""How a budget is shared out."""

from typing import Literal

from pydantic import NonNegativeFloat

from recourse_assets.datasets.config.base import Section


class AllocationSettings(Section):
    """`[datasets.NAME.allocation]`"""

    budget: NonNegativeFloat | None = None
    lam: NonNegativeFloat | None = None
    cost_column: str | None = None
    solver: Literal["exact", "gurobi"] = "exact"
