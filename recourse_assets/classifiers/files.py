"""Classifiers in files: the user's own, and those that the pipeline stores."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.outputs import Output, require_output
from recourse_assets.classifiers.readers import READERS, adapted
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.spelling import listed
from recourse_assets.errors import RecourseError

FORMAT_VERSION = 1
_OTHER_FILES = {
    **dict.fromkeys(
        [".pkl", ".pickle"], "If you trust the code that it may run, rename it .joblib."
    ),
    **dict.fromkeys([".pt", ".pth"], "Save the whole module with joblib.dump, as a .joblib file."),
}
_EXTRAS = {"onnxruntime": "onnx"} | {
    name: name for name in ("catboost", "interpret", "lightgbm", "mlflow", "optbinning")
}

# What the supported model families need beyond the types that skops trusts by itself.
TRUSTED_TYPES = (
    "collections.OrderedDict",
    "functools.partial",
    "numpy.dtype",
    *(name for reader in READERS for name in reader.trusted_types),
)


def predicted(model: Any, X: pd.DataFrame, data: Dataset, output: Output) -> Floats:
    """The scores, with the columns in the model's order and a failure explained."""
    names = list(getattr(model, "feature_names_in_", ()))
    absent = [name for name in names if name not in X.columns]
    try:
        return output.scores(model, X[names] if names and not absent else X)
    except RecourseError:
        raise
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

    stored = skops.io.loads(blob, trusted=list(TRUSTED_TYPES))
    if stored["format_version"] > FORMAT_VERSION:
        raise RecourseError(
            f"The stored classifier has format {stored['format_version']}, and this version reads "
            f"up to {FORMAT_VERSION}. Upgrade recourse-assets."
        )
    return stored["model"]


def load_classifier(path: str | Path, data: Dataset) -> Any:
    """The user's saved model, with scikit-learn's interface."""
    path = Path(path)
    own = (reader.load for reader in READERS if reader.opens(path))
    load = next(own, _CONTAINERS.get(path.suffix.lower()))
    if load is None or not path.exists():
        cause = "no such file" if load else "not a known kind of classifier"
        raise RecourseError(f"{path}: {cause}. {_OTHER_FILES.get(path.suffix) or _choices()}")
    try:
        model = adapted(load(path, data), data)
    except RecourseError:
        raise
    except ModuleNotFoundError as error:
        raise RecourseError(
            f"{path}: the model needs {error.name}. {_how_to_get(error.name)}"
        ) from error
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise RecourseError(
            f"{path}: can't be read as a model ({_first_line(error)}). Save it again."
        ) from error
    require_output(model, data.config, f"The model in {path}")
    return model


def _choices() -> str:
    suffixes = [*(suffix for reader in READERS for suffix in reader.suffixes), *_CONTAINERS]
    return (
        f"Give the path of a saved model that ends in {', '.join(dict.fromkeys(suffixes))}, or of "
        'an MLflow folder. To have one trained, set `classifier` to "logistic" or "xgboost" in the '
        "config, or call train_classifier."
    )


def _how_to_get(module: str | None) -> str:
    if module in _EXTRAS:
        return f"Install recourse-assets[{_EXTRAS[module]}]."
    return "Install it or, if it is your own code, add its folder to PYTHONPATH."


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


_CONTAINERS: dict[str, Callable[[Path, Dataset], Any]] = {".skops": _skops, ".joblib": _joblib}
"""Formats that hold any library's models."""


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
