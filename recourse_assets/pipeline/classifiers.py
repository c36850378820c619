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
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.tables import TABLE, schema_of, stored_dataset
from recourse_assets.storage.artifacts import Artifact, Contents
from recourse_assets.storage.fingerprints import code_version, file_digest, fingerprint

MODEL = "model.skops"
_SCORE_KEYS = {"score", "approve", "xgboost"}
"""The settings that change what the same model scores."""


@dataclass(frozen=True)
class Classifier:
    model: Any
    favourable: int
    """Its column of `predict_proba`."""


def classifier(at: Partition) -> Artifact:
    raw, source = at.get("raw_dataset"), at.settings.classifier
    training = [
        raw.version_of(*TABLE),
        schema_of(raw, "kind", "levels", "action"),
        at.settings.model_dump(include={"seed", "inputs", "derived"}),
        version("scikit-learn"),
        code_version("classifiers/trainers", "classifiers/directions"),
    ]
    origin = file_digest(source) if isinstance(source, Path) else fingerprint(source, training)
    reading = at.settings.model_dump(
        include={"cutoff", "favourable_class", "trusted_types", *_SCORE_KEYS}
    )
    code = code_version("datasets", "classifiers", "pipeline/classifiers")
    inputs = [origin, training, reading, code]
    return at.refresh("classifier", inputs, lambda: _contents(stored_dataset(at), origin))


def _contents(data: Dataset, origin: str) -> Contents:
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


def stored_classifier(at: Partition, data: Dataset) -> Classifier:
    stored, source = at.get("classifier"), at.settings.classifier
    if MODEL in stored.manifest.digests:
        model = classifier_from_bytes(stored.file(MODEL))
    elif isinstance(source, Path) and file_digest(source) == stored.facts["origin"]:
        model = load_classifier(source, data)
    else:
        raise RecourseError(
            f"The classifier of {at.dataset} has changed since it was materialised. "
            "Materialise it again, or use `recourse run`."
        )
    return Classifier(model, stored.facts["favourable_column"])
