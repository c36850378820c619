"""One column that the classifier sees, and what a plan may do with it."""

from typing import Literal, Self

from pydantic import PositiveFloat, model_validator

from recourse_assets.datasets.config.base import Section

Kind = Literal["integer", "real", "binary", "category", "ordinal"]


class Feature(Section):
    """A feature as declared. In a loaded dataset `levels` and `range` are filled from the table."""

    kind: Kind
    description: str = ""
    levels: tuple[str, ...] = ()
    protected: bool = False
    synthetic: Literal["any", "up", "down"] = "any"

    action: Literal["any", "up", "down", "fixed"] = "any"
    range: tuple[float, float] | None = None
    max_step: PositiveFloat | None = None
    step: PositiveFloat | None = None
    moves: dict[str, tuple[str, ...]] | None = None

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "real")

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "ordinal")

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        if self.kind == "ordinal" and len(self.levels) < 2:
            raise ValueError("an ordinal needs levels = [...], lowest first")
        if self.levels and not self.has_levels:
            raise ValueError(f"levels are for a category or an ordinal, not for {self.kind}")
        return self
