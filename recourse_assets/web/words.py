"""Scores, values and faults as the desk shows them."""

from dataclasses import dataclass
from typing import Any

from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.wording import value_for_applicant
from recourse_assets.errors import RecourseError

_MOST_DECIMALS = 8


@dataclass(frozen=True)
class Words:
    data: Dataset

    def name(self, name: str) -> str:
        return self.data.with_derived.features[name].description

    def value(self, name: str, value: Any) -> str:
        digits = _digits(value) if name in self.data.derived and value is not None else None
        return value_for_applicant(value, self.data.with_derived.features[name], digits)

    def fault(self, error: RecourseError) -> str:
        """With the feature called what the page calls it."""
        name = getattr(error, "field", "")
        known = name in self.data.features
        return str(error).replace(repr(name), f"“{self.name(name)}”") if known else str(error)

    def cost(self, cost: float, unit: str) -> str:
        return value_for_applicant(cost, Feature(kind="real", unit=unit), digits=3)

    def score(self, score: float, cutoff: float) -> str:
        """With enough decimals that a score near the cutoff doesn't read as the cutoff."""
        scale, unit = (100, "%") if self._is_chance else (1, "")
        score, cutoff = scale * score, scale * cutoff
        if score == cutoff:
            return f"{score:,.10g}{unit}"
        telling = (
            decimals
            for decimals in range(1 if unit or abs(score) >= 10 else 3, _MOST_DECIMALS)
            if (round(score, decimals) - round(cutoff, _MOST_DECIMALS)) * (score - cutoff) > 0
        )
        return f"{score:,.{next(telling, _MOST_DECIMALS)}f}{unit}"

    def places(self, score: float, cutoff: float) -> list[float]:
        """Of the two on a line, as percentages. Only chances have ends; else the cutoff is mid."""
        if self._is_chance:
            return [round(100 * min(max(each, 0), 1), 1) for each in (score, cutoff)]
        reach = max(abs(cutoff) / 10, 1.5 * abs(score - cutoff)) or 1
        return [round(50 + 50 * (score - cutoff) / reach, 1), 50]

    @property
    def _is_chance(self) -> bool:
        return self.data.config.score == "probability"


def _digits(computed: float) -> int:
    """Four, unless that would make it a round number: 43.004 is over a limit of 43."""
    roundest = float(f"{computed:.2g}")
    return next((n for n in range(4, 9) if float(f"{computed:.{n}g}") != roundest), 4)
