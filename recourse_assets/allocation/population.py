"""The caller's columns, checked and turned into arrays."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from recourse_assets.arrays import Floats, Mask
from recourse_assets.errors import RecourseError

MAX_GROUPS = 50
EVERYONE = "everyone"


@dataclass(frozen=True, eq=False)
class Population:
    cost: Floats
    approved: Mask
    score: Floats | None
    group: NDArray[np.uint8]
    """Each person's position in `labels`."""
    labels: tuple[Hashable, ...]
    advantaged: int | None
    """The group that a signed gap starts from. Only a pair of groups has one."""

    @property
    def eligible(self) -> Mask:
        """Rejected, and with a plan."""
        return ~self.approved & np.isfinite(self.cost)


def read_population(
    *,
    cost: ArrayLike,
    approved: ArrayLike,
    group: ArrayLike | None,
    advantaged: Hashable | None,
    score: ArrayLike | None,
) -> Population:
    _check_aligned(cost=cost, approved=approved, group=group, score=score)
    costs = _numbers("cost", cost)
    _refuse(costs < 0, "cost is negative", "use 0 or more, or NaN for a person with no plan")
    if group is None and advantaged is not None:
        raise RecourseError(f"advantaged is {advantaged!r}, but there is no group; pass one")
    codes, labels = (np.zeros(len(costs), np.uint8), (EVERYONE,)) if group is None else _code(group)
    return Population(
        cost=costs,
        approved=_decisions(approved),
        score=None if score is None else _numbers("score", score),
        group=codes,
        labels=labels,
        advantaged=_find_advantaged(labels, advantaged),
    )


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
    if len(found) > MAX_GROUPS:
        raise RecourseError(
            f"group has {len(found):,} different values and the limit is {MAX_GROUPS}; "
            "merge the small groups, or put a number such as age into bands"
        )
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


def _find_advantaged(labels: tuple[Hashable, ...], advantaged: Hashable | None) -> int | None:
    if advantaged is None:
        is_mask = all(isinstance(label, bool | np.bool_) for label in labels)
        return labels.index(True) if is_mask else None
    for position, label in enumerate(labels):
        if label == advantaged or str(label) == str(advantaged):
            return position if len(labels) == 2 else None
    raise RecourseError(
        f"advantaged is {advantaged!r}, but nobody is in that group; "
        f"use one of {', '.join(map(repr, labels))}"
    )
