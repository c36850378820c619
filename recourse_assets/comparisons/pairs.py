"""The table of pairs that labellers fill in and cost models learn from.

It has the columns of a pair file: `id`, `kind`, `<side>.<feature>` for each of SIDES, `harder`
("a", "b", "tie", or blank while unlabelled), `reason`, and `rater` where there are several.
A model that gives probabilities adds SOFT_LABEL, the chance that A is harder.
"""

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats

SIDES = ("a_from", "a_to", "b_from", "b_to")
CHANCE_A_IS_HARDER = {"a": 1.0, "b": 0.0, "tie": 0.5}
SOFT_LABEL = "chance_a"


def side(pairs: pd.DataFrame, name: str) -> pd.DataFrame:
    """One of SIDES, as a frame like `Dataset.X`."""
    prefix = f"{name}."
    columns = [column for column in pairs.columns if column.startswith(prefix)]
    return pairs[columns].rename(columns=lambda column: column.removeprefix(prefix))


def labelled(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs[pairs["harder"].notna()]


def targets(pairs: pd.DataFrame) -> Floats:
    """The Bradley-Terry target of each pair: 1 where A is harder, 0 where B is, 0.5 for a tie.

    A soft label takes its place, unless `harder` has since been put right.
    """
    hard = pairs["harder"].map(CHANCE_A_IS_HARDER).to_numpy(dtype=float)
    if SOFT_LABEL not in pairs:
        return hard
    soft = pairs[SOFT_LABEL].to_numpy(dtype=float, na_value=np.nan).clip(0, 1)
    return np.where(np.sign(soft - 0.5) == np.sign(hard - 0.5), soft, hard)
