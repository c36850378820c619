"""One column that the classifier sees, and what a plan may do with it."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, field_validator, model_validator

from recourse_assets.config.base import Section, omitted_if
from recourse_assets.config.size_limits import MAX_VALUES

Kind = Literal["integer", "real", "binary", "category", "ordinal"]
Action = Literal["any", "up", "down", "fixed"]


def _check_template(text: str) -> str:
    for slot in re.findall(r"\{[^{}]*\}", text):
        if slot not in ("{from}", "{to}", "{change}"):
            raise ValueError(f"{slot} can't be filled in; use {{from}}, {{to}} or {{change}}")
    return text


def _in_order(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if len(set(numbers)) < len(numbers):
        raise ValueError("a number is listed twice; remove the repeat")
    return tuple(sorted(numbers))


Template = Annotated[str, AfterValidator(_check_template)]
Numbers = Annotated[tuple[float, ...], Field(max_length=MAX_VALUES), AfterValidator(_in_order)]


class Feature(Section):
    """A feature as declared. In a loaded dataset `levels` and `range` are filled from the table."""

    kind: Kind
    description: str = ""
    reason: str | dict[str, str] = ""
    """Its wording as a reason for a rejection: one, or one for each level or for low and high."""
    levels: tuple[str, ...] = ()
    protected: bool = False
    synthetic: Literal["any", "up", "down"] = "any"

    action: Action = "any"
    range: tuple[float, float] | None = None
    max_step: PositiveFloat | None = None
    step: PositiveFloat | None = None
    moves: dict[str, tuple[str, ...]] | None = None
    values: Numbers = omitted_if(())
    """The only values that a plan may end on."""
    special: Numbers = omitted_if(())
    """Codes that the classifier sees as they are, and that no plan leaves or reaches."""
    columns: dict[str, str] = omitted_if({})
    """The dummy column of each level. One level may have none, and is then all zeros."""

    unit: str = omitted_if("")
    code: str = omitted_if("")
    """The lender's code for this feature as a reason."""
    labels: dict[str, str] = omitted_if({})
    """Names to show for values, in plans and reasons."""
    wording: Template = omitted_if("")
    """How a plan words a change, with {from}, {to} and {change} filled in."""

    is_action: bool = omitted_if(False)
    """Whether it was made from an action. A config can't set this."""

    @property
    def meaning(self) -> str:
        """What labellers are told. An action's description may say nothing without its unit."""
        return (
            f"{self.description} ({self.unit})"
            if self.is_action and self.unit
            else self.description
        )

    @property
    def dropped_level(self) -> str | None:
        """The level that dummy columns show by all being zero."""
        return next((level for level in self.levels if level not in self.columns), None)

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

    @model_validator(mode="before")
    @classmethod
    def _columns_name_the_levels(cls, keys: Any) -> Any:
        named = isinstance(keys, dict) and keys.get("kind") == "category" and keys.get("columns")
        return {"levels": list(named)} | keys if named and isinstance(named, dict) else keys

    @field_validator("labels", "reason", mode="before")
    @classmethod
    def _keys_are_text(cls, labels: Any) -> Any:
        """As TOML's always are, though Python's may be numbers."""
        is_table = isinstance(labels, dict)
        return {str(value): label for value, label in labels.items()} if is_table else labels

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

    @model_validator(mode="after")
    def _listed_numbers_agree(self) -> Self:
        for key, numbers in (("values", self.values), ("special", self.special)):
            if numbers and not self.is_number:
                raise ValueError(f"{key} is for an integer or a real, not for {self.kind}")
            if self.kind == "integer" and (odd := [number for number in numbers if number % 1]):
                raise ValueError(f'{key} holds {odd[0]:g}; remove it, or use kind = "real"')
        if self.values and self.step:
            raise ValueError("values already says where a plan may end; remove step")
        if both := set(self.values) & set(self.special):
            raise ValueError(f"{min(both):g} is in both values and special; keep it in one")
        low, high = self.range or (-math.inf, math.inf)
        if outside := [value for value in self.values if not low <= value <= high]:
            raise ValueError(f"values holds {outside[0]:g}, outside range; remove it or the range")
        return self

    @model_validator(mode="after")
    def _dummies_cover_the_levels(self) -> Self:
        if not self.columns:
            return self
        if not self.has_levels:
            raise ValueError(f"columns is for a category or an ordinal, not for {self.kind}")
        if unknown := set(self.columns) - set(self.levels):
            raise ValueError(f"columns names {min(unknown)!r}, which is not one of levels")
        if not all(self.columns.values()):
            raise ValueError("a level that has no column belongs in levels = [...], not in columns")
        if len(set(self.columns.values())) < len(self.columns):
            raise ValueError("columns gives two levels the same column; give each its own")
        bare = [level for level in self.levels if level not in self.columns]
        if len(bare) > 1:
            raise ValueError(
                f"columns lacks both {bare[0]!r} and {bare[1]!r}; only one level can be all zeros"
            )
        return self

    @model_validator(mode="after")
    def _labels_name_values(self) -> Self:
        for value in self.labels:
            if self.levels and value not in self.levels:
                raise ValueError(f"labels names {value!r}, which is not one of levels")
            if self.kind == "binary" and value not in ("0", "1"):
                raise ValueError(f"labels names {value!r}; a binary feature's values are 0 and 1")
            if self.is_number and not re.fullmatch(r"-?\d+(\.\d+)?", value):
                raise ValueError(f"labels names {value!r}, which is not a number")
        return self

    @model_validator(mode="after")
    def _reasons_name_cases(self) -> Self:
        cases = (
            self.levels if self.has_levels else ("low", "high") if self.is_number else ("0", "1")
        )
        named = self.reason if isinstance(self.reason, dict) else {}
        if cases and (unknown := [case for case in named if case not in cases]):
            raise ValueError(f"reason names {unknown[0]!r}; use {', '.join(map(repr, cases))}")
        return self
