"""The caller's columns, checked and turned into arrays."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.errors import RecourseError
from recourse_assets.groups.attributes import (
    Attribute,
    check_group_count,
    find_group,
    read_attribute,
)

EVERYONE = "everyone"


@dataclass(frozen=True, eq=False)
class Population:
    cost: Floats
    approved: Mask
    score: Floats | None
    attributes: tuple[Attribute, ...]

    @cached_property
    def sole_attribute(self) -> Attribute | None:
        """What the exact methods divide people by. None if there are several, or only chances."""
        match [each for each in self.attributes if len(each.compared)]:
            case []:
                nobody_apart = np.zeros(len(self.cost), np.uint8)
                return Attribute("group", (EVERYONE,), nobody_apart, counts_every_group=True)
            case [attribute] if attribute.is_known:
                return attribute
        return None

    @cached_property
    def eligible(self) -> Mask:
        """Rejected, and with a plan."""
        return ~self.approved & np.isfinite(self.cost)

    @cached_property
    def cheapest_first(self) -> Ints:
        """The rows of the eligible, blind to groups, ties included."""
        return self.eligible_by(self.cost)

    def eligible_by(self, key: Floats) -> Ints:
        rows = np.flatnonzero(self.eligible)
        return rows[np.argsort(key[rows], kind="stable")]

    def marked(self, rows: Ints) -> Mask:
        marks = np.zeros(len(self.cost), bool)
        marks[rows] = True
        return marks


def read_population(
    *,
    cost: ArrayLike,
    approved: ArrayLike,
    group: ArrayLike | None,
    advantaged: Hashable | None,
    groups: Mapping[str, Any] | None,
    reference: Mapping[str, Hashable] | None,
    score: ArrayLike | None,
) -> Population:
    _check_aligned(cost=cost, approved=approved, group=group, score=score)
    costs = _numbers("cost", cost)
    _refuse(costs < 0, "cost is negative", "use 0 or more, or NaN for a person with no plan")
    if group is None and advantaged is not None:
        raise RecourseError(f"advantaged is {advantaged!r}, but there is no group; pass one")
    if group is not None and groups is not None:
        raise RecourseError("group and groups both say who is compared; give only one")
    attributes = _attributes({} if groups is None else groups, reference or {}, cost)
    return Population(
        cost=costs,
        approved=_decisions(approved),
        score=None if score is None else _numbers("score", score),
        attributes=attributes if group is None else (_whole_attribute(group, advantaged),),
    )


def _attributes(groups: Any, reference: Any, cost: Any) -> tuple[Attribute, ...]:
    if not (isinstance(groups, Mapping | pd.DataFrame) and isinstance(reference, Mapping)):
        raise RecourseError('groups and reference go by attribute, as in reference={"sex": "m"}')
    for name in reference.keys() - set(groups):
        raise RecourseError(f"reference names {name!r}, which is not among the groups")
    attributes = []
    for name, given in groups.items():
        attributes.append(read_attribute(name, given, reference.get(name)))
        people = range(len(attributes[-1].members))
        index = given.index if isinstance(given, pd.Series | pd.DataFrame) else None
        rows = people if index is None else pd.Series(people, index)
        _check_aligned(cost=cost, **{f"groups[{name!r}]": rows})
    return tuple(attributes)


def _check_aligned(**columns: Any) -> None:
    given = {name: values for name, values in columns.items() if values is not None}
    for name, values in given.items():
        if getattr(values, "ndim", int(isinstance(values, list | tuple | range))) != 1:
            raise RecourseError(f"{name} must be a list, array or Series with one value a person")
    for (name, values), (other_name, other) in combinations(given.items(), 2):
        if len(values) != len(other):
            raise RecourseError(
                f"{name} has {len(values):,} values and {other_name} has {len(other):,}; "
                "give each one value a person, approved people included"
            )
        if _shuffled(values, other):
            raise RecourseError(
                f"{name} and {other_name} list the same rows in different orders, and are matched "
                "by position; reindex one like the other"
            )


def _shuffled(one: Any, other: Any) -> bool:
    if not (isinstance(one, pd.Series) and isinstance(other, pd.Series)):
        return False
    return not one.index.equals(other.index) and bool(one.index.isin(other.index).all())


def _refuse(wrong: Mask, problem: str, fix: str) -> None:
    if wrong.any():
        raise RecourseError(
            f"{problem} for {wrong.sum():,} of {len(wrong):,} people, "
            f"first at position {wrong.argmax()} (counting from 0); {fix}"
        )


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        return pd.Series(values, copy=False).to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise RecourseError(f"{name} must hold numbers: {error}") from None


def _decisions(approved: ArrayLike) -> Mask:
    column = pd.Series(approved, copy=False)
    if column.dtype != bool:
        unclear = ~column.astype(object).isin([0, 1]).to_numpy()
        _refuse(unclear, "approved is neither true nor false", "pass decisions, not scores")
    return column.to_numpy(bool)


def _code(group: ArrayLike) -> tuple[NDArray[np.uint8], tuple[Hashable, ...]]:
    column = pd.Series(group, copy=False)
    if column.dtype == bool and column.any() and not column.all():
        return column.to_numpy().astype(np.uint8), (False, True)
    codes, found = pd.factorize(column, sort=True)
    check_group_count("group", len(found))
    labels = tuple(found.tolist())
    # A missing value has the code -1, and so picks the last entry.
    blank = np.array([not str(label).strip() for label in labels] + [True])
    _refuse(blank[codes], "group is blank", "give them a group such as 'unknown', or drop them")
    if len(labels) < 2:
        holds = f"only {labels[0]!r}" if labels else "nobody"
        raise RecourseError(
            f"group holds {holds}, and a gap needs at least two groups; "
            "leave the group out to get the most approvals for the budget"
        )
    return codes.astype(np.uint8), labels


def _whole_attribute(group: ArrayLike, advantaged: Hashable | None) -> Attribute:
    """From the argument `group`, in which every group counts, however small."""
    codes, labels = _code(group)
    if advantaged is None and all(isinstance(label, bool | np.bool_) for label in labels):
        advantaged = True
    stated = None if advantaged is None else find_group(labels, advantaged, "advantaged")
    return Attribute("group", labels, codes, stated, counts_every_group=True)
