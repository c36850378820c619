"""A small table of loans whose right reading is known, and ways to load it from a file."""

from pathlib import Path

import numpy as np
import pandas as pd

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.datasets.loading import read_dataset

CLEAN = """\
ref,income,ratio,job,owner,sex,outcome
007,1200,0.25,Office,1,male,good
008,35000,1.5,Sales,0,female,bad
009,-40,,Office,0,female,good
010,2500000,0.125,,1,male,bad
"""
EXPECTED = pd.DataFrame(
    {
        "income": [1200, 35000, -40, 2500000],
        "ratio": [0.25, 1.5, np.nan, 0.125],
        "job": pd.Categorical(["Office", "Sales", "Office", None]),
        "owner": [1, 0, 0, 1],
    }
)
FEATURES = {
    "income": {"kind": "integer"},
    "ratio": {"kind": "real"},
    "job": {"kind": "category"},
    "owner": {"kind": "binary"},
}


def saved(content, name="loans.csv"):
    path = Path(name)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def load(content=CLEAN, **settings):
    """`content` is the text or bytes of a CSV file, or the path of any file."""
    entry = {
        "path": content if isinstance(content, Path) else saved(content),
        "target": "outcome",
        "favourable": "good",
        "id": "ref",
        "group": {"column": "sex", "advantaged": "male"},
        "features": FEATURES,
    }
    return read_dataset("loans", DatasetConfig.model_validate(entry | settings))


def load_column(kind, cells, delimiter=";", **settings):
    """The dataset whose one feature, `x`, is written as `cells`."""
    rows = [f'"{cell}"{delimiter}{("good", "bad")[row % 2]}' for row, cell in enumerate(cells)]
    feature = kind if isinstance(kind, dict) else {"kind": kind}
    text = "\n".join([f"x{delimiter}outcome", *rows])
    return load(text, features={"x": feature}, id=None, group=None, holdout=0.01, **settings)


def noted(source, text):
    return any(text in note for note in source.notes)
