"""A random number for each row that stays the same when other rows come and go."""

import numpy as np
import pandas as pd
from pandas.util import hash_array, hash_pandas_object

from recourse_assets.arrays import Floats


def row_draws(identity: pd.DataFrame, seed: int) -> Floats:
    """Uniform in [0, 1), from each row's values.

    Identical rows are numbered first. Otherwise they would all fall on one side of a split.
    """
    # An integer column turns float when a blank arrives, which must not change the hash.
    numbers = dict.fromkeys(identity.select_dtypes("number").columns, float)
    rows = hash_pandas_object(identity.astype(numbers), index=False)
    repeat = rows.groupby(rows.to_numpy()).cumcount().to_numpy(dtype=np.uint64)
    salt = hash_array(np.array([seed + 1], dtype=np.uint64))
    return (hash_array(rows.to_numpy() ^ hash_array(repeat + salt)) >> np.uint64(11)) / 2.0**53
