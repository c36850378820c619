"""A pair as a rater sees it. Each answer keeps its own copy, and so outlives the graph."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import pandas as pd
from pydantic import BaseModel

from recourse_assets.comparisons.pairs import SIDES, side
from recourse_assets.datasets.encoding import decode, encode, readable
from recourse_assets.datasets.reference import Column
from recourse_assets.storage.fingerprints import digest

Columns = Mapping[str, Column]
Values = dict[str, str | float | None]


class Question(BaseModel):
    """A is shown first."""

    format_version: Literal[1] = 1
    kind: str
    a_from: Values
    a_to: Values
    b_from: Values
    b_to: Values

    @property
    def recourses(self) -> list[tuple[Values, Values]]:
        return [(self.a_from, self.a_to), (self.b_from, self.b_to)]

    @property
    def text(self) -> str:
        return json.dumps(self.recourses, sort_keys=True)

    @property
    def key(self) -> str:
        """The same whichever recourse comes first."""
        return digest(min(self.text, self.mirrored().text).encode())[:32]

    def mirrored(self) -> Self:
        turned = (self.b_from, self.b_to, self.a_from, self.a_to)
        return self.model_copy(update=dict(zip(SIDES, turned, strict=True)))

    def fits(self, columns: Columns) -> bool:
        """Whether today's features can say all that it changes, and hold its values."""
        return all(
            _holds(columns[name], start[name]) and _holds(columns[name], end[name])
            if name in columns
            else start[name] == end[name]
            for start, end in self.recourses
            for name in start
        )


def questions_of(pairs: pd.DataFrame, columns: Columns) -> list[Question]:
    def people(name: str) -> list[dict[str, Any]]:
        return [
            {key: readable(value, columns[key]) for key, value in zip(columns, row, strict=True)}
            for row in encode(side(pairs, name), columns).tolist()
        ]

    return [
        Question(kind=kind, **dict(zip(SIDES, sides, strict=True)))
        for kind, *sides in zip(pairs["kind"], *map(people, SIDES), strict=True)
    ]


def as_pairs(questions: Sequence[Question], columns: Columns) -> pd.DataFrame:
    """`kind` and the sides. A feature that came later is blank, and an action is 0."""
    untaken = {name: 0 for name, column in columns.items() if column.is_action}

    def typed(name: str) -> pd.DataFrame:
        rows = [untaken | getattr(each, name) for each in questions]
        frame = pd.DataFrame(rows, columns=list(columns))
        return decode(encode(frame, columns), columns).add_prefix(f"{name}.")

    kinds = pd.Series([each.kind for each in questions], name="kind", dtype="str")
    return pd.concat([kinds, *map(typed, SIDES)], axis="columns")


def _holds(column: Column, value: str | float | None) -> bool:
    if value is None:
        return True
    if column.levels:
        return value in column.levels
    return value in (0, 1) if column.kind == "binary" else not isinstance(value, str)
