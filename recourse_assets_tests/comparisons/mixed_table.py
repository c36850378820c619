"""A dataset that is the same on every machine and with every version of every library."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recourse_assets.datasets.reference import build_reference
from recourse_assets_tests.builders import make_dataset


def every_kind(**settings):
    """Each kind of feature, with blanks, a constant, odd names and columns that stay private."""
    row = np.arange(300)
    table = pd.DataFrame(
        {
            "to.age": 18 + row * 37 % 53,
            "debt / income": np.where(row % 11 == 0, np.nan, row * 89 % 293 / 400),
            "owner": row * 7 % 5 // 3,
            "job": np.array(["clerk", "cook", "driver", "nurse"])[row * 13 % 17 % 4],
            "grade": np.array(["low", "middle", "high"])[row * 5 % 7 % 3],
            "constant": 7,
            "customer": [f"private-{number}" for number in row],
            "y": row % 2,
        }
    )
    features = {
        "to.age": {"kind": "integer", "description": "Age in years", "protected": True},
        "debt / income": {"kind": "real"},
        "owner": {"kind": "binary"},
        "job": {"kind": "category"},
        "grade": {"kind": "ordinal", "levels": ["low", "middle", "high"]},
        "constant": {"kind": "integer"},
    }
    data = make_dataset(table, features, id="customer", **settings)
    return replace(data, reference=build_reference(data.X, data.X, data.features))
