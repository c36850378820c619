"""InterpretML's explainable boosting machines. A value on a cut is in the upper bin."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.links import EXP, IDENTITY, LOGISTIC
from recourse_assets.classifiers.readers.base import Intake, Reader
from recourse_assets.classifiers.structure import (
    Lookups,
    Terms,
    Unreadable,
    just_below,
    library_class,
)
from recourse_assets.config.features import Feature

_MODELS = tuple(
    f"{private}ExplainableBoosting{kind}"
    for private in ("", "DP")
    for kind in ("Classifier", "Regressor")
)
_LINKS = {"logit": LOGISTIC, "identity": IDENTITY, "log": EXP}


class InterpretReader(Reader):
    trusted_types = tuple(f"interpret.glassbox._ebm._ebm.{name}" for name in _MODELS)

    def recognises(self, model: Any) -> bool:
        return library_class(model, "interpret") in _MODELS

    def column_names(self, model: Any) -> Sequence[str] | None:
        names = list(model.feature_names_in_)
        return None if names == [f"feature_{place:04}" for place in range(len(names))] else names

    def intake(self, estimator: Any, columns: Sequence[Feature | None]) -> Intake:
        categories = {
            column: list(levels[0])
            for column, levels in enumerate(estimator.bins_)
            if columns and levels and isinstance(levels[0], dict)
        }
        return Intake(only_numbers=True, categories=categories)

    def structure(self, estimator: Any) -> Terms:
        if estimator.link_ not in _LINKS:
            raise Unreadable(f"the link {estimator.link_!r} is not one that can be read")
        edges = [
            {column: _edges(estimator.bins_[column], len(term)) for column in term}
            for term in estimator.term_features_
        ]
        base = float(np.ravel(estimator.intercept_)[0])
        return Terms(base, Lookups(edges, estimator.eval_terms), _LINKS[estimator.link_])


def _edges(resolutions: Sequence[Any], columns_in_term: int) -> Floats | None:
    """A column has coarser bins in pairs than by itself."""
    bins = resolutions[min(len(resolutions), columns_in_term) - 1]
    return None if isinstance(bins, dict) else just_below(bins)
