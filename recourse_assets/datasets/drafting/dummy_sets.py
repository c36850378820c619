"""Yes/no columns that together hold one category."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

_FEWEST_ROWS = 20
_NAMED_LEVELS = 3


@dataclass(frozen=True)
class DummySet:
    columns: dict[str, str]
    """Each level's column."""
    dropped: str | None
    """A name for the rows in which none is on, if there are any."""

    @property
    def keys(self) -> dict[str, object]:
        levels = {"levels": [*self.columns, self.dropped]} if self.dropped else {}
        return {"kind": "category", **levels, "columns": self.columns}


def find_dummy_sets(flags: pd.DataFrame, taken: Collection[str]) -> dict[str, DummySet]:
    """Columns that are never on together, and share a prefix or leave no row out.

    The categories get names that are not `taken`.
    """
    found: dict[str, DummySet] = {}
    if len(flags) < _FEWEST_ROWS:
        return found
    on = (flags == 1).astype(np.float32)
    together, free = on.T @ on, set(flags.columns)
    for prefix, members in (*_by_prefix(flags.columns), *_covers(together, len(flags))):
        overlaps = np.triu(together.loc[members, members], 1).any()
        if overlaps or not free.issuperset(members):
            continue
        free -= set(members)
        columns = {member.removeprefix(prefix): member for member in members}
        none_on = (flags[members] == 0).all(axis="columns").any()
        name = prefix[:-1].strip("_ ") or "_".join(members[:_NAMED_LEVELS])
        found[_unused(name, {*taken, *found})] = DummySet(
            columns, _unused("other", {level.lower() for level in columns}) if none_on else None
        )
    return found


def _by_prefix(names: Collection[str]) -> list[tuple[str, list[str]]]:
    """The largest groups first, as a level's own name may hold a separator."""
    groups = defaultdict(list)
    for name in names:
        for separator in re.finditer(r"(?<=.)[_.:= ](?=.)", name):
            groups[name[: separator.end()]].append(name)
    shared = [(prefix, members) for prefix, members in groups.items() if len(members) > 1]
    return sorted(shared, key=lambda group: (len(group[1]), len(group[0])), reverse=True)


def _covers(together: pd.DataFrame, rows: int) -> Iterator[tuple[str, list[str]]]:
    """Sets of which one is on in every row. The commonest go first: rare ones miss by chance."""
    counts = np.diag(together)
    apart, order = together.to_numpy() == 0, np.argsort(-counts, kind="stable")
    for first in order:
        members, fits = [first], apart[first].copy()
        while fits.any():
            members.append(order[fits[order].argmax()])
            fits &= apart[members[-1]]
        if counts[members].sum() == rows:
            yield "", list(together.columns[sorted(members)])


def _unused(name: str, taken: Collection[str]) -> str:
    return name if name not in taken else _unused(f"{name}_level", taken)
