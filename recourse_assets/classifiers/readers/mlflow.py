"""An MLflow model's folder. It is read as its flavour's model, or else is opaque."""

import os
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from recourse_assets.classifiers.readers.base import Reader
from recourse_assets.classifiers.readers.functions import as_model
from recourse_assets.classifiers.readers.onnx import OnnxReader
from recourse_assets.classifiers.readers.xgboost import XGBoostReader
from recourse_assets.classifiers.structure import library_class
from recourse_assets.datasets.dataset import Dataset

_PLAIN_FILES = {"xgboost": XGBoostReader(), "onnx": OnnxReader()}
"""Flavours that hold the library's own file, to which the dataset's settings for it apply."""
_NATIVE = ("sklearn", "lightgbm", "catboost")


class MlflowReader(Reader):
    def opens(self, path: Path) -> bool:
        return (path / "MLmodel").is_file()

    def load(self, path: Path, data: Dataset) -> Any:
        import yaml

        flavours = yaml.safe_load((path / "MLmodel").read_bytes())["flavors"]
        for name in flavours.keys() & _PLAIN_FILES.keys():
            return _PLAIN_FILES[name].load(path / flavours[name]["data"], data)
        warnings.warn(
            f"{path}: an MLflow model's pickles run code as it loads. Use only a folder whose "
            "every author you trust.",
            stacklevel=2,
        )
        os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
        flavour = next((name for name in _NATIVE if name in flavours), "pyfunc")
        # An absolute path can't be taken for the address of a tracking server or a registry.
        return import_module(f"mlflow.{flavour}").load_model(str(path.resolve()))

    def recognises(self, model: Any) -> bool:
        return library_class(model, "mlflow") == "PyFuncModel"

    def adapt(self, model: Any, data: Dataset) -> Any:
        what, schema = "an MLflow pyfunc model", model.metadata.get_input_schema()
        if schema is None:
            return as_model(model.predict, what, data)
        if schema.is_tensor_spec():
            tensor = schema.inputs[0]
            width = tensor.shape[-1]
            return as_model(lambda rows: model.predict(rows.astype(tensor.type)), what, data, width)
        names = schema.input_names() if schema.has_input_names() else None
        types = schema.pandas_types()

        def call(rows: Any) -> Any:
            """MLflow refuses a column whose type isn't the signature's, even int64 for a double."""
            return model.predict(rows.astype(dict(zip(names or rows, types, strict=True))))

        return as_model(call, what, data, names)
