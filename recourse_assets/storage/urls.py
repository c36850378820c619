"""Reaching URLs, and telling of a failure without the secrets that they hold."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar
from urllib.parse import unquote

import fsspec

from recourse_assets.config.sources import Url
from recourse_assets.errors import RecourseError

T = TypeVar("T")


def file_system(url: Url) -> tuple[fsspec.AbstractFileSystem, str]:
    """With the path in it. Nothing is remembered, since others write there too."""
    files, path = fsspec.url_to_fs(url.text)
    files.dircache.use_listings_cache = False
    return files, path


def without_secrets(message: str, secrets: Iterable[str | None]) -> str:
    spellings = {each for secret in secrets if secret for each in (secret, unquote(secret))}
    for secret in sorted(spellings, key=len, reverse=True):
        message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
    return " ".join(message.split()).rstrip(".")


def discreetly(attempt: Callable[[], T], explain: Callable[[Exception], str]) -> T:
    """Any library's error becomes a RecourseError that has no cause, since logs print causes."""
    try:
        return attempt()
    except RecourseError:
        raise
    except Exception as error:
        message = explain(error)
    raise RecourseError(message)


def reaching(url: Url, attempt: Callable[[], T], failure: str) -> T:
    """`failure` starts the message, should `attempt` fail."""

    def explain(error: Exception) -> str:
        if isinstance(error, FileNotFoundError):
            return f"{failure}: no such file or folder. Correct the URL."
        # What `str` hides, and its pieces: a library may quote any of them.
        pieces = set(re.split(r"[:/@?&=#]", url.text)) - set(re.split(r"[:/]", str(url)))
        cause = without_secrets(str(error) or type(error).__name__, pieces)
        if isinstance(error, ImportError):
            return f"{failure}: {cause}. Install the library that fsspec needs for this URL."
        return f"{failure}: {cause}. Check the URL, the credentials and that the server is up."

    return discreetly(attempt, explain)
