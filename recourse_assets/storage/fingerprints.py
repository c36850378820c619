"""Digests that change whenever something that an artifact depends on changes."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from recourse_assets.errors import RecourseError

_PACKAGE = Path(__file__).parents[1]
# Parsing every module would add half a second to each command.
_IMPORT = re.compile(r"^ *from recourse_assets\.([\w.]+) import (\([^)]*|.*)", re.MULTILINE)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def fingerprint(*inputs: Any) -> str:
    """Of anything that pydantic can write as JSON. The order of keys counts."""
    return digest(to_json(inputs))


def file_digest(path: Path) -> str:
    """Of a file, or of all the files in a folder but Python's caches."""
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.is_file())
        kept = {file.relative_to(path): file for file in files}
        return fingerprint(
            {str(name): file_digest(kept[name]) for name in kept if "__pycache__" not in name.parts}
        )
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise RecourseError(
            f"{path}: {error.strerror}. Paths in the config are relative to the config file."
        ) from error


@cache
def code_version(*modules: str) -> str:
    """Of the source of these modules and all that they import, so that nobody has to raise it."""
    return fingerprint([digest(_source(module)) for module in modules_behind(*modules)])


def modules_behind(*modules: str) -> list[str]:
    """These, and those of this package that they import, however indirectly."""
    found, waiting = set(), set(modules)
    while waiting:
        found.add(module := waiting.pop())
        waiting |= _imported_by(module) - found
    return sorted(found)


@cache
def _imported_by(module: str) -> set[str]:
    imported = set()
    for parent, names in _IMPORT.findall(_source(module).decode()):
        imported.add(parent)
        if _folder(parent).is_dir():
            children = (f"{parent}.{name}" for name in re.findall(r"\w+", names))
            imported |= {child for child in children if _file(child).is_file()}
    return imported


@cache
def _source(module: str) -> bytes:
    if not _file(module).is_file():
        raise ModuleNotFoundError(f"There is no module recourse_assets.{module}")
    return _file(module).read_bytes()


def _file(module: str) -> Path:
    package = _folder(module) / "__init__.py"
    return package if package.is_file() else _folder(module).with_suffix(".py")


def _folder(module: str) -> Path:
    return _PACKAGE.joinpath(*module.split("."))
