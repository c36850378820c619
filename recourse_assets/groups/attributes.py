"""An attribute, such as sex or race: each person's group, or their chance of being in each."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.config.groups import MAX_GROUPS, ROUNDED_CHANCE, UNKNOWN
from recourse_assets.errors import RecourseError

SMALL_SIZE, SMALL_SHARE = 30, 0.05
"""A group is small if it is under both. One person more or less would swing its rate."""


@dataclass(frozen=True, eq=False)
class Attribute:
    name: str
    labels: tuple[Hashable, ...]
    members: NDArray[Any]
    """Each person's position in `labels`, or a row of chances with a column for each."""
    stated: int | None = None
    """The reference group, if the user named one."""
    counts_every_group: bool = False

    @property
    def is_known(self) -> bool:
        return self.members.ndim == 1

    def weights(self, group: int) -> Floats:
        """How much of each person belongs to the group."""
        return (self.members == group).astype(float) if self.is_known else self.members[:, group]

    def totals(self, values: Floats | Mask) -> Floats:
        """The sum of `values` in each group."""
        if self.is_known:
            return np.bincount(self.members, values, len(self.labels)).astype(float)
        return values @ self.members

    @cached_property
    def sizes(self) -> Floats:
        return self.totals(np.ones(len(self.members)))

    @cached_property
    def counted(self) -> Mask:
        """The groups that gaps are taken between: all but the small and the unknown."""
        if self.counts_every_group:
            return np.ones(len(self.labels), bool)
        named = np.array([str(label).casefold() != UNKNOWN for label in self.labels], bool)
        return named & (self.sizes >= min(SMALL_SIZE, SMALL_SHARE * max(len(self.members), 1)))

    @cached_property
    def reference(self) -> int:
        """The stated group if it is counted, or else the largest that is."""
        if self.stated is not None and self.counted[self.stated]:
            return self.stated
        return int(np.argmax(self.sizes * self.counted))

    @cached_property
    def compared(self) -> Ints:
        """The counted groups other than the reference."""
        counted = np.flatnonzero(self.counted)
        return counted[counted != self.reference]

    def gaps(self, approved: Mask) -> Floats:
        """The reference's rate less each group's, in one division, so equal gaps compare equal."""
        totals, sizes, base = self.totals(approved), self.sizes, self.reference
        with np.errstate(invalid="ignore"):
            return (totals[base] * sizes - totals * sizes[base]) / (sizes * sizes[base])


def read_attribute(name: str, given: Any, reference: Hashable | None = None) -> Attribute:
    """From labels, or from chances: a frame or mapping with a column a group, or a matrix."""
    members: NDArray[Any]
    if isinstance(given, dict) or getattr(given, "ndim", 1) == 2 or hasattr(given, "columns"):
        labels, members = _chances(name, given)
    else:
        labels, members = _labels(name, given)
    check_group_count(name, len(labels))
    if reference is None:
        return Attribute(name, labels, members)
    return Attribute(name, labels, members, find_group(labels, reference, f"{name}'s reference"))


def check_group_count(name: str, count: int) -> None:
    if count > MAX_GROUPS:
        raise RecourseError(
            f"{name} has {count:,} different values and the limit is {MAX_GROUPS}; "
            "merge the small groups, or put a number such as age into bands"
        )


def find_group(labels: tuple[Hashable, ...], wanted: Hashable, role: str) -> int:
    for position, label in enumerate(labels):
        if label == wanted or str(label) == str(wanted):
            return position
    raise RecourseError(
        f"{role} is {wanted!r}, but nobody is in that group; "
        f"use one of {', '.join(map(repr, labels))}"
    )


def _labels(name: str, given: Any) -> tuple[tuple[Hashable, ...], Ints]:
    if np.ndim(given) != 1:
        raise RecourseError(f"{name} must hold a label a person, or a column of chances a group")
    codes, found = pd.factorize(pd.Series(given, copy=False), sort=True)
    named = [label if str(label).strip() else UNKNOWN for label in found.tolist()]
    named += [UNKNOWN] * bool(
        codes.min(initial=0) < 0 or not named
    )  # A blank's code, -1, picks it.
    places = {label: place for place, label in enumerate(dict.fromkeys(named))}
    return tuple(places), np.array([places[label] for label in named], np.int64)[codes]


def _chances(name: str, given: Any) -> tuple[tuple[Hashable, ...], Floats]:
    """What a row leaves of 1 goes to the unknown group, as does all of a row with a blank."""
    try:
        frame = given.to_pandas() if hasattr(given, "to_pandas") else pd.DataFrame(given)
        chances = frame.to_numpy(np.float64, na_value=np.nan, copy=True)
    except (TypeError, ValueError) as error:
        raise RecourseError(f"{name} must hold a column of chances a group: {error}") from None
    chances[np.isnan(chances).any(axis=1)] = 0
    rest = 1 - chances.sum(axis=1)
    if (wrong := (chances < 0).any(axis=1) | (rest < -ROUNDED_CHANCE)).any():
        raise RecourseError(
            f"the chances of {name} are negative or add up to more than 1 for {wrong.sum():,} "
            f"people, first at position {wrong.argmax()} (counting from 0); use shares of 1"
        )
    labels = tuple(frame.columns)
    rest[rest <= ROUNDED_CHANCE] = 0
    if UNKNOWN in labels:
        chances[:, labels.index(UNKNOWN)] += rest
    elif rest.any():
        labels, chances = (*labels, UNKNOWN), np.column_stack([chances, rest])
    return labels, np.asfortranarray(chances)
