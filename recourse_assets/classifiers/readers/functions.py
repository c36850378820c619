"""A plain function from people to scores, which is also what other opaque models are made into."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.readers.base import Intake, Reader
from recourse_assets.classifiers.structure import Structure, Unreadable
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset


class Function:
    """A function with the part of scikit-learn's interface that plans need."""

    def __init__(
        self, call: Callable[[Any], Any], what: str, columns: Sequence[str] | int | None
    ) -> None:
        self.call, self.what = call, what
        if isinstance(columns, int):
            self.n_features_in_ = columns
        elif columns is not None:
            self.feature_names_in_ = np.array(columns, dtype=object)

    def predict(self, X: Any) -> Floats:
        return np.array(self.call(X), dtype=float)


class ClassifyingFunction(Function):
    classes_: Sequence[Any] = (0, 1)
    gives_logits = False

    def predict_proba(self, X: Any) -> Floats:
        outputs = self.predict(X).reshape(len(X), -1)
        if not self.gives_logits:
            return outputs
        return expit(outputs) if outputs.shape[1] == 1 else softmax(outputs, axis=1)


def as_model(
    call: Callable[[Any], Any],
    what: str,
    data: Dataset,
    columns: Sequence[str] | int | None = None,
) -> Any:
    """`columns` are the names in the frame that `call` takes, or the width of its array."""
    if data.config.score != "probability":
        return Function(call, what, columns)
    model = ClassifyingFunction(call, what, columns)
    model.gives_logits = data.config.output == "logit"
    return model


class FunctionReader(Reader):
    can_be_hashed = False

    def recognises(self, model: Any) -> bool:
        has_methods = hasattr(model, "predict") or hasattr(model, "predict_proba")
        return isinstance(model, Function) or (callable(model) and not has_methods)

    def adapt(self, model: Any, data: Dataset) -> Any:
        return model if isinstance(model, Function) else as_model(model, "a function", data)

    def intake(self, estimator: Any, columns: Sequence[Feature | None]) -> Intake:
        return Intake(only_numbers=hasattr(estimator, "n_features_in_"))

    def structure(self, estimator: Any) -> Structure:
        raise Unreadable(f"it is {estimator.what}")
