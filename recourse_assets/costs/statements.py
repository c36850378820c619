"""Experts' statements as claims about standard changes, which can be tested or enforced."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.config.costs import Dependency, Trend
from recourse_assets.costs.probes import (
    Probe,
    change_given,
    directions,
    encoded_value,
    standard_change,
    trend_starts,
)
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError

VERBS = {"up": "Raising", "down": "Lowering", "any": "Changing"}
TREND_SIGNS = {"rises": 1, "flat": 0, "falls": -1}


@dataclass(frozen=True, eq=False)
class Claim:
    """That the mean costs of `probes` rise (sign 1), fall (-1) or stay level (0), in order."""

    kind: Literal["ranking", "trend", "dependency"]
    text: str
    constraint: bool
    probes: list[Probe]
    sign: int = 1
    feature: str = ""
    direction: str = ""
    strong: bool = True


def claims(data: Dataset, people: Floats) -> list[Claim]:
    """The dataset's statements, about these encoded people. A ranking gives one for each step."""
    experts = data.config.experts
    try:
        experts.check(data.features)
    except RecourseError as error:
        raise RecourseError(f"datasets.{data.name}.{error}") from error
    found = [
        Claim(
            "ranking",
            f"{harder} is harder to change than {easier}",
            experts.constrains(ranking),
            [every_direction(data, people, name) for name in (easier, harder)],
        )
        for ranking in filter(None, [experts.ranking])
        for harder, easier in pairwise(ranking.hardest_first)
    ]
    found += [_trend(data, people, trend) for trend in experts.trends]
    return found + [_dependency(data, people, each) for each in experts.dependencies]


def every_direction(data: Dataset, people: Floats, name: str) -> Probe:
    """A feature's standard changes in all its directions, whose mean cost ranks it."""
    probes = [
        standard_change(data, people, name, direction) for direction in directions(data, name)
    ]
    return joined(probes)


def along_trend(data: Dataset, people: Floats, name: str, direction: str) -> list[Probe]:
    starts = trend_starts(data.reference.columns[name], direction)
    return [change_given(data, people, name, direction, name, start) for start in starts]


def joined(probes: list[Probe]) -> Probe:
    return Probe(*map(np.vstack, zip(*probes, strict=True)))


def _trend(data: Dataset, people: Floats, trend: Trend) -> Claim:
    effect = {"rises": "more", "flat": "the same", "falls": "less"}[trend.cost]
    return Claim(
        "trend",
        f"{VERBS[trend.direction]} {trend.feature} costs {effect} from a higher start",
        data.config.experts.constrains(trend),
        along_trend(data, people, trend.feature, trend.direction),
        TREND_SIGNS[trend.cost],
        trend.feature,
        trend.direction,
    )


def _dependency(data: Dataset, people: Floats, dependency: Dependency) -> Claim:
    name, given = dependency.feature, dependency.given
    direction = "any" if data.features[name].kind == "category" else dependency.direction
    harder, easier = (f"{v:g}" if isinstance(v, float) else v for v in dependency.contrast)
    values = [encoded_value(data.reference.columns[given], v) for v in dependency.contrast[::-1]]
    return Claim(
        "dependency",
        f"{VERBS[direction]} {name} is harder when {given} is {harder} than when it is {easier}",
        data.config.experts.constrains(dependency),
        [change_given(data, people, name, direction, given, value) for value in values],
        strong=dependency.strong,
    )
