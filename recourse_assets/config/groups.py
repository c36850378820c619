"""Whose outcomes are compared: `group`, and `[[datasets.NAME.groups]]`."""

from typing import Self

from pydantic import Field, model_validator

from recourse_assets.config.base import Section
from recourse_assets.config.decision import FormulaText

Cell = bool | int | float | str

MAX_GROUPS = 50
MAX_ATTRIBUTES = 10
UNKNOWN = "unknown"
"""The group of those whose cell is blank."""
ROUNDED_CHANCE = 0.03
"""How far a person's chances may miss a sum of 1 through rounding alone."""


class GroupAttribute(Section):
    """One way to divide people, such as by sex."""

    name: str = Field(pattern=r"^[^=]+$")
    column: str | None = None
    formula: FormulaText | None = None
    probabilities: dict[str, str] = Field(default={}, max_length=MAX_GROUPS)
    """For each group, the column of people's chances of being in it."""
    reference: Cell | None = None
    others: str | None = None
    """One name for everyone outside the reference group, who then count as one group."""

    @property
    def reads(self) -> tuple[str, ...]:
        if self.formula:
            return self.formula.names
        return (self.column,) if self.column else tuple(self.probabilities.values())

    @property
    def stored_chances(self) -> dict[str, str]:
        """Each group by its column in a frame of groups, where labels go under `name` alone."""
        return {f"{self.name}={group}": group for group in self.probabilities}

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if sum(map(bool, (self.column, self.formula, self.probabilities))) != 1:
            raise ValueError("give exactly one of column, formula and probabilities")
        if self.formula and not self.formula.names:
            raise ValueError("formula reads no column")
        if self.formula and not (self.formula.is_condition or self.formula.root.may_be_text):
            raise ValueError(
                "formula must give a condition, as age >= 62 does, or a name, as "
                "'older' if age >= 62 else 'younger' does"
            )
        if self.others is not None and (
            self.probabilities or self.reference in (None, self.others)
        ):
            raise ValueError("others needs a column or formula, and a reference of another name")
        if len(set(self.probabilities.values())) < len(self.probabilities):
            raise ValueError("probabilities gives two groups the same column")
        named = self.reference is None or str(self.reference) in self.probabilities
        if self.probabilities and not named:
            raise ValueError(f"reference must be one of {', '.join(self.probabilities)}")
        return self


class Group(Section):
    """One attribute, in short."""

    column: str
    advantaged: Cell | None = None
    others: str | None = None

    def as_attribute(self) -> GroupAttribute:
        return GroupAttribute.model_construct(
            name=self.column, column=self.column, reference=self.advantaged, others=self.others
        )

    @model_validator(mode="after")
    def _others_have_a_counterpart(self) -> Self:
        if self.others is not None and self.advantaged in (None, self.others):
            raise ValueError("others needs an advantaged group with another name")
        return self
