"""Classifiers in files: the user's own, and those that the pipeline stores."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.spelling import listed
from recourse_assets.errors import RecourseError

FORMAT_VERSION = 1

# What the supported model families need beyond the types that skops trusts by itself.
TRUSTED_TYPES = (
    "collections.OrderedDict",
    "functools.partial",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils.validation.check_array",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
)


class BoosterClassifier:
    """A LightGBM Booster with the part of scikit-learn's interface that plans need."""

    def __init__(self, booster: Any, columns: Iterable[str]) -> None:
        self.booster_ = booster
        self.feature_names_in_ = np.array(list(columns), dtype=object)
        self.classes_ = np.array([0, 1])

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        chance = self.booster_.predict(X[self.feature_names_in_])
        return np.column_stack([1 - chance, chance])


def predicted(model: Any, X: pd.DataFrame, data: Dataset) -> Floats:
    """`predict_proba`, with the columns in the model's order and a failure explained."""
    names = list(getattr(model, "feature_names_in_", ()))
    absent = [name for name in names if name not in X.columns]
    try:
        return np.asarray(model.predict_proba(X[names] if names and not absent else X), dtype=float)
    except Exception as error:  # A user's model can fail in any way.
        lacking = f" It was fitted with {listed(absent)}, not declared as features." * bool(absent)
        raise RecourseError(
            f"{data.config.classifier}: the classifier can't score the table "
            f"({_first_line(error)}).{lacking} Fit it on load_dataset({data.name!r}).X, with any "
            "encoding inside a Pipeline."
        ) from error


def classifier_to_bytes(model: Any) -> bytes:
    import skops.io

    return skops.io.dumps({"format_version": FORMAT_VERSION, "model": model})


def classifier_from_bytes(blob: bytes) -> Any:
    import skops.io

    trusted = [*TRUSTED_TYPES, f"{__name__}.{BoosterClassifier.__name__}"]
    stored = skops.io.loads(blob, trusted=trusted)
    if stored["format_version"] > FORMAT_VERSION:
        raise RecourseError(
            f"The stored classifier has format {stored['format_version']}, and this version reads "
            f"up to {FORMAT_VERSION}. Upgrade recourse-assets."
        )
    return stored["model"]


def load_classifier(path: str | Path, data: Dataset) -> Any:
    """The user's saved model, as an object with `predict_proba`."""
    path = Path(path)
    load = _LOADERS.get(path.suffix.lower())
    if load is None or not path.is_file():
        cause = "no such file" if load else "not a known kind of classifier"
        raise RecourseError(
            f'{path}: {cause}. Set `classifier` to "logistic", "xgboost" or the path of a saved '
            f"model that ends in {', '.join(_LOADERS)}."
        )
    try:
        model = load(path, data)
    except RecourseError:
        raise
    except ModuleNotFoundError as error:
        raise RecourseError(f"{path}: the model needs {error.name}. Install it.") from error
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise RecourseError(
            f"{path}: can't be read as a {path.suffix} model ({_first_line(error)}). Save it again."
        ) from error
    if not hasattr(model, "predict_proba"):
        raise RecourseError(
            f"{path}: holds a {type(model).__name__}, which has no predict_proba. "
            "Save the fitted classifier, or the whole Pipeline."
        )
    return model


def _xgboost(path: Path, data: Dataset) -> Any:
    from xgboost import XGBClassifier

    model = XGBClassifier(enable_categorical=True)
    model.load_model(path)
    _require_probabilities(str(model.objective), ("binary:logistic", "multi:softprob"), path)
    return model


def _lightgbm(path: Path, data: Dataset) -> Any:
    from lightgbm import Booster

    booster = Booster(model_file=path)
    _require_probabilities(booster.params.get("objective", ""), ("binary", "cross_entropy"), path)
    names = booster.feature_name()
    if names == [f"Column_{position}" for position in range(len(names))]:
        return BoosterClassifier(booster, data.features)
    # LightGBM writes a space in a name as an underscore.
    declared = {name.replace(" ", "_"): name for name in data.features}
    return BoosterClassifier(booster, (declared.get(name, name) for name in names))


def _skops(path: Path, data: Dataset) -> Any:
    import skops.io

    trusted = [*TRUSTED_TYPES, *data.config.trusted_types]
    if unknown := sorted(set(skops.io.get_untrusted_types(file=path)) - set(trusted)):
        raise RecourseError(
            f"{path}: the model holds types that could run code. If you trust its author, set "
            f"trusted_types = {unknown} in [datasets.{data.name}]."
        )
    return skops.io.load(path, trusted=trusted)


def _joblib(path: Path, data: Dataset) -> Any:
    import joblib

    return joblib.load(path)


_LOADERS: dict[str, Callable[[Path, Dataset], Any]] = {
    ".json": _xgboost,
    ".ubj": _xgboost,
    ".txt": _lightgbm,
    ".skops": _skops,
    ".joblib": _joblib,
}


def _require_probabilities(objective: str, accepted: tuple[str, ...], path: Path) -> None:
    if objective not in accepted:
        raise RecourseError(
            f"{path}: the objective {objective!r} gives no probability of approval. "
            f"Train the model with {accepted[0]!r}."
        )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
