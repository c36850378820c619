"""Personal rules, from a frame or the config's file, lined up with the people."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from recourse_assets.costs.inputs import check_frames
from recourse_assets.datasets.dataset import Dataset, People
from recourse_assets.datasets.reading.files import read_table
from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.reading.levels import read_text
from recourse_assets.datasets.reading.numbers import read_numbers
from recourse_assets.datasets.spelling import tidy
from recourse_assets.decision.limits import limits_of
from recourse_assets.errors import FieldError, RecourseError


def match_overrides(overrides: pd.DataFrame | None, people: pd.DataFrame) -> pd.DataFrame | None:
    """One row a person, in their order."""
    if overrides is None:
        return None
    check_frames(overrides=overrides)
    theirs, ours = overrides.index, people.index
    if theirs.equals(ours):
        return overrides
    if theirs.has_duplicates:
        twice = theirs[theirs.duplicated()][0]
        raise RecourseError(f"The overrides have two rows for person {twice}. Merge them.")
    unlike = is_numeric_dtype(theirs) != is_numeric_dtype(ours)
    if unlike and len(theirs) and len(ours) and not theirs.isin(ours).any():
        raise RecourseError(
            f"The overrides are indexed by {theirs.dtype} and the people by {ours.dtype}, so no "
            "personal rule would apply. Index both by the same ids."
        )
    return overrides.reindex(ours)


def read_overrides(data: Dataset) -> pd.DataFrame | None:
    """The config's file of personal rules, by id, in the form that `find_plans` takes."""
    path, key = data.config.plans.overrides, data.config.id
    if path is None:
        return None
    if key is None:
        raise RecourseError(
            f"{path}: overrides name people by id. Set id in [datasets.{data.name}]."
        )
    table = read_table(path, data.config.format, Wanted([key], others=lambda _: True))
    ids = read_text(table, key)
    table.refuse(key, (ids.isna() | ids.duplicated()).to_numpy(), "must name one more person.")
    names = [name for name in table.cells if name != key]
    columns: dict[str, Any] = {n: read_text(table, n) for n in names if n.startswith("action.")}
    columns |= read_numbers(table, {name: () for name in names if name not in columns}, whole=())
    overrides = pd.DataFrame(columns, index=range(len(ids))).set_axis(pd.Index(ids))
    try:
        limits_of(data, len(overrides), overrides=overrides)
    except RecourseError as error:
        raise RecourseError(f"{path}: {error}") from error
    return overrides


def overrides_by_id(overrides: pd.DataFrame, people: People, data: Dataset) -> pd.DataFrame:
    """The rows of `read_overrides`, one a person and in their order."""
    if people.ids is None:
        raise RecourseError(
            f"{data.config.plans.overrides}: the overrides name people by {data.config.id!r}, "
            "but these people lack that column. Add it to their file."
        )
    return overrides.reindex(people.ids).set_axis(people.X.index)


def filed_for(overrides: pd.DataFrame | None, person: Any, data: Dataset) -> dict[str, Any]:
    """One person's rules among those of `read_overrides`. A null id is someone who has none."""
    if overrides is None or not isinstance(person, Mapping):
        return {}
    if (key := data.config.id) not in person:
        raise FieldError(f"Personal rules are filed by {key!r}. Give it, or null.", str(key))
    filed = tidy(person[key])
    return overrides.loc[filed].dropna().to_dict() if filed in overrides.index else {}
