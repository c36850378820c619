"""Digests that change whenever something that an artifact depends on changes."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from recourse_assets.errors import RecourseError

_PACKAGE = Path(__file__).parents[1]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def fingerprint(*inputs: Any) -> str:
    """Of anything that pydantic can write as JSON. The order of keys counts."""
    return digest(to_json(inputs))


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise RecourseError(
            f"{path}: {error.strerror}. Paths in the config are relative to the config file."
        ) from error


@cache
def code_version(*parts: str) -> str:
    """Of the source of these packages or modules, so that nobody has to remember to raise it."""
    files = [
        file
        for part in parts
        for file in sorted([*_PACKAGE.glob(f"{part}.py"), *(_PACKAGE / part).rglob("*.py")])
    ]
    return fingerprint([file_digest(file) for file in files])
