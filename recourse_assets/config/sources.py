"""Where rows come from. A source's `str` and `name` are for people, and never hold a secret."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, field_validator

from recourse_assets.config.base import Section, beside_config

_SCHEME = re.compile(r"[A-Za-z][\w+.-]+(://|::)")
_LOGIN = re.compile(r"(?<=://)(?:(?!::\w+://)[^?])*@|(?<=://)[^/]*@")
_QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/""", re.DOTALL)


@dataclass(frozen=True)
class Url:
    """A file or a folder that fsspec can reach."""

    text: str = field(repr=False)

    def __str__(self) -> str:
        return re.sub(r"\?.*", "", _LOGIN.sub("", self.text))

    @property
    def name(self) -> str:
        return PurePosixPath(str(self).partition("://")[2].partition("::")[0]).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix


class Query(Section):
    url_env: str = Field(pattern=r"^[A-Za-z_]\w*$")
    query: str

    def __str__(self) -> str:
        return f"the query on ${self.url_env}"

    @property
    def name(self) -> str:
        return str(self)

    @field_validator("url_env", mode="before")
    @classmethod
    def _is_not_the_url(cls, name: Any) -> Any:
        if "://" in str(name):
            raise ValueError("put the URL in an environment variable, and give its name here")
        return name

    @field_validator("query")
    @classmethod
    def _is_one_select(cls, query: str) -> str:
        """A second statement could end the read-only transaction that the first runs in."""
        bare = _QUOTED_OR_COMMENT.sub(" ", query).rstrip("; \t\r\n")
        if ";" in bare or not re.match(r"[\s(]*(select|with)\b", bare, re.IGNORECASE):
            raise ValueError("the database is only read, so this must be one SELECT statement")
        return query


@dataclass(frozen=True, eq=False)
class GivenFrame:
    """A pandas or polars frame that the caller holds. Without `rows`, it only names the source."""

    name: str
    rows: Any = field(default=None, repr=False)

    def __str__(self) -> str:
        return self.name


Source = Path | Url | Query | GivenFrame


def located(place: str | os.PathLike[str]) -> Path | Url:
    return Url(place) if isinstance(place, str) and _SCHEME.match(place) else Path(place)


def _checked(value: Any, info: ValidationInfo) -> Path | Url | GivenFrame:
    if isinstance(value, str | os.PathLike):
        value = located(value)
    if isinstance(value, Path):
        return beside_config(value, info)
    if isinstance(value, Url | GivenFrame):
        return value
    raise ValueError("should be a path or a URL in quotes")


Place = Annotated[
    Path | Url | GivenFrame,
    PlainValidator(_checked),
    PlainSerializer(lambda place: place if isinstance(place, Path) else str(place)),
]
"""A path that is relative to the config, or a URL. Code may put a frame in its stead."""
