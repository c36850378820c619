"""How the dataset's features reach a classifier: which, in what order, and spelled how."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.calibration import Member
from recourse_assets.classifiers.inputs import Input, inputs_of
from recourse_assets.classifiers.levels import spelling
from recourse_assets.classifiers.pipelines import Shape, Source, trace
from recourse_assets.classifiers.readers import reader_of
from recourse_assets.classifiers.structure import Categories, Unreadable
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.spelling import level_key
from recourse_assets.errors import RecourseError


@dataclass(frozen=True, eq=False)
class Wiring:
    inputs: tuple[Input, ...]
    as_frame: bool
    sources: tuple[Source, ...]
    """Of the final estimator's columns. Empty if they are unknown, and `why_untraced` says why."""
    categories: Categories
    """Of the final estimator's columns that it takes as categories."""
    why_untraced: str = ""
    lacking: tuple[str, ...] = ()
    """Columns that the classifier was fitted with and that are not features."""
    container_is_open: bool = False
    """Whether nothing in the classifier tells if it takes a frame or an array."""

    def feed(self, encoded: Floats) -> Any:
        """The argument for the model."""
        if not self.as_frame and all(column.is_plain for column in self.inputs):
            return encoded[:, [column.position for column in self.inputs]]
        frame = pd.DataFrame({column.name: column.values(encoded) for column in self.inputs})
        return frame if self.as_frame else frame.to_numpy()


def single_precision(people: pd.DataFrame, features: Mapping[str, Feature]) -> tuple[str, ...]:
    """The float32 numbers, with the narrow integers that numpy would join to them as float32."""
    numbers = {name for name, feature in features.items() if not feature.has_levels}
    types = {
        str(name): dtype
        for name, dtype in people.dtypes.items()
        if name in numbers and isinstance(dtype, np.dtype)
    }
    if np.float32 not in types.values():
        return ()
    return tuple(name for name in types if np.can_cast(types[name], np.float32))


def wire(member: Member, data: Dataset, singles: Sequence[str] = ()) -> Wiring:
    steps, estimator = member.steps, member.estimator
    first = steps[0] if steps else estimator
    given, lacking, by_name = inputs_of(first, data)
    # Until the end, a source's `feature` is its place in `given`.
    sources: list[Source] = []
    why_untraced = ""
    try:
        names = [column.name if column and by_name else "" for column in given]
        sources = trace(steps, [Source(place, name=name) for place, name in enumerate(names)])
    except Unreadable as error:
        why_untraced = str(error)
    columns = {place: column for place, column in enumerate(given) if column}
    sources = sources if all(source.feature in columns for source in sources) else []
    unchanged = [columns[s.feature].seen_as if s.shape == Shape.SAME else None for s in sources]
    intake = reader_of(estimator).intake(estimator, unchanged)
    native = {
        sources[column].feature: tuple(values)
        for column, values in intake.categories.items()
        if unchanged[column]
    }
    known = native | {source.feature: source.known for source in sources if source.known}
    as_numbers = {source.feature for source in sources if intake.only_numbers} - known.keys()
    as_numbers -= {sources[column].feature for column in intake.unnamed_categories if sources}
    if by_name and intake.takes_codes_for_numbers:
        _refuse_unrecorded_codes([columns[place] for place in sorted(as_numbers)])
    declared = list(data.features)
    if hasattr(estimator, "coef_"):
        # Only a bin can jump, and slopes are read better in float64.
        binned = {declared[columns[s.feature].position] for s in sources if s.edges is not None}
        singles = [name for name in singles if name in binned]
    is_understood = bool(sources) and intake.only_numbers
    inputs = tuple(
        replace(
            column,
            spelling=column.spelling
            or spelling(
                column.name, column.feature, known.get(place, ()), place in as_numbers, by_name
            ),
            known=known.get(place, ()),
            categories=native.get(place, ()) if by_name and intake.wants_categoricals else (),
            single=declared[column.position] in singles and place not in known,
            spelling_is_open=not (is_understood or column.is_dummy or place in known),
        )
        for place, column in columns.items()
    )
    plain = not (steps or intake.categories or lacking or any(c.seen_as.has_levels for c in inputs))
    return Wiring(
        inputs=inputs,
        as_frame=by_name and not (plain and intake.prefers_array),
        sources=tuple(replace(s, feature=columns[s.feature].position) for s in sources),
        categories=intake.categories,
        why_untraced=why_untraced,
        lacking=lacking,
        container_is_open=by_name and reader_of(first).column_names(first) is None,
    )


def _refuse_unrecorded_codes(fitted_as_numbers: Sequence[Input]) -> None:
    """For a model that would take a level's position for its code. Others raise by themselves."""
    for column in fitted_as_numbers:
        levels = column.seen_as.levels
        if words := [level for level in levels if isinstance(level_key(level), str)]:
            raise RecourseError(
                f"The classifier was fitted with {column.name!r} as numbers, and doesn't record "
                f"which stands for {words[0]!r}. Fit it on the levels' names, with any encoding in "
                "a Pipeline."
            )
