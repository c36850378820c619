"""A whole recourse.toml, laid over the built-in datasets and labellers."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import StringConstraints, ValidationError

from recourse_assets.config.base import Section
from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.faults import faults_in_words
from recourse_assets.config.labellers import Labeller
from recourse_assets.config.nightly import NightlySettings
from recourse_assets.config.sources import GivenFrame
from recourse_assets.errors import RecourseError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries data/ inside the package; a checkout keeps it beside the package.
BUNDLED = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"

# Names become partition keys and folders.
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
T = TypeVar("T")


class _File(Section):
    datasets: dict[Name, DatasetConfig] = {}  # noqa: RUF012
    labellers: dict[Name, Labeller] = {}  # noqa: RUF012
    nightly: NightlySettings = NightlySettings()


@dataclass(frozen=True)
class Config:
    """Every dataset and labeller there is; `own_*` are those that the user's file names."""

    path: Path | None
    datasets: Mapping[str, DatasetConfig]
    labellers: Mapping[str, Labeller]
    own_datasets: tuple[str, ...]
    own_labellers: tuple[str, ...]
    nightly: NightlySettings

    def dataset(self, name: str) -> DatasetConfig:
        return self._named("dataset", name, self.datasets)

    def labeller(self, name: str) -> Labeller:
        return self._named("labeller", name, self.labellers)

    def with_frames(
        self, dataset: str, table: GivenFrame | None = None, applicants: GivenFrame | None = None
    ) -> Self:
        """With these in place of whatever the file names as the dataset's sources."""
        sources: dict[str, Any] = {"path": table, "sql": None} if table else {}
        sources |= {"applicants": applicants, "applicants_sql": None} if applicants else {}
        given = self.dataset(dataset).model_copy(update=sources)
        return replace(self, datasets={**self.datasets, dataset: given})

    def _named(self, what: str, name: str, known: Mapping[str, T]) -> T:
        if name not in known:
            raise RecourseError(
                f"There is no {what} {name!r}. Use one of {', '.join(known)}, "
                f"or add [{what}s.{name}] to {self.path or 'recourse.toml'}."
            )
        return known[name]


def find_config(path: str | Path | None = None) -> Path | None:
    """The file given, else $RECOURSE_CONFIG, else ./recourse.toml if there is one."""
    named = path or os.environ.get("RECOURSE_CONFIG")
    if named:
        return Path(named).absolute()
    default = Path("recourse.toml").absolute()
    return default if default.exists() else None


def load_config(path: str | Path | None = None, text: str | None = None) -> Config:
    """`text` stands in for what the file holds."""
    built_in = _File()
    for file in sorted(BUNDLED.glob("*.toml")):
        experts = BUNDLED / "experts" / file.name
        document = _merged(_read_toml(file), _read_toml(experts) if experts.exists() else {})
        part = _validated(document, file)
        built_in.datasets.update(part.datasets)
        built_in.labellers.update(part.labellers)
    found = find_config(path)
    own = _File()
    if found:
        own = _validated(_with_built_ins(_read_toml(found, text), built_in), found)
    return Config(
        path=found,
        datasets={**built_in.datasets, **own.datasets},
        labellers={**built_in.labellers, **own.labellers},
        own_datasets=tuple(own.datasets),
        own_labellers=tuple(own.labellers),
        nightly=own.nightly,
    )


def config_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RecourseError(f"{path}: can't read the config: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise RecourseError(f"{path}: not valid TOML in UTF-8: {error}.") from error


def _read_toml(path: Path, text: str | None = None) -> dict[str, Any]:
    try:
        return tomllib.loads(config_text(path) if text is None else text)
    except tomllib.TOMLDecodeError as error:
        raise RecourseError(f"{path}: not valid TOML in UTF-8: {error}.") from error


def _with_built_ins(document: dict[str, Any], built_in: _File) -> dict[str, Any]:
    """An entry that has a built-in's name, and no source of its own, only adjusts the built-in."""
    for table, sources in (("datasets", {"path", "sql"}), ("labellers", {"kind"})):
        entries, defaults = document.get(table), getattr(built_in, table)
        if not isinstance(entries, dict):
            continue
        for name, entry in entries.items():
            if name in defaults and isinstance(entry, dict) and sources.isdisjoint(entry):
                base = defaults[name].model_dump(mode="json", by_alias=True, exclude_unset=True)
                entries[name] = _merged(base, entry)
    return document


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _validated(document: dict[str, Any], path: Path) -> _File:
    try:
        return _File.model_validate(document, context={"folder": path.parent})
    except ValidationError as error:
        raise RecourseError(f"{path}:\n{faults_in_words(error, document)}") from error
