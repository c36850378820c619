"""An ONNX model, with one matrix for its input or one input a column. It is opaque."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.classifiers.layouts import layout_of
from recourse_assets.classifiers.readers.base import Reader
from recourse_assets.classifiers.readers.functions import ClassifyingFunction, as_model
from recourse_assets.classifiers.structure import library_class
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError

_MAPS = "seq(map("  # skl2onnx gives each row's probabilities as a dict, by class
_NUMPY_NAMES = {"float": "float32", "double": "float64"}


class OnnxReader(Reader):
    suffixes = (".onnx",)

    def load(self, path: Path, data: Dataset) -> Any:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        return onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def save(self, model: Any, stem: Path) -> Path:
        """A session has no public way to give its model back."""
        path = stem.with_suffix(".onnx")
        path.write_bytes(model._model_bytes or Path(model._model_path).read_bytes())
        return path

    def recognises(self, model: Any) -> bool:
        return library_class(model, "onnxruntime") == "InferenceSession"

    def adapt(self, model: Any, data: Dataset) -> Any:
        inputs, output = model.get_inputs(), _score_output(model)
        first = inputs[0]
        is_matrix = len(inputs) == 1 and len(first.shape) == 2 and first.name not in data.X
        stated = first.shape[1] if is_matrix and isinstance(first.shape[1], int) else None
        width = len(layout_of(stated, data.config)) if is_matrix else 1

        def run(feed: dict[str, Any]) -> Any:
            (result,) = model.run([output.name], feed)
            return pd.DataFrame(result) if output.type.startswith(_MAPS) else result

        def call(rows: Any) -> Any:
            if is_matrix:
                return run({first.name: _tensor(rows, first)})
            return run({each.name: _tensor(rows[each.name], each) for each in inputs})

        columns = width if is_matrix else [each.name for each in inputs]
        adapted = as_model(call, "an ONNX model", data, columns)
        if isinstance(adapted, ClassifyingFunction) and output.type.startswith(_MAPS):
            zeros = {each.name: _tensor(np.zeros((1, width)), each) for each in inputs}
            adapted.classes_ = list(run(zeros).columns)
        return adapted

    def stored_name(self, column: str) -> str:
        return re.sub(r"\W", "_", column)


def _score_output(session: Any) -> Any:
    outputs = session.get_outputs()
    kinds = ("tensor(float", "tensor(double", _MAPS)
    scores = [output for output in outputs if output.type.startswith(kinds)]
    if len(scores) != 1:
        raise RecourseError(
            f"The ONNX model has {len(scores)} outputs that could be the score, among "
            f"{', '.join(output.name for output in outputs)}. Export it with one, or give a "
            "function that takes a DataFrame, runs the session and returns the scores."
        )
    return scores[0]


def _tensor(values: Any, declared: Any) -> Any:
    kind = declared.type.removeprefix("tensor(").removesuffix(")")
    shape = (len(values), -1) if len(declared.shape) == 2 else (len(values),)
    if kind == "string":
        cells = np.asarray(values, dtype=object)
        return np.where(pd.isna(cells), "", cells.astype(str)).astype(object).reshape(shape)
    numbers = np.asarray(values, dtype=float).reshape(shape)
    dtype = np.dtype(_NUMPY_NAMES.get(kind, kind))
    if dtype.kind != "f" and not np.array_equal(numbers, numbers.round()):
        raise ValueError(f"the input {declared.name!r} takes only whole numbers")
    return numbers.astype(dtype)
