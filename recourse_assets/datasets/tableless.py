"""A dataset as JSON, with its settings and statistics but none of its rows."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.derivation import Derivation
from recourse_assets.datasets.encoding import decode
from recourse_assets.datasets.reference import Column, Reference, as_sample

_LEFT_OUT = {
    *("path", "sql", "applicants", "applicants_sql", "classifier"),
    *("comparisons", "cost", "experts", "group", "groups", "allocation", "drift"),
}
"""Where things are on the author's machine, and what has no bearing on advice."""


def dataset_document(data: Dataset) -> dict[str, Any]:
    """Each column of the sample is shuffled on its own, so that no row is a person."""
    config = data.config.model_dump(mode="json", exclude_unset=True, exclude=_LEFT_OUT)
    config["missing"] = {name: data.config.missing_codes(name) for name in data.config.features}
    if overrides := data.config.plans.overrides:
        config["plans"]["overrides"] = overrides.name
    sample = np.array(data.reference.sample, dtype=float)
    wide = data.with_derived
    return {
        "name": data.name,
        "config": config,
        "features": {name: spec.model_dump(mode="json") for name, spec in wide.features.items()},
        "columns": {name: each.model_dump() for name, each in wide.reference.columns.items()},
        "shuffled_rows": as_sample(np.random.default_rng(0).permuted(sample, axis=0)),
    }


def dataset_from_document(document: dict[str, Any], **settings: Path | list[str]) -> Dataset:
    """Its table is the shuffled rows, which serve to probe a model and have no outcomes."""
    config = DatasetConfig.model_validate(document["config"] | settings)
    described = {name: Feature.model_validate(each) for name, each in document["features"].items()}
    columns = {name: Column.model_validate(each) for name, each in document["columns"].items()}
    derived = {name: described.pop(name) for name in config.derived}
    derived_columns = {name: columns.pop(name) for name in derived}
    reference = Reference(columns=columns, sample=document["shuffled_rows"])
    rows = Derivation.of(config, described)(np.array(reference.sample, dtype=float))
    X = decode(rows, described | derived).drop(columns=list(config.actions))
    everyone = pd.Series(True, index=X.index)
    data = Dataset(document["name"], config, described, X, everyone * 1, ~everyone, reference)
    return data.with_statistics(derived, derived_columns)
