"""Figures, features and costs in a reader's words."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from recourse_assets.config.features import Feature
from recourse_assets.costs.statements import VERBS

BLANK = "–"
LONGEST_NAME = 120
COSTS = {
    "effort": ("Learned cost", "learned from the comparisons"),
    "pinned": ("Pinned cost", "a saved model that the config names"),
    "stated": ("Stated cost", "the prices that the config states"),
    "mlp": ("Neural network", "another learner, for comparison"),
    "tree": ("Decision trees", "another learner, for comparison"),
    "l0": ("L0 distance", "the number of things changed"),
    "l1": ("L1 distance", "the sum of the changes, each as a share of its range"),
    "l2": ("L2 distance", "like L1, but the largest change counts most"),
    "mad": ("MAD distance", "the sum of the changes, each against its usual spread"),
    "combo": ("Combined distance", "a mean of four distances"),
    "cdf": ("Percentile distance", "the largest move through the population"),
}
LEARNED = ("effort", "pinned")
INFORMED = (*LEARNED, "stated")
"""Costs that say how hard a change is, and not only how large."""
_INFORMED_PRICES = {
    "effort": "how hard each change is, as learned from this labeller’s comparisons",
    "pinned": "how hard each change is, by the saved model that the config pins",
    "stated": "what each change takes, as the config states it",
}


def cost_name(cost: str) -> str:
    return COSTS[cost][0]


def priced_by(cost: str) -> str:
    return _INFORMED_PRICES.get(cost) or (
        f"the {cost_name(cost)}, which knows how large a change is, but not how hard"
    )


def cost_unit(facts: Mapping[str, Any]) -> str:
    return str(facts.get("unit") or "cost units")


def count(value: float | None) -> str:
    return BLANK if pd.isna(value) else f"{value:,.0f}"


def counted(value: int, one: str = "person", many: str = "people") -> str:
    return f"{value:,} {one if value == 1 else many}"


def amount(value: float | None) -> str:
    """Three digits or so: a cost is never known better."""
    if value is None or pd.isna(value):
        return BLANK
    if 0 < abs(value) < 0.1:
        return f"{value:.2g}"
    return f"{value:,.{0 if abs(value) >= 100 or not value else 1 if abs(value) >= 10 else 2}f}"


def decimal(value: float | None) -> str:
    return BLANK if pd.isna(value) else f"{value:z.2f}".replace("-", "−")


def score_text(score: float) -> str:
    return f"{score:,.2f}".removesuffix(".00" if abs(score) > 1 else "")


def cutoff_text(cutoff: float | str) -> str:
    """A number, or the text of a formula."""
    if isinstance(cutoff, str):
        return f"their own cutoff ({clip(' '.join(cutoff.split()), 300)})"
    return f"{cutoff:,.10g}"


def share(value: float | None) -> str:
    """Never rounded to none or to all."""
    if value is None or pd.isna(value):
        return BLANK
    if 0 < value < 0.0005:
        return "under 0.1%"
    return "over 99.9%" if 0.9995 <= value < 1 else f"{value:.{0 if value in (0, 1) else 1}%}"


def points(gap: float | None) -> str:
    return BLANK if gap is None or pd.isna(gap) else f"{100 * gap:z.1f}".replace("-", "−")


def limit_points(limit: float) -> str:
    """A limit on a gap, with every digit that it was given."""
    return f"{round(100 * limit, 8)}"


def clip(text: object, most: int = LONGEST_NAME) -> str:
    words = str(text)
    return words if len(words) <= most else words[: most - 1].rstrip() + "…"


def quoted(text: object) -> str:
    return f"“{clip(text)}”"


@dataclass(frozen=True, eq=False)
class Glossary:
    """Column names as their descriptions."""

    features: Mapping[str, Feature]

    def name(self, column: str) -> str:
        return self._names.get(column) or clip(column)

    def move(self, column: str, direction: str) -> str:
        if self._is_binary(column):
            return f"Changing {quoted(self.name(column))} to {'yes' if direction == 'up' else 'no'}"
        return f"{VERBS[direction]} {quoted(self.name(column))}"

    def allows(self, column: str, direction: str) -> bool:
        """Whether a plan may ask for this move."""
        return column in self.features and self.features[column].action in ("any", direction)

    def sentence(self, text: str) -> str:
        """A belief, an expert's statement or a check's message, which name raw columns."""
        return self._mentions.sub(self._reworded, text)

    def is_fixed(self, column: str) -> bool:
        return column in self.features and self.features[column].action == "fixed"

    @cached_property
    def _names(self) -> dict[str, str]:
        """Columns that would read alike are told apart by their own names."""
        names = {column: clip(each.description or column) for column, each in self.features.items()}
        repeats = Counter(names.values())
        return {
            column: name if repeats[name] == 1 else f"{name} ({column[-LONGEST_NAME:]})"
            for column, name in names.items()
        }

    def _is_binary(self, column: str) -> bool:
        return column in self.features and self.features[column].kind == "binary"

    @cached_property
    def _mentions(self) -> re.Pattern[str]:
        # Only where those sentences put a column, as one may be called "is" or "costs".
        names = "|".join(map(re.escape, sorted(self.features, key=len, reverse=True)))
        return re.compile(
            rf"\b(?P<verb>Raising|Lowering|[Cc]hanging) (?P<moved>{names})"
            r"(?: \((?P<way>up|down|any)\))?(?= (?:by|to|costs|is harder) )"
            rf"|(?:^(?=.* is harder to change than )|(?<=when )|(?<=where )|(?<=depending on ))"
            rf"(?P<given>{names})(?= is | alone)"
            r"(?: is (?P<end>high|low|1|0) than when it is (?:high|low|1|0)$)?"
            rf"|(?<=to change than )(?P<easier>{names})$"
        )

    def _reworded(self, found: re.Match[str]) -> str:
        if moved := found["moved"]:
            way = found["way"] or {"Raising": "up", "Lowering": "down"}.get(found["verb"])
            words = self.move(moved, way) if way else f"Changing {quoted(self.name(moved))}"
            return words[0].lower() + words[1:] if found["verb"].islower() else words
        column = found["given"] or found["easier"]
        rest = found[0].removeprefix(column)
        if found["end"] and self._is_binary(column):
            rest = " is yes" if found["end"] in ("high", "1") else " is no"
        return quoted(self.name(column)) + rest
