"""One applicant at the desk, as its form holds them.

The form carries every value, so the server remembers nothing between requests, and a page that
was left open can never come to mean someone else.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import FieldError
from recourse_assets.web.applicants import Applicant


@dataclass(frozen=True)
class Case:
    """For a feature F the form has `person.F`, and may have `fixed.F`, `most.F` and `try.F`."""

    form: Mapping[str, str]
    data: Dataset

    @classmethod
    def of(cls, applicant: Applicant, data: Dataset) -> Self:
        form = {f"person.{name}": _as_typed(value) for name, value in applicant.person.items()}
        return cls(form | {"row": str(applicant.row)}, data)

    @property
    def identity(self) -> dict[str, str]:
        """The fields that say who this is."""
        return {key: text for key, text in self.form.items() if key.startswith(("person.", "row"))}

    @cached_property
    def person(self) -> dict[str, Any]:
        key = self.data.config.id
        return ({key: None} if key else {}) | {
            name: text or None for name, text in self._part("person").items()
        }

    @property
    def title(self) -> str:
        if name := self.person.get(self.data.config.id or ""):
            return f"Applicant {name}"
        return f"Applicant in row {row}" if (row := self.form.get("row")) else "New applicant"

    @property
    def trial(self) -> dict[str, Any] | None:
        """The person with the values that were tried by hand, if any were."""
        tried = {name: text for name, text in self._part("try").items() if text}
        return self.person | tried if tried else None

    @property
    def only_loan(self) -> bool:
        return "only_loan" in self.form

    @property
    def movable(self) -> dict[str, Feature]:
        return {name: each for name, each in self.data.features.items() if each.action != "fixed"}

    @property
    def overrides(self) -> dict[str, Any]:
        """They only ever narrow the dataset's rules."""
        rules: dict[str, Any] = {}
        for name, feature in self.movable.items():
            if f"fixed.{name}" in self.form:
                rules[f"action.{name}"] = "fixed"
            elif text := self.form.get(f"most.{name}"):
                rules[f"max_step.{name}"] = min(_amount(text, name), feature.max_step or math.inf)
        return rules

    def _part(self, prefix: str) -> dict[str, str]:
        start = f"{prefix}."
        return {key[len(start) :]: text for key, text in self.form.items() if key.startswith(start)}


def _amount(text: str, name: str) -> float:
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise FieldError(f"The limit on {name!r} must be a number, 0 or more.", name)
    return amount


def _as_typed(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else repr(float(value)).removesuffix(".0")
