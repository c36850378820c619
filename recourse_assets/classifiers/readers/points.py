"""A scorecard as a table of bins and points, in a file or a DataFrame."""

from pathlib import Path
from typing import Any

import pandas as pd

from recourse_assets.classifiers.links import IDENTITY
from recourse_assets.classifiers.points.card import PointsCard
from recourse_assets.classifiers.points.table import read_card
from recourse_assets.classifiers.readers.base import Reader
from recourse_assets.classifiers.structure import Lookups, Terms
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError


class PointsReader(Reader):
    suffixes = (".csv", ".tsv", ".xlsx")

    def load(self, path: Path, data: Dataset) -> PointsCard:
        return read_card(path, data)

    def save(self, model: pd.DataFrame, stem: Path) -> Path:
        model.to_csv(path := stem.with_suffix(".csv"), index=False)
        return path

    def recognises(self, model: Any) -> bool:
        return isinstance(model, pd.DataFrame | PointsCard)

    def adapt(self, model: Any, data: Dataset) -> PointsCard:
        card = model if isinstance(model, PointsCard) else read_card(model, data)
        if data.config.score == "probability":
            raise RecourseError(
                'The classifier is a table of points, so set score = "points" and a cutoff in '
                f"points, in [datasets.{data.name}]."
            )
        return card

    def structure(self, estimator: PointsCard) -> Terms:
        edges = [{column: each.edges} for column, each in enumerate(estimator.characteristics)]
        return Terms(estimator.base, Lookups(edges, estimator.terms), IDENTITY)
