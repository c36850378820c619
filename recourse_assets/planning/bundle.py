"""A bundle: one zip file with all that a planner needs, which checks itself when it is read."""

import io
import json
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.files import load_classifier
from recourse_assets.classifiers.reading import read_model
from recourse_assets.classifiers.saving import SavedModel, save_model
from recourse_assets.costs.base import Cost
from recourse_assets.costs.portable import cost_document, cost_from_document
from recourse_assets.datasets.reference import as_sample
from recourse_assets.datasets.tableless import dataset_document, dataset_from_document
from recourse_assets.decision.approval import Decision
from recourse_assets.errors import RecourseError
from recourse_assets.storage.atomic import write_atomically

FORMAT_VERSION = 1
MANIFEST, PARTS = "manifest.json", "parts.json"
_PROBES = 1000
_RUNS_CODE = "Its model is a pickle or the like, which can run any code as it loads."


@dataclass(frozen=True, eq=False)
class Bundle:
    model: Any
    decision: Decision
    cost: Cost
    background: Floats
    """What reasons compare a person with."""
    overrides: pd.DataFrame | None
    versions: Mapping[str, str]


def write_bundle(bundle: Bundle, path: Path) -> None:
    decision, cost = bundle.decision, cost_document(bundle.cost)
    if cost is None:
        raise RecourseError(
            "A bundle can't hold a cost that is a function of your own. Use a distance, a stated "
            "cost or a learned one."
        )
    dataset = dataset_document(decision.data)
    rows = np.array(dataset["shuffled_rows"][:_PROBES], dtype=float)
    parts = {
        "dataset": dataset,
        "cost": cost,
        "favourable": decision.scorer.favourable,
        "probes": as_sample(_outcomes(decision, rows)),
        "background": as_sample(bundle.background),
        "overrides": None if bundle.overrides is None else _overrides_document(bundle.overrides),
    }

    def verify(saved: SavedModel) -> None:
        with warnings.catch_warnings(action="ignore"):
            _checked_model(saved, parts)

    with TemporaryDirectory() as folder:
        saved = save_model(bundle.model, decision.data, Path(folder, "model"), verify)
        manifest = {
            "format_version": FORMAT_VERSION,
            "dataset": decision.data.name,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": dict(bundle.versions),
            "model": saved.path.name,
            "trusted_types": saved.trusted_types,
            "runs_code": saved.runs_code,
            "rows": _rows_held(bundle, len(dataset["shuffled_rows"])),
        }
        write_atomically(path, _zipped({MANIFEST: manifest, PARTS: parts}, saved.path))


def read_bundle(path: Path) -> Bundle:
    with _opened(path) as archive, TemporaryDirectory() as folder:
        manifest, parts = _manifest(archive, path), json.loads(archive.read(PARTS))
        archive.extractall(folder)
        saved = SavedModel(Path(folder, Path(manifest["model"]).name), manifest["trusted_types"])
        if saved.runs_code:
            warnings.warn(f"{path}: {_RUNS_CODE} Use only a bundle that you trust.", stacklevel=3)
        try:
            model, decision = _checked_model(saved, parts)
        except RecourseError as error:
            raise RecourseError(f"{path}: {str(error).removeprefix(f'{folder}/')}") from error
        filed = parts["overrides"]
        return Bundle(
            model=model,
            decision=decision,
            cost=cost_from_document(parts["cost"], decision.data),
            background=np.array(parts["background"], dtype=float),
            overrides=None if filed is None else pd.DataFrame(**filed),
            versions=manifest["versions"],
        )


def contents_in_words(path: Path) -> str:
    with _opened(path) as archive:
        manifest = _manifest(archive, path)
    return f"{manifest['rows']} {_RUNS_CODE if manifest['runs_code'] else 'It holds no pickle.'}"


def _checked_model(saved: SavedModel, parts: dict[str, Any]) -> tuple[Any, Decision]:
    data = dataset_from_document(
        parts["dataset"], classifier=Path(saved.path.name), trusted_types=saved.trusted_types
    )
    model = load_classifier(saved.path, data.with_derived)
    decision = Decision(read_model(model, data, parts["favourable"]), data)
    stored = np.array(parts["probes"], dtype=float)
    today = _outcomes(decision, np.array(data.reference.sample[: len(stored)], dtype=float))
    differs = ~np.isclose(today, stored, rtol=1e-6, atol=1e-6, equal_nan=True).all(axis=1)
    if differs.any():
        raise RecourseError(
            f"{differs.sum():,} of {len(stored):,} probes are not scored or judged as they were "
            f"when it was saved: one scores {today[differs][0, 0]:.6g}, and scored "
            f"{stored[differs][0, 0]:.6g}. Install the versions of the model's library and code "
            "that it was saved with, or export it again."
        )
    return model, decision


def _outcomes(decision: Decision, rows: Floats) -> Floats:
    assessed = decision.assess(rows)
    sign = decision.scorer.sign
    return np.column_stack([sign * assessed.score, sign * assessed.cutoff, assessed.broken])


def _overrides_document(overrides: pd.DataFrame) -> dict[str, Any]:
    return overrides.astype(object).where(overrides.notna(), None).to_dict("split")


def _rows_held(bundle: Bundle, shuffled: int) -> str:
    ids = (
        "" if bundle.overrides is None else f"the personal rules of {len(bundle.overrides):,} ids, "
    )
    return (
        f"It holds {ids}each column's quantiles, {shuffled:,} rows whose columns were shuffled "
        "apart, and made-up rows that stand for the approved."
    )


def _zipped(documents: Mapping[str, Any], model: Path) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, document in documents.items():
            archive.writestr(name, json.dumps(document, indent=2 if name == MANIFEST else None))
        for path in [model, *sorted(model.rglob("*"))]:
            archive.write(path, path.relative_to(model.parent))
    return content.getvalue()


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except RecourseError:  # It is a ValueError too, and already names its cause.
        raise
    except (FileNotFoundError, IsADirectoryError) as error:
        raise RecourseError(f"{path}: no such file. `recourse export` writes one.") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise RecourseError(
            f"{path} is damaged, or is not a bundle ({error}). Copy or export it again."
        ) from error


def _manifest(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    if manifest["format_version"] > FORMAT_VERSION:
        raise RecourseError(
            f"{path} has format {manifest['format_version']}, and this version reads up to "
            f"{FORMAT_VERSION}. Upgrade recourse-assets."
        )
    return manifest
