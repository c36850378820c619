"""`classifier`: a model trained here, or the digest of the user's own file."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from recourse_assets.classifiers.files import (
    classifier_from_bytes,
    classifier_to_bytes,
    load_classifier,
)
from recourse_assets.classifiers.quality import favourable_class, holdout_quality
from recourse_assets.classifiers.reading import on_any_row
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.graph import TABLE
from recourse_assets.pipeline.narrowing import by_content, narrowed
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.recipes import Recipe, storing
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets.storage.artifacts import Contents
from recourse_assets.storage.fingerprints import code_version, file_digest, fingerprint

MODEL = "model.skops"
_SCORE_KEYS = {"score", "output", "approve", "xgboost", "inputs"}
"""The settings that change what the same model scores."""


@dataclass(frozen=True)
class Classifier:
    model: Any
    favourable: int
    """Its column of `predict_proba`."""


def _origin(scope: Scope) -> str:
    """What the model itself comes from. Judging it by another cutoff makes no new model."""
    source = scope.settings.classifier
    if isinstance(source, Path):
        return file_digest(source)
    table = scope.get("raw_dataset").version_of(*TABLE)
    settings = narrowed(scope.settings, ["seed", "inputs", "derived"])
    training = [source, table, by_content(scope.features()), by_content(settings)]
    return fingerprint(training, version("scikit-learn"), code_version("classifiers.trainers"))


def _contents(scope: Scope) -> Contents:
    data, origin = stored_dataset(scope), _origin(scope)
    source = data.config.classifier
    if isinstance(source, Path):
        model, files = on_any_row(load_classifier(source, data), data), {}
    else:
        from recourse_assets.classifiers.trainers import train_classifier

        model = train_classifier(data)
        files = {MODEL: classifier_to_bytes(model)}
    favourable = favourable_class(model, data)
    facts = {"model": Path(source).name, "origin": origin, "favourable_column": favourable}
    settings = data.config.model_dump(include=_SCORE_KEYS, exclude_defaults=True)
    return Contents(
        files=files,
        facts=facts | holdout_quality(model, data, favourable),
        # The same model never gives the same skops bytes twice.
        version=fingerprint(origin, favourable, *sorted(settings.items())),
    )


CLASSIFIER = Recipe(storing(_contents), also=lambda scope: version("scikit-learn"))


def stored_classifier(partition: Partition, data: Dataset) -> Classifier:
    stored, source = partition.get("classifier"), partition.settings.classifier
    if MODEL in stored.manifest.digests:
        model = classifier_from_bytes(stored.file(MODEL))
    elif isinstance(source, Path) and file_digest(source) == stored.facts["origin"]:
        model = load_classifier(source, data)
    else:
        raise RecourseError(
            f"The classifier of {partition.dataset} has changed since it was materialised. "
            "Materialise it again, or use `recourse run`."
        )
    return Classifier(model, stored.facts["favourable_column"])
