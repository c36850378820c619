"""Pair files: comparisons that people or a model labelled elsewhere."""

from pathlib import Path

import pandas as pd

from recourse_assets.datasets.dataset import Dataset


def read_pairs(path: str | Path, data: Dataset) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"id": str})
