"""One column that the classifier sees, and what a plan may do with it."""

import math
from typing import Literal, Self

from pydantic import PositiveFloat, model_validator

from recourse_assets.config.base import Section

Kind = Literal["integer", "real", "binary", "category", "ordinal"]
Action = Literal["any", "up", "down", "fixed"]


class Feature(Section):
    """A feature as declared. In a loaded dataset `levels` and `range` are filled from the table."""

    kind: Kind
    description: str = ""
    reason: str = ""
    """How to word this feature as a principal reason for a rejection."""
    levels: tuple[str, ...] = ()
    protected: bool = False
    synthetic: Literal["any", "up", "down"] = "any"

    action: Action = "any"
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

    @property
    def unknown_moves(self) -> list[str]:
        """The names in `moves` that are not levels."""
        named = {level for start, ends in (self.moves or {}).items() for level in (start, *ends)}
        return sorted(named - set(self.levels))

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        if self.kind == "ordinal" and len(self.levels) < 2:
            raise ValueError("an ordinal needs levels = [...], lowest first")
        if len(set(self.levels)) < len(self.levels):
            raise ValueError("levels names a level twice; remove the repeat")
        if not self.has_levels and (self.levels or self.moves is not None):
            key = "levels" if self.levels else "moves"
            raise ValueError(f"{key} are for a category or an ordinal, not for {self.kind}")
        if self.has_levels and self.range:
            raise ValueError("range is for numbers; limit levels with moves = { from = [...] }")
        if self.step and not self.is_number:
            raise ValueError(f"step is for an integer or a real, not for {self.kind}; remove it")
        if self.kind == "integer" and self.step and not self.step.is_integer():
            raise ValueError(f"an integer can't move in steps of {self.step}; use a whole step")
        if self.kind == "category" and (self.action in ("up", "down") or self.max_step):
            raise ValueError(
                "a category has no order, so it can't take up, down or max_step; "
                'use moves = { from = [...] }, or kind = "ordinal"'
            )
        return self

    @model_validator(mode="after")
    def _numbers_can_move(self) -> Self:
        least_step = self.step or (0 if self.kind == "real" else 1)
        if self.max_step and self.max_step < least_step:
            raise ValueError(
                f"max_step {self.max_step:g} is less than one step of {least_step:g}; "
                'raise it, or use action = "fixed"'
            )
        if self.range:
            low, high = self.range
            if low > high:
                raise ValueError(f"range [{low:g}, {high:g}] is empty; put the lower end first")
            if self.step and math.ceil(low / self.step - 1e-9) > high / self.step + 1e-9:
                raise ValueError(
                    f"range [{low:g}, {high:g}] holds no multiple of step {self.step:g}; "
                    "widen the range or shorten the step"
                )
        return self

    @model_validator(mode="after")
    def _moves_agree(self) -> Self:
        if not (self.moves and self.levels):
            return self
        if self.unknown_moves:
            raise ValueError(f"moves names {self.unknown_moves[0]!r}, which is not one of levels")
        for start, ends in self.moves.items():
            for end in ends:
                rise = self.levels.index(end) - self.levels.index(start)
                if (self.action == "up" and rise < 0) or (self.action == "down" and rise > 0):
                    raise ValueError(
                        f"moves allows {start!r} to {end!r}, but action is {self.action!r}; "
                        "remove one of them"
                    )
        return self
