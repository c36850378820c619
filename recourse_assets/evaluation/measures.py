"""What a cost does to standard changes. None of this needs experts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.costs.base import Cost
from recourse_assets.costs.probes import (
    Probe,
    change_given,
    contrast,
    directions,
    standard_change,
    starts_vary,
    trend_starts,
    varies,
)
from recourse_assets.costs.stated import StatedCost
from recourse_assets.costs.statements import along_trend, joined
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode_values, encode_amounts
from recourse_assets.datasets.wording import value_in_words
from recourse_assets.errors import RecourseError
from recourse_assets.evaluation.pricing import (
    NOISE,
    difference,
    price_probes,
    ranks,
    ratio,
    rising,
)

TREND_THRESHOLD = 0.3  # the cost paper's tau
SCAN_CELLS = 1_000_000  # values in the dependency scan; a wide table gets fewer people
SCANNED_FEATURES = 40
LEAST_GROUP = 10
PEOPLE_BY_WIDTH = 200_000  # over the square of the features, as each is changed in a whole row


def trend_name(rho: float) -> str:
    return "flat" if abs(rho) <= TREND_THRESHOLD else "rises" if rho > 0 else "falls"


def code_in_words(data: Dataset, name: str, code: float) -> str:
    value = decode_values(np.array([code]), data.reference.columns[name])[0]
    return value_in_words(value, data.features[name])


@dataclass(frozen=True, eq=False)
class CostMeasurer:
    """One cost and some holdout people. A measure is one call, unless it is very large."""

    cost: Cost
    data: Dataset
    count: int
    seed: int

    @cached_property
    def people(self) -> Floats:
        if self.count < 1 or not self.data.holdout.any():
            raise RecourseError(
                f"An audit of {self.data.name!r} needs at least one person from the holdout rows. "
                "Raise `people`, or the dataset's `holdout`."
            )
        return self._sample(self.data.holdout)

    @cached_property
    def unit(self) -> float:
        """The deviation of the standard changes' costs; their mean where all cost the same."""
        costs = np.concatenate(list(self._single.values()) or [np.ones(1)])
        size = float(np.abs(costs).mean())
        return float(costs.std()) if costs.std() > NOISE * size else size or 1.0

    def price(self, probes: list[Probe]) -> list[Floats]:
        return price_probes(self.cost, self.data, probes)

    def ranking(self) -> pd.DataFrame:
        means = np.array([costs.mean() for costs in self._single.values()])
        table = {"feature": list(self._single), "mean_cost": means, "rank": ranks(-means)}
        return pd.DataFrame(table).sort_values("rank", kind="stable", ignore_index=True)

    def trends(self, moves: list[tuple[str, str]]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For the ordered features: each move's trend, and the curve behind it."""
        columns = self.data.reference.columns
        ordered = [
            name for name in self._starts if columns[name].kind not in ("category", "binary")
        ]
        moves = [move for move in moves if move[0] in ordered]
        probes = [along_trend(self.data, self.people, *move) for move in moves]
        priced = iter(self.price([probe for curve in probes for probe in curve]))
        trends, curves = [], []
        for name, direction in moves:
            starts = trend_starts(columns[name], direction)
            costs = np.column_stack([next(priced) for _ in starts])
            known = ~np.isnan(costs[0])
            starts, costs = starts[known], costs[:, known]
            trends.append((name, direction, rising(costs), trend_name(rising(costs))))
            curves += [
                (name, direction, *point) for point in zip(starts, costs.mean(0), strict=True)
            ]
        return (
            pd.DataFrame(trends, columns=["feature", "direction", "rho", "trend"]),
            pd.DataFrame(curves, columns=["feature", "direction", "start", "mean_cost"]),
        )

    def dependencies(self, moves: list[tuple[str, str]]) -> pd.DataFrame:
        """The Mean Dependency Effect of every feature on every move, strongest first."""
        data, scanned = self.data, self._varied[:SCANNED_FEATURES]
        givens = [name for name in self._starts if name in scanned or data.features[name].protected]
        ends = {
            name: contrast(data.reference.columns[name], data.features[name]) for name in givens
        }
        cases = [
            (name, direction, given, values)
            for name, direction in moves
            for given in givens
            if given != name and (name in scanned or data.features[given].protected)
            for values in ends[given]
        ]
        people = self.people[: max(1, SCAN_CELLS // max(1, 2 * len(cases) * len(data.features)))]
        priced = self.price(
            [change_given(data, people, *case[:3], value) for case in cases for value in case[3]]
        )
        words = {
            (name, code): code_in_words(data, name, code)
            for name in givens
            for code in np.unique(ends[name])
        }
        rows = [
            (*move, given, words[given, one], words[given, other], *self._effect(high, low))
            for (*move, given, (one, other)), high, low in zip(
                cases, priced[::2], priced[1::2], strict=True
            )
        ]
        names = ["feature", "direction", "given", "at", "versus", "effect", "ratio"]
        table = pd.DataFrame(rows, columns=names).astype({"effect": float, "ratio": float})
        table = table.dropna(subset="effect").sort_values(
            "effect", key=abs, ascending=False, kind="stable"
        )
        return table.drop_duplicates(names[:3], ignore_index=True)

    def groups(self, moves: list[tuple[str, str]]) -> pd.DataFrame:
        """The same changes on each group's real rows, against the group that pays least."""
        members = {
            (attribute, str(group)): self._sample(rows, LEAST_GROUP)
            for attribute, values in _groupings(self.data).items()
            for group in sorted(values.dropna().unique())
            if (rows := self.data.holdout & (values == group)).sum() >= LEAST_GROUP
        }
        unprotected = [name for name in self._varied if not self.data.features[name].protected]
        moves = [move for move in moves if move[0] in unprotected[:SCANNED_FEATURES]]
        shape = (max([len(self.people), *map(len, members.values())]), len(self.data.features))
        cases = [(*group, *move) for group in members for move in moves]
        # Equal sizes give every group the same category moves. Repeats aren't priced twice.
        priced = [
            costs
            for batch in _batches(list(members.values()), len(moves) * shape[0] * shape[1])
            for costs in self.price(
                [
                    standard_change(self.data, np.resize(people, shape), *move)
                    for people in batch
                    for move in moves
                ]
            )
        ]
        table = pd.DataFrame(cases, columns=["attribute", "group", "feature", "direction"])
        table["people"] = np.array([len(members[case[:2]]) for case in cases], dtype=int)
        table["mean_cost"] = means = np.array([costs.mean() for costs in priced])
        least = table.groupby(["attribute", "feature", "direction"])["mean_cost"].transform("min")
        table["ratio"] = np.array(list(map(ratio, means, least.to_numpy())))
        return table.dropna(subset="mean_cost", ignore_index=True)

    @cached_property
    def moves(self) -> list[tuple[str, str]]:
        moves = [
            (name, direction) for name in self._varied for direction in directions(self.data, name)
        ]
        if not isinstance(self.cost, StatedCost):
            return moves
        # Its prices are meant only for what a plan may do.
        allowed = [move for move in moves if self.data.features[move[0]].action in ("any", move[1])]
        priced = self.price([standard_change(self.data, self.people, *move) for move in allowed])
        return [move for move, costs in zip(allowed, priced, strict=True) if costs[0] >= 0]

    @cached_property
    def _varied(self) -> list[str]:
        return [name for name, column in self.data.reference.columns.items() if varies(column)]

    @cached_property
    def _starts(self) -> list[str]:
        return [name for name, column in self.data.reference.columns.items() if starts_vary(column)]

    @cached_property
    def _single(self) -> dict[str, Floats]:
        changes: dict[str, list[Probe]] = {}
        for name, direction in self.moves:
            probe = standard_change(self.data, self.people, name, direction)
            changes.setdefault(name, []).append(probe)
        return dict(zip(changes, self.price(list(map(joined, changes.values()))), strict=True))

    def _effect(self, high: Floats, low: Floats) -> tuple[float, float]:
        return difference(high, low) / self.unit, ratio(high, low)

    def _sample(self, rows: pd.Series, least: int = 2) -> Floats:
        count = min(self.count, max(least, PEOPLE_BY_WIDTH // len(self.data.features) ** 2))
        places = np.random.default_rng(self.seed).permutation(np.flatnonzero(rows))[:count]
        return encode_amounts(self.data.X.iloc[places], self.data.reference.columns)


def _batches(groups: list[Floats], cells_each: int) -> list[list[Floats]]:
    size = max(1, SCAN_CELLS // max(1, cells_each))
    return [groups[first : first + size] for first in range(0, len(groups), size)]


def _groupings(data: Dataset) -> dict[str, pd.Series]:
    """The dataset's group and each protected feature, as text; a number is cut at its median."""
    groupings = {}
    for name, feature in data.features.items():
        if not feature.protected:
            continue
        values = data.X[name]
        if feature.is_number:
            values = values.mask(values.isin(feature.special))
            middle = float(np.median(data.reference.columns[name].quantiles))
            words = value_in_words(middle, feature)
            halves = {True: f"above {words}", False: f"up to {words}"}
            groupings[name] = (values > middle).map(halves).where(values.notna())
        else:
            names = {value: value_in_words(value, feature) for value in values.dropna().unique()}
            groupings[name] = values.astype(object).map(names)
    attributes = data.people().attributes(data.config)
    return groupings | {name: each for name, each in attributes.items() if each.ndim == 1}
