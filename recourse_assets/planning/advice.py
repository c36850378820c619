"""What one applicant is told: the decision, its reasons, and the ways to change it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python


@dataclass(frozen=True)
class Reason:
    text: str
    code: str | None
    name: str | None
    """The feature or derived value; None for a policy rule."""
    value: str | None = None
    """The person's own amount in its unit, as "47.2%"."""
    points: float | None = None
    """How far it is below the maximum or the mean, where reasons are ranked by one of those."""


@dataclass(frozen=True)
class Change:
    name: str
    before: Any
    after: Any
    text: str


@dataclass(frozen=True)
class Plan:
    status: str
    cost: float
    score: float
    text: str
    changes: tuple[Change, ...]
    """What the person does."""
    by_then: tuple[Change, ...]
    """What waiting brings."""
    results: tuple[Change, ...]
    """What else follows."""
    values: Mapping[str, Any]
    """The features, actions and derived values at its end."""


@dataclass(frozen=True)
class Advice:
    status: str
    """As in the table of plans. Where no plan was sought, `declined` stands for all but one."""
    score: float | None
    cutoff: float | None
    reasons: tuple[Reason, ...]
    values: Mapping[str, Any]
    versions: Mapping[str, str]
    """Of the model, the rules and the cost."""
    cost_unit: str
    unreviewed: bool
    plans: tuple[Plan, ...] = ()
    tier: str | None = None
    tier_plan: Plan | None = None
    note: str | None = None
    blocked_by: str | None = None
    time: datetime = field(default_factory=partial(datetime.now, UTC))

    def to_dict(self) -> dict[str, Any]:
        """Only what JSON can hold."""
        plain: dict[str, Any] = to_jsonable_python(self)
        return plain
