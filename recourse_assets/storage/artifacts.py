"""Stored results, under any fsspec URL.

An artifact is a folder with a manifest. Its other files are named after their contents and the
manifest is written last, so a reader always sees one whole version, whoever else is writing.
"""

import io
import json
import posixpath
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import fsspec
import pandas as pd
from pydantic import BaseModel
from pydantic_core import to_json

from recourse_assets.config.sources import Url
from recourse_assets.errors import RecourseError
from recourse_assets.storage.atomic import write_atomically
from recourse_assets.storage.fingerprints import digest, fingerprint
from recourse_assets.storage.urls import file_system, reaching

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
FAILURE = "failure.txt"
# Another run may still be reading a version that was replaced, or writing the next one.
KEEP_UNUSED_FILES = timedelta(hours=1)

Key = tuple[str, ...]
"""The asset's name, then the dataset and the labeller where it has them."""


class ArtifactUnavailableError(RecourseError):
    """An input is missing or damaged, and building it again would put that right."""


@dataclass(frozen=True)
class Verdict:
    """The outcome of one check of an artifact."""

    passed: bool
    message: str


@dataclass(frozen=True)
class Contents:
    """What a step computed. `facts` are small values for people: counts, metrics, notes."""

    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)
    checks: Mapping[str, Verdict] = field(default_factory=dict)
    skipped: str | None = None
    complete: bool = True
    """An incomplete artifact can be read, but is never reused in place of building it again."""
    version: str | None = None
    """By default a digest of the files, so that an equal result changes nothing downstream."""


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    fingerprint: str | None
    version: str
    created: datetime
    digests: dict[str, str]
    facts: dict[str, Any]
    checks: dict[str, Verdict]
    skipped: str | None


@dataclass(frozen=True)
class Artifact:
    store: "ArtifactStore"
    key: Key
    manifest: Manifest
    reused: bool = True
    this_run: Mapping[str, Any] = field(default_factory=dict)
    """Figures about getting it this time, such as money spent, which a reuse must not repeat."""

    @property
    def facts(self) -> dict[str, Any]:
        return self.manifest.facts

    @property
    def checks(self) -> dict[str, Verdict]:
        return self.manifest.checks

    @property
    def skipped(self) -> str | None:
        return self.manifest.skipped

    @property
    def version(self) -> str:
        return self.manifest.version

    @property
    def table_names(self) -> list[str]:
        names = self.manifest.digests
        return [name.removesuffix(".parquet") for name in names if name.endswith(".parquet")]

    def version_of(self, *names: str) -> list[str]:
        """For a step that reads only some of the files."""
        return [self.manifest.digests[name] for name in names]

    def path(self, name: str) -> str:
        stem, suffix = posixpath.splitext(name)
        return self.store.path(*self.key, f"{stem}-{self.manifest.digests[name][:16]}{suffix}")

    def file(self, name: str) -> bytes:
        with suppress(FileNotFoundError):
            content: bytes = self.store.files.cat_file(self.path(name))
            if digest(content) == self.manifest.digests[name]:
                return content
        raise ArtifactUnavailableError(
            f"{self.path(name)} is damaged. `recourse run` builds {self.key[0]} again."
        )

    def table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return pd.read_parquet(io.BytesIO(self.file(f"{name}.parquet")), columns=columns)

    def is_intact(self) -> bool:
        try:
            for name in self.manifest.digests:
                self.file(name)
        except ArtifactUnavailableError:
            return False
        return True


def required(artifact: Artifact | None, key: Key) -> Artifact:
    if artifact is None:
        raise ArtifactUnavailableError(
            f"{key[0]} is not stored for {' / '.join(key[1:])}. "
            "Materialise it first, or use `recourse run`."
        )
    return artifact


def _opened(place: Url) -> tuple[fsspec.AbstractFileSystem, str]:
    """Asks at once, so that a wrong address or key is told plainly, and not in some later step."""
    files, root = file_system(place)
    with suppress(FileNotFoundError):
        files.ls(root)
    return files, root


