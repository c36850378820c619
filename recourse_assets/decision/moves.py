"""What a plan may do, stated on encoded values.

A plan has two forms. In `chosen` only the changes that the person makes are present: these are
priced and counted. `after` adds the changes that links induce: it is what the classifier scores.
"""

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.config.features import Feature
from recourse_assets.config.planning import Link, causes_first
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.decision.grid import Grid
from recourse_assets.decision.limits import Limits, limits_of
from recourse_assets.errors import RecourseError

SLACK = 1e-9
"""Rounding that a rule forgives, so that 0.1 + 0.2 is at most 0.3."""
MOST_VALUES = 2_000_000


def allowed_values(
    data: Dataset, name: str, current: float, *, limits: Limits | None = None
) -> Floats:
    """The sorted values that one person may choose for a feature, `current` among them.

    `limits` has that person's one row; the default is the dataset's rules.
    """
    limits = limits or limits_of(data, 1)
    start = np.array([current], dtype=float)
    low, high = reach(data, name, start, limits)
    values = values_between(data, name, low[0], high[0])
    return np.union1d(values[may_choose(data, name, start, values[None, :], limits)[0]], start)


def values_between(data: Dataset, name: str, low: float, high: float) -> Floats:
    grid = Grid.of(data.features[name])
    if (high - low) / grid.step > MOST_VALUES:
        raise RecourseError(
            f"Feature {name!r} has more than {MOST_VALUES:,} values to search, in steps of "
            f"{grid.step:g}. Give it a longer `step`, a `max_step` or a narrower `range`."
        )
    return grid.between(low, high)


def reach(data: Dataset, name: str, start: Floats, limits: Limits) -> tuple[Floats, Floats]:
    """Each person's least and greatest destination on the grid; NaN for a blank."""
    grid, column = Grid.of(data.features[name]), list(data.features).index(name)
    rise, fall = limits.rise[:, column], limits.fall[:, column]
    low = np.maximum(limits.low[:, column], start - fall * (1 + SLACK))
    high = np.minimum(limits.high[:, column], start + rise * (1 + SLACK))
    return grid.ceil(low), grid.floor(high)


def may_choose(data: Dataset, name: str, start: Floats, ends: Floats, limits: Limits) -> Mask:
    """Whether each of n people may move one feature to `ends`, (n, k) values on its grid."""
    low, high = reach(data, name, start, limits)
    allowed = (low[:, None] <= ends) & (ends <= high[:, None])
    feature = data.features[name]
    if feature.moves is not None:
        origins, destinations = (
            np.nan_to_num(codes, nan=-1).astype(int) for codes in (start[:, None], ends)
        )
        allowed &= _move_table(name, feature)[origins, destinations]
    return allowed


def apply_links(data: Dataset, before: Floats, chosen: Floats) -> Floats:
    """`chosen`, with the changes that its links induce."""
    after = np.array(chosen, dtype=float)
    for link in causes_first(data.config.plans.links):
        after[..., list(data.features).index(link.moves)] += _induced(data, link, before, after)
    return after


def remove_links(data: Dataset, before: Floats, after: Floats) -> Floats:
    """The inverse of `apply_links`: the changes that the person makes."""
    chosen = np.array(after, dtype=float)
    names = list(data.features)
    for link in data.config.plans.links:
        chosen[..., names.index(link.moves)] -= _induced(data, link, before, after)
    for name in {link.moves for link in data.config.plans.links}:
        grid, own = Grid.of(data.features[name]), chosen[..., names.index(name)]
        for exact in (grid.floor(own + grid.step / 2), before[..., names.index(name)]):
            np.copyto(own, exact, where=np.abs(own - exact) <= grid.step * 1e-6)
    return chosen


def changed(before: Floats, after: Floats) -> Mask:
    return (before != after) & ~(np.isnan(before) & np.isnan(after))


def obeys_rules(
    data: Dataset,
    before: Floats,
    after: Floats,
    *,
    max_changes: int | None = None,
    limits: Limits | None = None,
) -> Mask:
    """For each row of `after`, with links applied, whether it is a plan for that row of `before`.

    `before` and `limits` may have a single row, for many plans of one person.
    """
    before = np.atleast_2d(before)
    limits = limits or limits_of(data, 1, max_changes)
    chosen = remove_links(data, before, after)
    picked, moved = changed(before, chosen), changed(before, after)
    obeys = picked.sum(axis=1) <= limits.max_changes
    for column, (name, feature) in enumerate(data.features.items()):
        own, end = chosen[:, column], after[:, column]
        if picked[:, column].any():
            allowed = may_choose(data, name, before[:, column], own[:, None], limits)[:, 0]
            obeys &= ~picked[:, column] | (allowed & (Grid.of(feature).floor(own) == own))
        low, high = limits.low[:, column] - SLACK, limits.high[:, column] + SLACK
        obeys &= ~moved[:, column] | ((low <= end) & (end <= high))
    names = list(data.features)
    for rule in data.config.plans.rules:
        small, large = names.index(rule.feature), names.index(rule.at_most)
        broken = after[:, small] > rule.times * after[:, large] + rule.plus + SLACK
        obeys &= ~(broken & (moved[:, small] | moved[:, large]))
    return obeys


def _induced(data: Dataset, link: Link, before: Floats, after: Floats) -> Floats:
    cause = list(data.features).index(link.feature)
    push = link.by * np.nan_to_num(after[..., cause] - before[..., cause])
    return np.rint(push) if data.features[link.moves].kind == "integer" else push


def _move_table(name: str, feature: Feature) -> Mask:
    """Origins by destinations. The last row and column, for a blank or unseen level, are False."""
    if feature.unknown_moves:
        raise RecourseError(
            f"The moves of feature {name!r} name {feature.unknown_moves[0]!r}, which the table "
            f"doesn't hold. Use its levels: {', '.join(feature.levels)}."
        )
    table = np.zeros((len(feature.levels) + 1,) * 2, dtype=bool)
    for start, ends in (feature.moves or {}).items():
        table[feature.levels.index(start), [feature.levels.index(end) for end in ends]] = True
    return table
