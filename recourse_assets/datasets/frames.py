"""A dataset from a data frame and keywords, with no file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like, is_object_dtype
from pydantic import ValidationError

from recourse_assets.config.dataset import Cell, DatasetConfig
from recourse_assets.config.faults import faults_in_words
from recourse_assets.config.file_format import FileFormat
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.drafting.proposal import propose
from recourse_assets.datasets.loading import dataset_from_cells, table_columns
from recourse_assets.datasets.reading.files import table_from_frame
from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.reading.table import as_pandas
from recourse_assets.errors import RecourseError

_NO_FILE = Path("frame")
"""Stands where messages would name the file."""


def dataset(
    frame: Any,
    *,
    target: str,
    favourable: Cell,
    features: Mapping[str, Any] | None = None,
    name: str = "own",
    **keys: Any,
) -> Dataset:
    """A pandas or polars frame as a dataset. The keywords are those of `[datasets.NAME]`.

    `X`, `y` and `holdout` keep a pandas frame's index, less the rows that have no outcome.
    Without `features`, they are guessed as `recourse init` guesses them, and marked unreviewed.
    """
    frame = as_pandas(frame, "frame")
    keys |= {"target": target, "favourable": favourable}
    config = _config(
        _with_guesses(frame, keys) if features is None else keys | {"features": features}
    )
    table = table_from_frame(frame, _NO_FILE, config.format, table_columns(config))
    table = replace(table, cells=table.cells.set_axis(frame.index))
    return dataset_from_cells(name, config, table, keep_index=True)


def _with_guesses(frame: pd.DataFrame, keys: dict[str, Any]) -> dict[str, Any]:
    if clashing := [key for key in ("derived", "missing", "format") if key in keys]:
        raise RecourseError(
            f"dataset() guesses `{clashing[0]}` with `features`. Give both or none."
        )
    roles = (keys.get("id"), keys.get("recorded_score"))
    objects = (name for name, dtype in frame.dtypes.items() if is_object_dtype(dtype))
    nested = [str(name) for name in objects if frame[[name]].map(is_list_like).any(axis=None)]
    wanted = Wanted([keys["target"]], others=lambda header: header not in (*roles, *nested))
    table = table_from_frame(frame, _NO_FILE, FileFormat(), wanted)
    # Either key says that the model is the user's own, fitted on the table's codes.
    keep_codes = "recorded_score" in keys or keys.get("classifier") not in (
        None,
        "xgboost",
        "logistic",
    )
    proposal = propose(table, keys["target"], keys["favourable"], keep_codes)
    return {"unreviewed": True} | proposal.entry | keys


def _config(keys: dict[str, Any]) -> DatasetConfig:
    for key in keys.keys() & {"path", "sql"}:
        raise RecourseError(f"dataset() takes its rows from `frame`. Remove `{key}`.")
    try:
        return DatasetConfig.model_validate(keys | {"path": _NO_FILE})
    except ValidationError as error:
        raise RecourseError(f"dataset():\n{faults_in_words(error, keys)}") from error
