"""From the rows that a table has for one feature to its points. No value may be in two bins."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import floor

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.points.card import Characteristic
from recourse_assets.config.features import Feature
from recourse_assets.errors import RecourseError

Span = tuple[float, float]
"""The numbers above the first, up to and including the second."""


@dataclass
class Bin:
    """One row of the table, and all that it covers."""

    source: str
    """The file."""
    place: str
    """Such as "line 7 ('[10, 20)')"."""
    points: float
    spans: list[Span] = field(default_factory=list)
    codes: list[float] = field(default_factory=list)
    """Special codes, which go before any span that holds them."""
    levels: list[int] = field(default_factory=list)
    strangers: list[str] = field(default_factory=list)
    """Levels that the dataset doesn't have."""
    blank: bool = False
    other_levels: bool = False

    def fault(self, problem: str) -> RecourseError:
        return RecourseError(f"{self.source}, {self.place} {problem}")


def characteristic(name: str, feature: Feature, bins: Sequence[Bin]) -> Characteristic:
    blank = _points_of("a blank", name, [each for each in bins if each.blank])
    if feature.is_number:
        edges, points = _of_numbers(name, feature, bins)
        return Characteristic(name, points, blank, edges)
    points = _of_levels(name, feature.levels or ("no", "yes"), bins)
    return Characteristic(name, points, blank, np.array([0.5]), feature.levels)


def _points_of(value: str, name: str, holders: Sequence[Bin]) -> float:
    if len(holders) > 1:
        raise holders[1].fault(
            f"gives points for {value} in {name!r}, as {holders[0].place} does. Keep it in one bin."
        )
    return holders[0].points if holders else np.nan


def _of_levels(name: str, levels: Sequence[str], bins: Sequence[Bin]) -> Floats:
    points = np.array(
        [
            _points_of(repr(level), name, [each for each in bins if position in each.levels])
            for position, level in enumerate(levels)
        ]
    )
    unnamed = np.isnan(points)
    others = _points_of("all other levels", name, [each for each in bins if each.other_levels])
    # A level that only the table has is harmless, unless it may be a misspelling of one left out.
    strange = next((each for each in bins if each.strangers), None)
    if strange and unnamed.any():
        raise strange.fault(
            f"names {strange.strangers[0]!r}, which is no level of {name!r}, and no bin names its "
            f"level {levels[int(unnamed.argmax())]!r}. Correct the spelling, or add the level to "
            "the feature's `levels`."
        )
    return np.where(unnamed, others, points)


def _of_numbers(name: str, feature: Feature, bins: Sequence[Bin]) -> tuple[Floats, Floats]:
    spans = sorted(((span, each) for each in bins for span in each.spans), key=lambda pair: pair[0])
    for ((first, end), lower), ((start, stop), upper) in pairwise(spans):
        if (value := _value_in((start, min(end, stop)), feature)) is not None:
            raise upper.fault(
                f"overlaps {lower.place}: both hold {name!r} = {value:.12g}. Say which bin has "
                "each edge, as in [10, 20) and [20, 30), or by a column `closed` with left or "
                "right. List any special code in the feature's `special`."
            )
        is_menu = (first, end) == only(end) and (start, stop) == only(stop)  # such as 36 or 60
        if not is_menu and (value := _value_in((end, start), feature)) is not None:
            raise upper.fault(
                f"leaves a gap after {lower.place}: no bin holds {name!r} = {value:.12g}. Make the "
                "bins meet, as in [10, 20) and [20, 30). List any special code in the feature's "
                "`special`."
            )
    covered = [(span, each.points) for span, each in spans]
    for code in {code for each in bins for code in each.codes}:
        holders = [each for each in bins if code in each.codes]
        covered.append((only(code), _points_of(f"the code {code:g}", name, holders)))
    tops = np.unique([np.inf, *(end for span, _ in covered for end in span if end > -np.inf)])
    points = np.full(len(tops), np.nan)
    for (start, stop), own in covered:
        points[(start < tops) & (tops <= stop)] = own
    return tops[:-1], points


def only(value: float) -> Span:
    return float(np.nextafter(value, -np.inf)), value


def _value_in(span: Span, feature: Feature) -> float | None:
    """One that the feature can take, special codes aside."""
    start, stop = np.clip(span, -1e15, 1e15).tolist()
    candidates = [(start + stop) / 2, stop]
    if feature.kind == "integer":
        candidates = [floor(stop) - below for below in range(len(feature.special) + 1)]
    inside = (value for value in candidates if start < value <= stop)
    return next((value + 0 for value in inside if value not in feature.special), None)
