"""What a decision holds besides features: derived values, actions and policy rules."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, PositiveFloat, model_validator

from recourse_assets.config.base import Section
from recourse_assets.config.features import Feature, Template
from recourse_assets.config.size_limits import MAX_STEPS_OF_AN_ACTION
from recourse_assets.formulas.parsing import Formula, parse


def _parsed(text: Any) -> Formula:
    if isinstance(text, Formula):
        return text
    if not isinstance(text, str | int | float):
        raise ValueError('should be a formula in quotes, such as "debt / income"')
    return parse(str(text))


def _number_or_formula(given: Any) -> float | Formula:
    try:
        number = float(given)
    except (TypeError, ValueError, OverflowError):
        return _parsed(given)
    if not math.isfinite(number):
        raise ValueError(f"should be a finite number; found {given!r}")
    return number


def as_written(value: float | Formula) -> float | str:
    return value.text if isinstance(value, Formula) else value


FormulaText = Annotated[Formula, PlainValidator(_parsed), PlainSerializer(as_written)]
"""A formula that is read from its text, and written as it."""
Cutoff = Annotated[float | Formula, PlainValidator(_number_or_formula), PlainSerializer(as_written)]


class Derived(Section):
    """`[datasets.NAME.derived.VALUE]`"""

    formula: FormulaText
    description: str = ""
    unit: str = ""
    reason: str | dict[str, str] = ""
    code: str = ""
    protected: bool = False
    """One that reads a protected value is protected whatever this says."""

    def as_feature(self, name: str, earlier: Mapping[str, Feature]) -> Feature:
        sources = (earlier[read] for read in self.formula.names if read in earlier)
        return Feature(
            kind="binary" if self.formula.is_condition else "real",
            description=self.description or name,
            reason=self.reason,
            protected=self.protected or any(source.protected for source in sources),
            action="fixed",
            unit=self.unit,
            code=self.code,
        )


class ActionSpec(Section):
    """`[datasets.NAME.actions.ACTION]`"""

    description: str = ""
    unit: str = ""
    max: PositiveFloat
    step: PositiveFloat = 1.0
    effects: dict[str, FormulaText] = Field(min_length=1)
    """The new value of each feature that the action moves."""
    wording: Template = ""

    def as_feature(self, name: str) -> Feature:
        return Feature(
            kind="integer" if self.step.is_integer() else "real",
            description=self.description or name,
            synthetic="up",
            action="up",
            range=(0, self.max),
            step=self.step,
            unit=self.unit,
            wording=self.wording,
            is_action=True,
        )

    @model_validator(mode="after")
    def _steps_reach_the_max(self) -> Self:
        steps = self.max / self.step
        if steps > MAX_STEPS_OF_AN_ACTION:
            raise ValueError(
                f"max is {steps:,.0f} steps away, and the limit is {MAX_STEPS_OF_AN_ACTION:,}; "
                "lengthen the step"
            )
        if not math.isclose(steps, round(steps)):
            raise ValueError(f"max {self.max:g} is no multiple of step {self.step:g}; change one")
        return self


class PolicyRule(Section):
    """`[[datasets.NAME.policy]]`: a condition that approval needs, whatever the score."""

    require: FormulaText
    reason: str = ""
    code: str = ""
    blank: Literal["fail", "pass"] = "fail"

    @property
    def wording(self) -> str:
        return self.reason.rstrip(".") or f"The policy requires {self.require.text}"

    @property
    def coded_wording(self) -> str:
        return self.wording + f" ({self.code})" * bool(self.code)
