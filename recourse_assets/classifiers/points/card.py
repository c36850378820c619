"""The scorecard that a table of points describes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats


@dataclass(frozen=True, eq=False)
class Characteristic:
    """One feature's points. They are NaN wherever no bin applies."""

    name: str
    points: Floats
    """One entry a level, or else one for each stretch between the edges."""
    blank: float
    edges: Floats
    """Rising. A value on one is in the lower stretch."""
    levels: tuple[str, ...] = ()

    def of(self, values: pd.Series) -> Floats:
        if self.levels:
            points = np.append(self.points, np.nan)[pd.Index(self.levels).get_indexer(values)]
        else:
            points = self.points[np.searchsorted(self.edges, values.to_numpy(float))]
        return np.where(values.isna(), self.blank, points)


class PointsCard:
    """Has the part of scikit-learn's interface that plans need."""

    def __init__(self, base: float, characteristics: Sequence[Characteristic]) -> None:
        self.base, self.characteristics = base, characteristics
        self.feature_names_in_ = np.array([each.name for each in characteristics], dtype=object)

    def terms(self, X: pd.DataFrame) -> Floats:
        return np.column_stack([each.of(X[each.name]) for each in self.characteristics])

    def predict(self, X: pd.DataFrame) -> Floats:
        return self.base + self.terms(X).sum(axis=1)
