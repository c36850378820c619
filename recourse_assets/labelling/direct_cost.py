"""The model's own 0 to 10 score, as a cost."""

from dataclasses import dataclass

import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.config.labellers import ModelLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.labelling.backlog import Progress
from recourse_assets.labelling.labellers import buy_scores
from recourse_assets.labelling.store import LabelStore


@dataclass(frozen=True)
class DirectCost:
    """Each call buys the scores that are not stored yet. A score that failed is NaN."""

    name: str
    labeller: ModelLabeller
    data: Dataset
    store: LabelStore
    progress: Progress | None = None

    def __call__(self, before: pd.DataFrame, after: pd.DataFrame) -> Floats:
        return buy_scores(
            self.name, self.labeller, self.data, before, after, self.store, self.progress
        )
