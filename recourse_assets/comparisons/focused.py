"""Changes to compare that a plan could ask for: one allowed move, by someone who is declined.

They come in families, as the cost paper's do. They are stored once drawn, so this may change.
"""

from itertools import zip_longest

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.comparisons.synthetic import Drawn, Recourse
from recourse_assets.datasets.reference import as_sample
from recourse_assets.decision.approval import Decision
from recourse_assets.decision.grid import Grid
from recourse_assets.decision.limits import limits_of
from recourse_assets.decision.moves import changed, may_make, reach

_TRIES = 3
"""Draws for each family that is wanted, since some are not allowed."""
_CONTEXT_TWINS = 2
_UNUSED_SHARE = 0.25
"""How often a feature that no plan changed is drawn, beside one that some did."""


def focused_recourses(decision: Decision, plans: tuple[Floats, Floats], count: int) -> list[Drawn]:
    """Steps are as long as those of `plans`: some people, and the values that they chose."""
    data, rng = decision.data, np.random.default_rng(decision.data.config.seed)
    people, anyone = declined_rows(decision), limits_of(data, 1)
    free = np.flatnonzero((anyone.rise[0] + anyone.fall[0] > 0) & bool(len(people))).tolist()
    by_feature = []
    for column in free:
        before, after = (side[changed(*plans)[:, column], column] for side in plans)
        wanted = count / len(free) * (1 if len(before) else _UNUSED_SHARE)
        starts = people[rng.integers(len(people), size=int(_TRIES * wanted) + 1)]
        ends = _destinations(decision, column, starts, before, after, rng)
        by_feature.append(_families(decision, column, people, starts, ends, rng)[: int(wanted) + 1])
    families = [family for turn in zip_longest(*by_feature) for family in turn if family]
    family_of: dict[Recourse, int] = {}
    for number, family in enumerate(families):
        for recourse in family:
            family_of.setdefault(recourse, number)
    return [(number, *recourse) for recourse, number in family_of.items()][:count]


def declined_rows(decision: Decision) -> Floats:
    rows = decision.reference
    return rows.values[rows.rejected, : len(decision.data.features)]


def could_be_asked(decision: Decision, starts: Floats, ends: Floats) -> Mask:
    """Whether each person is declined, and may make that change."""
    limits = limits_of(decision.data, len(starts))
    allowed = changed(starts, ends).any(axis=1) & may_make(decision.data, starts, ends, limits)
    rows = np.flatnonzero(allowed)
    consistent = decision.assess_plans(starts[rows], ends[rows], limits[rows]).consistent
    allowed[rows] = decision.assess(starts[rows]).rejected & consistent
    return allowed


def _destinations(
    decision: Decision,
    column: int,
    people: Floats,
    before: Floats,
    after: Floats,
    rng: np.random.Generator,
) -> Floats:
    """As far as some plan went, or to its level. With no such plan, anywhere within reach."""
    data, start = decision.data, people[:, column]
    name, feature = list(data.features.items())[column]
    low, high = reach(data, name, start, limits_of(data, len(people)))
    if not len(before):
        aim = low + rng.random(len(people)) * (high - low)
    elif feature.kind == "category" or feature.values:
        aim = rng.choice(after, len(people))
    else:
        aim = start + rng.choice(after - before, len(people))
    grid, aim = Grid.of(feature), aim.clip(low, high)
    return np.where(aim > start, grid.ceil(aim), grid.floor(aim))


def _families(
    decision: Decision,
    column: int,
    donors: Floats,
    starts: Floats,
    ends: Floats,
    rng: np.random.Generator,
) -> list[list[Recourse]]:
    """Each move, then the same step from another start, then the same move in other conditions."""
    features, rows = list(decision.data.features.values()), np.arange(len(starts))
    others = [i for i, each in enumerate(features) if i != column and not each.is_action]
    borrowed = [rng.choice(others, len(starts)) for _ in range(_CONTEXT_TWINS * bool(others))]
    if features[column].kind in ("integer", "real", "ordinal") and not features[column].is_action:
        borrowed.insert(0, np.full(len(starts), column))
    members = [starts]
    for columns in borrowed:
        members.append(twins := starts.copy())
        twins[rows, columns] = donors[rng.integers(len(donors), size=len(starts)), columns]
    families: list[list[Recourse]] = [[] for _ in rows]
    for people in members:
        after = people.copy()
        after[:, column] = np.round(ends + (people[:, column] - starts[:, column]), 10)
        valid = np.isfinite(after[:, column]) & could_be_asked(decision, people, after)
        for row, profile in zip(rows[valid], as_sample(people[valid]), strict=True):
            if people is starts or families[row]:
                move = column, profile[column], float(after[row, column])
                families[row].append((tuple(profile), (move,)))
    return [family for family in families if family]
