"""The standard changes by which a cost is examined, as the cost paper's §2 describes them.

The audit measures a cost on them, and expert constraints bind training on the same ones.
"""

from typing import NamedTuple

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.config.costs import OPPOSITE
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.reference import Column

TREND_POINTS = 10
OTHER_LEVELS = 4  # contrasted for a category; for a protected one, all are
TAIL = 0.1  # "low" and "high" are the 10th and 90th percentiles


class Probe(NamedTuple):
    """One change for each of some people, encoded."""

    starts: Floats
    ends: Floats


def directions(data: Dataset, name: str) -> tuple[str, ...]:
    """The ways in which synthetic recourses move a feature; a category's one way is "any"."""
    if data.features[name].kind == "category":
        return ("any",)
    allowed = data.features[name].synthetic
    return ("up", "down") if allowed == "any" else (allowed,)


def varies(column: Column) -> bool:
    return column.high > column.low


def starts_vary(column: Column) -> bool:
    """Whether people differ in it, as a trend or a dependency needs. All start an action at 0."""
    return varies(column) and not column.is_action


def standard_step(column: Column) -> float:
    """One standard deviation, in whole units unless the feature is real."""
    return column.sd or 1.0 if column.kind == "real" else float(max(1, round(column.sd)))


def standard_change(data: Dataset, people: Floats, name: str, direction: str) -> Probe:
    """Everyone takes one standard step, from the nearest start that keeps it within the range.

    A category moves from a level drawn by its frequency to a random other one. The draws are
    the same for any people, so that two groups can be compared.
    """
    column, position = data.reference.columns[name], _position(data, name)
    if column.kind == "category":
        frequency, other = np.random.default_rng(position).random((len(people), 2)).T
        start, count = _quantile(column, frequency), len(column.levels)
        end = (start + 1 + np.floor(other * (count - 1))) % count
    else:
        own = np.nan_to_num(people[:, position], nan=float(_quantile(column, 0.5)))
        start = own.clip(*_room(column, direction))
        end = start + standard_step(column) * (1 if direction == "up" else -1)
    return Probe(with_value(data, people, name, start), with_value(data, people, name, end))


def change_given(
    data: Dataset, people: Floats, name: str, direction: str, given: str, value: float
) -> Probe:
    """The standard change, with the feature `given` set to one value for everyone."""
    return standard_change(data, with_value(data, people, given, value), name, direction)


def trend_starts(column: Column, direction: str) -> Floats:
    """Evenly spaced values from which a standard step stays within the range."""
    starts = np.linspace(*_room(column, direction), TREND_POINTS)
    return np.unique(starts if column.kind == "real" else starts.round())


def encoded_value(column: Column, value: float | str) -> float:
    """A number, a level, "high" or "low" as its code; NaN for a level the reference lacks."""
    if not isinstance(value, str):
        return value
    if value in column.levels:
        return float(column.levels.index(value))
    if value not in OPPOSITE:
        return np.nan
    low, high = _quantile(column, np.array([TAIL, 1 - TAIL]))
    if low == high:
        low, high = column.low, column.high
    return float(high if value == "high" else low)


def contrast(column: Column, feature: Feature) -> list[tuple[float, float]]:
    """The pairs of values between which a feature's effect on other costs is measured.

    High against low; for a category, its commonest levels against the commonest of all.
    """
    if column.kind != "category":
        return [(encoded_value(column, "high"), encoded_value(column, "low"))]
    counts = np.bincount(np.array(column.quantiles, dtype=int), minlength=len(column.levels))
    usual, *others = np.argsort(-counts, kind="stable").astype(float)
    return [(other, usual) for other in others[: None if feature.protected else OTHER_LEVELS]]


def with_value(data: Dataset, people: Floats, name: str, value: float | Floats) -> Floats:
    changed = people.copy()
    changed[:, _position(data, name)] = value
    return changed


def _room(column: Column, direction: str) -> tuple[float, float]:
    room = max(0.0, column.high - column.low - standard_step(column))
    if direction == "up":
        return column.low, column.low + room
    return column.high - room, column.high


def _quantile(column: Column, shares: float | Floats) -> Floats:
    places = np.round(np.multiply(shares, len(column.quantiles) - 1)).astype(int)
    return np.array([column.quantiles[place] for place in places.flat]).reshape(places.shape)


def _position(data: Dataset, name: str) -> int:
    return list(data.reference.columns).index(name)