class ArtifactStore:
    def __init__(self, url: str) -> None:
        place = Url(url)
        self.files, self._root = reaching(
            place, partial(_opened, place), f"Can't keep artifacts under {place}"
        )

    def path(self, *parts: str) -> str:
        return posixpath.join(self._root, *parts)

    def find(self, key: Key) -> Artifact | None:
        """What is stored, or None where nothing is or the manifest is damaged."""
        try:
            document = json.loads(self.files.cat_file(self.path(*key, MANIFEST)))
            if document["format_version"] <= FORMAT_VERSION:
                return Artifact(self, key, Manifest.model_validate(document))
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None
        raise RecourseError(
            f"{self.path(*key)} has format {document['format_version']}, and this release reads "
            f"up to {FORMAT_VERSION}. Upgrade recourse-assets."
        )

    def get(self, key: Key) -> Artifact:
        return required(self.find(key), key)

    def fresh(self, key: Key, inputs: str) -> Artifact | None:
        """What is stored, if it was built from these inputs and is whole."""
        stored = self.find(key)
        matches = stored and stored.manifest.fingerprint == inputs and stored.is_intact()
        return stored if matches else None

    def refresh(self, key: Key, inputs: str, build: Callable[[], Contents]) -> Artifact:
        return self.fresh(key, inputs) or self.write(key, inputs, build())

    def write(self, key: Key, inputs: str, contents: Contents) -> Artifact:
        files = {f"{name}.parquet": table.to_parquet() for name, table in contents.tables.items()}
        files.update(contents.files)
        facts = to_json(contents.facts, inf_nan_mode="null", fallback=lambda value: value.tolist())
        digests = {name: digest(content) for name, content in files.items()}
        manifest = Manifest(
            fingerprint=inputs if contents.complete else None,
            created=datetime.now(UTC),
            version=contents.version or fingerprint(digests, contents.skipped),
            digests=digests,
            facts=json.loads(facts),
            checks=dict(contents.checks),
            skipped=contents.skipped,
        )
        artifact = Artifact(self, key, manifest, reused=False)
        replaced = self.find(key)
        for name, content in files.items():
            write_atomically(artifact.path(name), content, self.files)
        document = manifest.model_dump_json(indent=1).encode()
        write_atomically(self.path(*key, MANIFEST), document, self.files)
        self._remove_unused_files(key, [artifact, *filter(None, [replaced])])
        return artifact

    def children(self, key: Key) -> list[str]:
        """The names of the folders under `key`, sorted."""
        return sorted(posixpath.basename(path) for path in self._entries(key, "directory"))

    def remove(self, key: Key) -> None:
        with suppress(FileNotFoundError):
            self.files.rm(self.path(*key), recursive=True)

    def failure(self, key: Key) -> str | None:
        """Why the last attempt to build `key` failed, if it did."""
        try:
            return str(self.files.read_text(self.path(*key, FAILURE), "utf-8", errors="replace"))
        except FileNotFoundError:
            return None

    def record_failure(self, key: Key, message: str) -> None:
        # A full disk must not hide the error that is being recorded.
        with suppress(OSError):
            write_atomically(self.path(*key, FAILURE), message.encode(), self.files)

    def clear_failure(self, key: Key) -> None:
        self.remove((*key, FAILURE))

    def _entries(self, key: Key, kind: str) -> list[str]:
        try:
            entries = self.files.ls(self.path(*key), detail=True)
        except FileNotFoundError:
            return []
        return [entry["name"].rstrip("/") for entry in entries if entry["type"] == kind]

    def _remove_unused_files(self, key: Key, in_use: list[Artifact]) -> None:
        used = {artifact.path(name) for artifact in in_use for name in artifact.manifest.digests}
        for path in set(self._entries(key, "file")) - used:
            with suppress(FileNotFoundError, NotImplementedError):
                if datetime.now(UTC) - self.files.modified(path) > KEEP_UNUSED_FILES:
                    self.files.rm_file(path)
