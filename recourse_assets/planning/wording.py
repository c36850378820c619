"""Plans as a lender would say them."""

from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode_values, encode
from recourse_assets.datasets.wording import changes_in_words
from recourse_assets.decision.moves import changed, remove_links
from recourse_assets.planning.plan_table import WITH_PLAN


def plans_in_words(plans: pd.DataFrame, before: Floats, data: Dataset, prefix: str = "") -> Any:
    """The person's own changes, and then those that follow from them."""
    rows = np.flatnonzero(plans[f"{prefix}status"].isin(WITH_PLAN))
    columns = {f"{prefix}to.{name}": feature for name, feature in data.features.items()}
    before, after = before[rows], encode(plans, columns)[rows]
    chosen = remove_links(data, before, after)
    own, induced = _changes_in_words(before, chosen, data), _changes_in_words(chosen, after, data)
    own[induced != ""] += ". As a result: " + induced[induced != ""]
    words = np.full(len(plans), None)
    words[rows] = own
    return pd.array(words, dtype="str")


def _changes_in_words(before: Floats, after: Floats, data: Dataset) -> np.ndarray:
    """Each distinct change is worded once, however many people make it."""
    words = np.full(len(before), "", dtype=object)
    for column, (name, feature) in enumerate(data.features.items()):
        rows = np.flatnonzero(changed(before[:, column], after[:, column]))
        which, distinct = pd.factorize(before[rows, column] + 1j * after[rows, column])
        starts, ends = (decode_values(part, feature) for part in (distinct.real, distinct.imag))
        phrases = [
            "".join(changes_in_words({name: start}, {name: end}, {name: feature}))
            for start, end in zip(starts, ends, strict=True)
        ]
        words[rows[words[rows] != ""]] += "; "
        words[rows] += np.array(phrases, dtype=object)[which]
    return words
