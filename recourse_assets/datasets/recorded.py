"""The people for whom production recorded a score."""

import numpy as np
import pandas as pd

from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import People
from recourse_assets.datasets.encoding import encode
from recourse_assets.datasets.rounding import last_place

SCORE, LAST_PLACE = "recorded score", "recorded to"


def recorded_rows(people: People, source: str) -> pd.DataFrame:
    """Their features, SCORE and LAST_PLACE, indexed by `source` and by who they are in it."""
    if people.recorded is None:
        return pd.DataFrame()
    who = "person " + pd.Series(np.arange(1, len(people.X) + 1)).astype("str")
    if people.ids is not None:
        who = ("id " + people.ids.reset_index(drop=True)).fillna(who)
    scores = encode(people.recorded.to_frame(), {people.recorded.name: Feature(kind="real")})[:, 0]
    rows = people.X.assign(**{SCORE: scores, LAST_PLACE: last_place(scores)})
    index = pd.MultiIndex.from_product([[source], who], names=["recorded in", "recorded for"])
    return rows.set_axis(index).dropna(subset=SCORE)
