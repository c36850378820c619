"""How synthetic recourses are drawn and paired."""

import math
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from recourse_assets.config.base import Section

MAX_RECOURSES = 1_000_000
MAX_EDGES = 5_000_000
PAPER_CONNECTIVITY = 0.105
_FOCUSED_TWINS = {"start_twins": 0.04, "context_twins": 0.06}
"""Few answers are better spent on how moves compare than on how conditions matter."""

Tree = Literal["kruskal", "prim", "boruvka", "random"]


class ComparisonSettings(Section):
    """`[datasets.NAME.comparisons]`"""

    focus: Literal["all", "plans"] = "all"
    """Any change to anyone, as in the cost paper, or what plans ask of the declined."""
    recourses: int = Field(default=1332, ge=2, le=MAX_RECOURSES)
    tree: Tree = "kruskal"
    connectivity: float | None = Field(default=None, ge=0, le=1)
    min_degree: PositiveInt | None = None
    start_twins: float = Field(default=0.18, ge=0)
    context_twins: float = Field(default=0.32, ge=0)

    def pairs_among(self, recourses: int) -> int:
        """The fewest pairs that a graph on so many recourses has."""
        possible = math.comb(recourses, 2)
        share = self.connectivity
        if share is None:
            share = 0 if self.min_degree else PAPER_CONNECTIVITY
        for_degree = math.ceil(recourses * (self.min_degree or 0) / 2)
        return min(possible, max(recourses - 1, round(share * possible), for_degree))

    @model_validator(mode="before")
    @classmethod
    def _defaults_follow_the_focus(cls, given: Any) -> Any:
        is_focused = isinstance(given, dict) and given.get("focus") == "plans"
        return _FOCUSED_TWINS | given if is_focused else given

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.start_twins + self.context_twins >= 1:
            raise ValueError("start_twins + context_twins must stay below 1")
        if (pairs := self.pairs_among(self.recourses)) > MAX_EDGES:
            raise ValueError(
                f"this graph would have {pairs:,} pairs, and the limit is {MAX_EDGES:,}; "
                "lower recourses, or set a small min_degree in place of connectivity"
            )
        return self
