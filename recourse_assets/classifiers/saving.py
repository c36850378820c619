"""Writing a model to a file, in the safest form that gives the same scores when read."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from recourse_assets.classifiers.files import TRUSTED_TYPES
from recourse_assets.classifiers.readers import reader_of
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError


@dataclass(frozen=True)
class SavedModel:
    path: Path
    trusted_types: list[str]
    """What a skops file holds beyond the types of the supported libraries."""

    @property
    def runs_code(self) -> bool:
        """Whether loading it could run whatever its author chose. MLflow's folders hold pickles."""
        return self.path.suffix == ".joblib" or self.path.is_dir() or bool(self.trusted_types)


def save_model(
    model: Any, data: Dataset, stem: Path, verify: Callable[[SavedModel], None]
) -> SavedModel:
    """`model` may be the path of a saved one, which is copied. `verify` raises if it differs."""
    for write in _ways(model, data):
        try:
            saved = write(stem)
            verify(saved)
            return saved
        except Exception as error:  # Each serialiser fails in its own ways on what it can't hold.
            cause = str(error).strip().partition("\n")[0][:200]
    raise RecourseError(
        f"The model can't be saved so that it gives the same scores ({cause}). Save it with its "
        "own library, and give Planner the path of that file."
    )


def _ways(model: Any, data: Dataset) -> Iterator[Callable[[Path], SavedModel]]:
    if isinstance(model, str | Path):
        yield partial(_copy, Path(model), list(data.config.trusted_types))
    else:
        yield lambda stem: SavedModel(reader_of(model).save(model, stem), [])
        yield partial(_skops, model)
        yield partial(_joblib, model)


def _copy(source: Path, trusted_types: list[str], stem: Path) -> SavedModel:
    if source.is_dir():
        return SavedModel(shutil.copytree(source, stem), [])
    target = Path(shutil.copyfile(source, stem.with_suffix(source.suffix.lower())))
    return SavedModel(target, trusted_types if target.suffix == ".skops" else [])


def _skops(model: Any, stem: Path) -> SavedModel:
    import skops.io

    skops.io.dump(model, path := stem.with_suffix(".skops"))
    return SavedModel(path, sorted({*skops.io.get_untrusted_types(file=path)} - {*TRUSTED_TYPES}))


def _joblib(model: Any, stem: Path) -> SavedModel:
    import joblib

    joblib.dump(model, path := stem.with_suffix(".joblib"))
    return SavedModel(path, [])
