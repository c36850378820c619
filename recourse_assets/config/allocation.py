"""How a budget is shared out."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from recourse_assets.config.base import Section

ONE_GAP_METHODS = ("masage", "avatar")


class AllocationSettings(Section):
    """`[datasets.NAME.allocation]`"""

    budget: NonNegativeFloat | None = None
    lam: NonNegativeFloat | None = None
    max_gap: float | None = Field(default=None, ge=0, le=1)
    method: Literal["aviator", "masage", "avatar", "cheapest"] = "aviator"
    cost_column: str | None = None
    price: str | None = None
    """A stated labeller, whose prices fund the plans whichever cost chose them."""
    solver: Literal["exact", "gurobi"] = "exact"
    sweep_steps: int = Field(default=20, ge=1, le=1000)

    @model_validator(mode="after")
    def _one_goal(self) -> Self:
        if self.lam is not None and self.max_gap is not None:
            raise ValueError("lam and max_gap both say how much the gap matters; keep only one")
        if self.cost_column and self.price:
            raise ValueError("cost_column and price both say what help costs; keep only one")
        return self
