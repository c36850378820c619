"""How the dataset's features reach a classifier: which, in what order, and spelled how."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.calibration import Member
from recourse_assets.classifiers.levels import level_key, shares_a_value
from recourse_assets.classifiers.pipelines import Shape, Source, trace
from recourse_assets.classifiers.readers import READERS, reader_of
from recourse_assets.classifiers.structure import Categories, Unreadable
from recourse_assets.config.features import Feature
from recourse_assets.datasets.encoding import decode_values
from recourse_assets.errors import RecourseError

_NOT_A_FEATURE = -1


@dataclass(frozen=True, eq=False)
class Input:
    """One column that the classifier is given."""

    name: str
    position: int
    feature: Feature
    spelling: tuple[Any, ...] = ()
    """Each level as the classifier knows it, where that differs from its name."""
    categories: tuple[Any, ...] = ()
    """The categories of a model that takes them natively, in its own order."""
    single: bool = False
    """Whether it is given as float32. A scaler then rounds differently, which a split can tell."""

    def values(self, encoded: Floats) -> Any:
        values = decode_values(encoded[:, self.position], self.feature)
        if self.single:
            values = values.astype(np.float32)
        if self.spelling:
            values = pd.Series([*self.spelling, np.nan]).to_numpy()[values.codes]
        if not self.categories:
            return values
        present = pd.Series(values).dropna().unique()
        categories = pd.Index(dict.fromkeys([*self.categories, *present]).keys())
        return pd.Categorical.from_codes(categories.get_indexer(np.asarray(values)), categories)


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

    def feed(self, encoded: Floats) -> Any:
        """The argument for the model."""
        if not self.as_frame and not any(c.feature.has_levels or c.single for c in self.inputs):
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


def wire(member: Member, features: Mapping[str, Feature], singles: Sequence[str] = ()) -> Wiring:
    steps, estimator = member.steps, member.estimator
    if hasattr(estimator, "coef_"):
        singles = ()  # A linear score has no jumps, and its slopes are read better in float64.
    declared, specs = list(features), list(features.values())
    names, by_name = _columns(steps[0] if steps else estimator, declared)
    positions = _positions(names, declared)
    sources: list[Source] = []
    why_untraced = ""
    try:
        sources = trace(steps, [Source(position) for position in positions])
    except Unreadable as error:
        why_untraced = str(error)
    sources = [] if any(source.feature == _NOT_A_FEATURE for source in sources) else sources
    unchanged = [specs[s.feature] if s.shape == Shape.SAME else None for s in sources]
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
        _refuse_unrecorded_codes({declared[index]: specs[index] for index in sorted(as_numbers)})
    inputs = tuple(
        Input(
            name,
            index,
            specs[index],
            _spelling(name, specs[index], known.get(index, ()), index in as_numbers, by_name),
            native.get(index, ()) if by_name and intake.wants_categoricals else (),
            declared[index] in singles and index not in known,
        )
        for name, index in zip(names, positions, strict=True)
        if index != _NOT_A_FEATURE
    )
    lacking = tuple(
        name for name, index in zip(names, positions, strict=True) if index == _NOT_A_FEATURE
    )
    plain = not (steps or intake.categories or lacking or any(c.feature.has_levels for c in inputs))
    as_frame = by_name and not (plain and intake.prefers_array)
    return Wiring(inputs, as_frame, tuple(sources), intake.categories, why_untraced, lacking)


def _refuse_unrecorded_codes(fitted_as_numbers: Mapping[str, Feature]) -> None:
    """For a model that would take a level's position for its code. Others raise by themselves."""
    for name, feature in fitted_as_numbers.items():
        if words := [level for level in feature.levels if isinstance(level_key(level), str)]:
            raise RecourseError(
                f"The classifier was fitted with {name!r} as numbers, and doesn't record which "
                f"stands for {words[0]!r}. Fit it on the levels' names, with any encoding in a "
                "Pipeline."
            )


def _columns(first: Any, features: list[str]) -> tuple[list[str], bool]:
    """The columns that the first step was fitted on, and whether it knows them by name."""
    names = getattr(first, "feature_names_in_", None)
    if names is not None and not any(reader.made_up(names) for reader in READERS):
        return [str(name) for name in names], True
    count = getattr(first, "n_features_in_", None) if names is None else len(names)
    if count not in (None, len(features)):
        raise RecourseError(
            f"The classifier was fitted on {count} unnamed columns, but the dataset has "
            f"{len(features)} features. Fit it on a DataFrame, or list the features in its order."
        )
    return features, count is None


def _positions(names: list[str], features: list[str]) -> list[int]:
    # Every reader is asked, as a wrapper hands on the names of the model inside it.
    position = {r.stored_name(name): index for r in READERS for index, name in enumerate(features)}
    position |= {name: index for index, name in enumerate(features)}
    return [position.get(name, _NOT_A_FEATURE) for name in names]


def _spelling(
    name: str, feature: Feature, known: Sequence[Any], as_number: bool, by_name: bool
) -> tuple[Any, ...]:
    """A model fitted on the user's own file may know the level "3" as the number 3."""
    positions = tuple(range(len(feature.levels)))
    if known and not feature.is_number and not shares_a_value(feature, known):
        if not by_name and feature.has_levels and set(known) <= set(positions):
            return positions
        raise RecourseError(
            f"The classifier knows {name!r} by values such as {str(known[0])!r}, none of which the "
            "dataset has. Declare the feature as a category, with the values it was fitted on."
        )
    if not feature.has_levels:
        return ()
    keys = tuple(level_key(level) for level in feature.levels)
    if known:
        own = {level_key(value): value for value in known}
        textual = isinstance(known[0], str)
        spelled = tuple(
            level if level in known else own.get(key, level if textual else key)
            for key, level in zip(keys, feature.levels, strict=True)
        )
        return () if spelled == feature.levels else spelled
    if as_number and all(isinstance(key, float) for key in keys):
        return keys
    return positions if as_number and not by_name else ()
