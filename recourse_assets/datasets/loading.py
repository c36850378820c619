"""From a config entry to a dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from recourse_assets.datasets.config.dataset import DatasetConfig
from recourse_assets.datasets.config.features import Feature
from recourse_assets.datasets.config.project import load_config
from recourse_assets.datasets.dataset import Dataset, People
from recourse_assets.datasets.encoding import decode, encode
from recourse_assets.datasets.reference import Reference, build_reference
from recourse_assets.datasets.split import row_draws


def load_dataset(name: str, config: str | Path | None = None) -> Dataset:
    """A built-in dataset, or one that the file `config` describes."""
    return read_dataset(name, load_config(config).dataset(name))


def read_dataset(name: str, config: DatasetConfig) -> Dataset:
    return dataset_from_table(name, config, pd.read_csv(config.path, na_values=config.missing))


def dataset_from_table(name: str, config: DatasetConfig, table: pd.DataFrame) -> Dataset:
    features = {key: _completed(key, spec, table[key]) for key, spec in config.features.items()}
    X = decode(encode(table, features), features)
    y = (table[config.target] == config.favourable).astype(int)
    ids = table[config.id].astype(str) if config.id else None
    draws = row_draws(pd.concat([X, y], axis=1) if ids is None else ids.to_frame(), config.seed)
    holdout = pd.Series(draws < config.holdout)
    training = X.iloc[np.argsort(-draws)[: (~holdout).sum()]]
    return Dataset(
        name=name,
        config=config,
        features=features,
        X=X,
        y=y,
        holdout=holdout,
        reference=build_reference(X, training, features),
        group=table[config.group.column].astype(str) if config.group else None,
        advantaged=str(config.group.advantaged) if config.group else None,
        ids=ids,
    )


def read_people(path: Path, data: Dataset) -> People:
    table = pd.read_csv(path)
    return People(decode(encode(table, data.features), data.features))


def population(data: Dataset) -> People:
    if data.config.applicants:
        return read_people(data.config.applicants, data)
    return data.people(data.holdout) if data.config.population == "holdout" else data.people()


def with_reference(data: Dataset, reference: Reference) -> Dataset:
    return replace(data, reference=reference)


def _completed(name: str, feature: Feature, values: pd.Series) -> Feature:
    filled: dict[str, object] = {"description": feature.description or name}
    if feature.has_levels:
        filled["levels"] = feature.levels or tuple(sorted(values.dropna().astype(str).unique()))
    else:
        filled["range"] = feature.range or (float(values.min()), float(values.max()))
    return feature.model_copy(update=filled)
