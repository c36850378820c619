"""The final estimators that can be read, and the reader of each."""

from collections.abc import Callable, Sequence
from typing import Any

from recourse_assets.classifiers import sklearn_reader
from recourse_assets.classifiers.lightgbm_reader import read_lightgbm
from recourse_assets.classifiers.structure import Ensemble, Unreadable, Weights, library_class
from recourse_assets.classifiers.xgboost_reader import read_xgboost

Reader = Callable[[Any], Ensemble | Weights]

_FAMILIES: Sequence[tuple[Reader, str]] = (
    (read_xgboost, "XGBClassifier XGBRFClassifier"),
    (read_lightgbm, "LGBMClassifier"),
    (sklearn_reader.read_linear, "LogisticRegression LogisticRegressionCV"),
    (sklearn_reader.read_linear, "SGDClassifier LinearDiscriminantAnalysis"),
    (sklearn_reader.read_forest, "DecisionTreeClassifier RandomForestClassifier"),
    (sklearn_reader.read_forest, "ExtraTreeClassifier ExtraTreesClassifier"),
    (sklearn_reader.read_gradient_boosting, "GradientBoostingClassifier"),
    (sklearn_reader.read_histogram_boosting, "HistGradientBoostingClassifier"),
)
_READERS = {name: reader for reader, names in _FAMILIES for name in names.split()}


def reader_of(estimator: Any) -> Reader | None:
    # The wrapper that `load_classifier` puts around a native LightGBM file.
    if type(estimator).__module__.startswith("recourse_assets.") and hasattr(estimator, "booster_"):
        return read_lightgbm
    return _READERS.get(library_class(estimator))


def read_estimator(estimator: Any) -> Ensemble | Weights:
    """The structure of the score of the second class."""
    reader = reader_of(estimator)
    if reader is None:
        raise Unreadable(f"{type(estimator).__name__} is not a kind of model that can be read")
    if len(estimator.classes_) != 2:
        raise Unreadable(f"the model has {len(estimator.classes_)} classes, and only two are read")
    return reader(estimator)
