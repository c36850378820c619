"""Pair files: comparisons that people or a model labelled elsewhere."""

from pathlib import Path

import pandas as pd

from recourse_assets.datasets.dataset import Dataset


def read_pairs(path: str | Path, data: Dataset) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"id": str})


def pair_file_fits(path: str | Path, data: Dataset) -> bool:
    header = pd.read_csv(path, nrows=0).columns
    return all(f"a_from.{name}" in header for name in data.features)


def write_pairs(pairs: pd.DataFrame, data: Dataset, path: str | Path) -> None:
    pairs.to_csv(path, index=False, mode="x")
