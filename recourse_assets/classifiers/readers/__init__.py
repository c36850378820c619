"""One reader a model library. To add a library, write its `Reader` and list it here."""

from inspect import ismethod
from typing import Any

from recourse_assets.classifiers.readers.base import Reader
from recourse_assets.classifiers.readers.catboost import CatBoostReader
from recourse_assets.classifiers.readers.functions import FunctionReader
from recourse_assets.classifiers.readers.interpret import InterpretReader
from recourse_assets.classifiers.readers.lightgbm import LightGBMReader
from recourse_assets.classifiers.readers.mlflow import MlflowReader
from recourse_assets.classifiers.readers.onnx import OnnxReader
from recourse_assets.classifiers.readers.optbinning import OptBinningReader
from recourse_assets.classifiers.readers.points import PointsReader
from recourse_assets.classifiers.readers.sklearn import ScikitLearnReader
from recourse_assets.classifiers.readers.torch import TorchReader
from recourse_assets.classifiers.readers.xgboost import XGBoostReader
from recourse_assets.datasets.dataset import Dataset

READERS: tuple[Reader, ...] = (
    CatBoostReader(),
    XGBoostReader(),
    LightGBMReader(),
    ScikitLearnReader(),
    OptBinningReader(),
    InterpretReader(),
    PointsReader(),
    OnnxReader(),
    MlflowReader(),
    TorchReader(),
    FunctionReader(),
)
"""The first that recognises a model, or opens a file, gets it."""
UNKNOWN = Reader()


def reader_of(model: Any) -> Reader:
    return next((reader for reader in READERS if reader.recognises(model)), UNKNOWN)


def adapted(model: Any, data: Dataset) -> Any:
    """Any model that a reader recognises, with scikit-learn's interface."""
    model = model.__self__ if _stands_for_its_model(model) else model
    return reader_of(model).adapt(model, data)


def _stands_for_its_model(method: Any) -> bool:
    """The model knows its columns and can be read, which its method as a function does not."""
    if not ismethod(method):
        return False
    if hasattr(method.__self__, "predict_proba"):
        return method.__name__ == "predict_proba"
    return method.__name__ == "predict" and reader_of(method.__self__) is not UNKNOWN
