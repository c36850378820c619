"""Settings that say how to read a file that could be read in two ways."""

import codecs
from typing import Annotated, Literal

from pydantic import Field, field_validator

from recourse_assets.config.base import Section
from recourse_assets.config.sources import Source

Mark = Literal[".", ","]


class FormatKeys(Section):
    encoding: str = "utf-8"
    delimiter: Annotated[str, Field(pattern=r'^[^"\r\n]$')] | None = None
    decimal: Mark | None = None
    percent: Literal["points", "fraction"] | None = None
    sheet: str | None = None

    @field_validator("encoding")
    @classmethod
    def _is_a_text_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f'unknown encoding {name!r}; try "utf-8" or "cp1252"') from None
        return name

    @property
    def codec(self) -> str:
        """Spreadsheets mark UTF-8 with a byte-order mark, and need one to recognise it."""
        return "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding


class FileFormat(FormatKeys):
    """`[datasets.NAME.format]`, which holds for the table, people files and pair files."""

    files: dict[str, FormatKeys] = {}  # noqa: RUF012
    """Keys for the one file of that name, used in place of the others."""

    def of(self, path: Source) -> FormatKeys:
        return self.files.get(path.name, self)
