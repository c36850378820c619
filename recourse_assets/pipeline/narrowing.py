"""Settings cut down to some of their keys, so that reading any other is an error."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from recourse_assets.formulas.parsing import Formula
from recourse_assets.storage.fingerprints import file_digest

T = TypeVar("T")


class UndeclaredError(Exception):
    """A bug. It is no AttributeError or KeyError, which a caller might take for an absence."""

    def __init__(self, what: str) -> None:
        super().__init__(f"This step reads {what}, so declare that in pipeline/graph.py.")


class Withheld:
    """Stands in for a table or a column that a step doesn't declare."""

    def __init__(self, what: str) -> None:
        self._what = what

    def __getattr__(self, name: str) -> Any:
        raise UndeclaredError(self._what)

    __getitem__ = __getattr__


def narrowed(settings: T, keys: Iterable[str]) -> T:
    """A section, or a dict of them, with only these dotted keys. Its methods work as before."""
    paths = [key.partition(".") for key in keys]
    kept = {}
    for name, value in dict(cast(Any, settings)).items():
        if below := [rest for first, _, rest in paths if first in (name, "*")]:
            kept[name] = narrowed(value, below) if all(below) and value is not None else value
    if not isinstance(settings, BaseModel):
        return cast(T, kept)
    stated = settings.model_fields_set & set(kept)
    section = _guarded(type(settings)).model_construct(stated, **kept)
    for name in vars(section).keys() - kept.keys():
        del vars(section)[name]  # The default would pass for the user's value.
    return cast(T, section)


def by_content(settings: Any) -> Any:
    """For a fingerprint: plain values, with the digest of its file in place of each path."""
    match settings:
        case BaseModel() | dict():
            return {name: by_content(value) for name, value in dict(settings).items()}
        case tuple():
            return list(map(by_content, settings))
        case Formula():
            return settings.text
        case Path():
            return file_digest(settings)
    return settings


@cache
def _guarded(section: type[BaseModel]) -> type[BaseModel]:
    def missing(self: BaseModel, name: str) -> Any:
        if name in section.model_fields:
            raise UndeclaredError(f"the key {name!r} of {section.__name__}")
        return section.__getattr__(self, name)  # type: ignore[attr-defined]

    return type(section.__name__, (section,), {"__getattr__": missing, "__module__": __name__})
