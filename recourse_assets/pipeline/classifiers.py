"""`classifier`: a model trained here, or the digest of the user's own file."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from math import isclose
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from recourse_assets.classifiers.files import (
    classifier_from_bytes,
    classifier_to_bytes,
    load_classifier,
)
from recourse_assets.classifiers.quality import favourable_class
from recourse_assets.classifiers.reading import on_any_row, read_model
from recourse_assets.classifiers.recorded import compare_recorded, unchecked
from recourse_assets.config.decision import as_written
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.decision.approval import Decision
from recourse_assets.decision.quality import holdout_quality
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.graph import SAME_SCORES, TABLE
from recourse_assets.pipeline.narrowing import by_content, narrowed
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.recipes import Recipe, is_fresh, refresh
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets.storage.artifacts import Artifact, Contents, Verdict
from recourse_assets.storage.fingerprints import code_version, file_digest, fingerprint

MODEL = "model.skops"
SAMPLE = "sample_scores"
_SCORE_KEYS = {"score", "output", "approve", "xgboost", "inputs"}
"""The settings that change what the same model scores."""


@dataclass(frozen=True)
class Classifier:
    model: Any
    favourable: int
    """Its column of `predict_proba`."""

    def decision(self, data: Dataset) -> Decision:
        return Decision(read_model(self.model, data, self.favourable), data)


def _origin(scope: Scope) -> str:
    """What the model itself comes from. Judging it by another cutoff makes no new model."""
    source = scope.settings.classifier
    if isinstance(source, Path):
        return file_digest(source)
    table = scope.get("raw_dataset").version_of(*TABLE)
    settings = narrowed(scope.settings, ["seed", "inputs", "derived"])
    training = [source, table, by_content(scope.features()), by_content(settings)]
    return fingerprint(training, version("scikit-learn"), code_version("classifiers.trainers"))


def _classifier(scope: Scope) -> Artifact:
    discard_unless(scope, lambda stored: _scores_as_it_did(scope, stored))
    return refresh(scope, lambda: _contents(scope))


CLASSIFIER = Recipe(
    _classifier, also=lambda scope: [version("scikit-learn"), scope.settings.states_cutoff]
)


def _contents(scope: Scope) -> Contents:
    data, origin = stored_dataset(scope), _origin(scope)
    source = data.config.classifier
    if isinstance(source, Path):
        model, files = load_classifier(source, data), {}
    else:
        from recourse_assets.classifiers.trainers import train_classifier

        model = train_classifier(data)
        files = {MODEL: classifier_to_bytes(model)}
    scorer, rows = read_model(model, data), scope.get("raw_dataset").table("recorded_scores")
    decision, comparison, tables = Decision(scorer, data), unchecked(data), {}
    if isinstance(source, Path) or len(rows):
        comparison = compare_recorded(scorer, rows, data)
        tables[SAMPLE] = pd.DataFrame({"score": scorer.score(data.reference.rows)})
    favourable = favourable_class(on_any_row(model, data), data)
    facts = {
        "model": Path(source).name,
        "origin": origin,
        "favourable_column": favourable,
        "cutoff": as_written(decision.cutoff),
        "recorded_scores": comparison.message,
        "notes": _threshold_notes(decision),
    }
    settings = data.config.model_dump(include=_SCORE_KEYS, exclude_defaults=True)
    if scorer.threshold is not None:
        settings["uses_own_threshold"] = not data.config.states_cutoff
    return Contents(
        tables=tables,
        files=files,
        facts=facts | holdout_quality(decision),
        checks={SAME_SCORES: Verdict(comparison.agrees, comparison.message)},
        # The same model never gives the same skops bytes twice.
        version=fingerprint(
            origin, favourable, *sorted(settings.items()), *["refused"] * (not comparison.agrees)
        ),
    )


def _threshold_notes(decision: Decision) -> list[str]:
    scorer, stated = decision.scorer, as_written(decision.cutoff)
    if scorer.threshold is None:
        return []
    own = scorer.sign * scorer.threshold
    if not isinstance(stated, str) and isclose(own, stated):
        return []
    return [
        f"The classifier of {decision.data.name} has its own threshold, {own:g}, but the config's "
        f"cutoff, {stated}, is used. Remove `cutoff` to decide as the classifier does."
    ]


def _scores_as_it_did(scope: Scope, stored: Artifact) -> bool:
    data = stored_dataset(scope)
    scores = read_model(data.config.classifier, data).score(data.reference.rows)
    return same_scores(scores, stored.table(SAMPLE)["score"])


def discard_unless(scope: Scope, holds: Callable[[Artifact], bool]) -> None:
    """Removes a fresh artifact that the user's model no longer bears out.

    A saved model may import code, which can change while its file stays the same.
    """
    if isinstance(scope.settings.classifier, Path) and is_fresh(scope):
        artifacts, key = scope.project.artifacts, scope.key(scope.step.name)
        if not holds(artifacts.get(key)):
            artifacts.remove(key)


def same_scores(today: ArrayLike, stored: ArrayLike) -> bool:
    return np.allclose(today, stored, rtol=1e-6, atol=1e-6, equal_nan=True)


def stored_classifier(partition: Partition, data: Dataset) -> Classifier:
    stored, source = partition.get("classifier"), partition.settings.classifier
    if (verdict := stored.checks.get(SAME_SCORES)) and not verdict.passed:
        raise RecourseError(verdict.message)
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
