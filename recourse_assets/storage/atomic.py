"""Writes that either happen whole or not at all."""

import posixpath
import uuid
from contextlib import suppress
from pathlib import Path

from fsspec import AbstractFileSystem, filesystem


def write_atomically(
    path: str | Path, content: bytes, files: AbstractFileSystem | None = None
) -> None:
    files = files or filesystem("file")
    target = path.absolute().as_posix() if isinstance(path, Path) else path
    if getattr(files, "fs", files).async_impl:  # A wrapper, such as dir::, holds the real one.
        # An object store writes whole objects anyway, and its move takes brackets for a pattern.
        files.pipe_file(target, content)
        return
    draft = f"{target}.{uuid.uuid4().hex}.part"
    files.makedirs(posixpath.dirname(target), exist_ok=True)
    try:
        files.pipe_file(draft, content)
        files.mv(draft, target)
    finally:
        with suppress(FileNotFoundError):
            files.rm_file(draft)
