"""One reader a model library. To add a library, write its `Reader` and list it here."""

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
    return reader_of(model).adapt(model, data)
