"""Pydantic's findings about a config, in the words of the TOML file."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError

from recourse_assets.config.base import Section

_MOST_SHOWN = 20
_PLAIN_WORDS = {
    "missing": "this key is required",
    "union_tag_not_found": "the key `kind` is required",
    "model_type": "should be a table, such as { key = value }",
    "dict_type": "should be a table, such as { key = value }",
    "tuple_type": "should be a list, such as [1, 2]",
    "path_type": "should be a path in quotes",
}


def faults_in_words(error: ValidationError, document: Mapping[str, Any]) -> str:
    """A line for each place at fault. A value that fits no form of a key gets the deepest fault."""
    lines: dict[str, str] = {}
    for fault in error.errors():
        lines.setdefault(_place(fault, document), _advice(fault))
    shown = [
        f"  {place}: {advice}" if place else f"  {advice}"
        for place, advice in list(lines.items())[:_MOST_SHOWN]
        if "should be" not in advice or not any(other.startswith(f"{place}.") for other in lines)
    ]
    if len(lines) > _MOST_SHOWN:
        shown.append(f"  and {len(lines) - _MOST_SHOWN} more")
    return "\n".join(shown)


def _place(fault: Mapping[str, Any], document: Any) -> str:
    """The dotted key, without the names that pydantic gives to the forms of a union."""
    keys = []
    for position, part in enumerate(fault["loc"], start=1):
        if isinstance(document, dict) and part in document:
            document = document[part]
        elif isinstance(document, list) and isinstance(part, int) and part < len(document):
            document, part = document[part], part + 1
        elif fault["type"] != "missing" or position < len(fault["loc"]):
            continue
        keys.append(str(part) if re.fullmatch(r"[\w-]+", str(part)) else f'"{part}"')
    return ".".join(keys)


def _advice(fault: Mapping[str, Any]) -> str:
    kind, last = fault["type"], (None, *fault["loc"])[-1]
    if kind == "extra_forbidden":
        keys = set(_keys(Section)) - {"is_action"}
        if last in keys:
            return "this key belongs under another [heading]; move it or remove it"
        close = get_close_matches(str(last), sorted(keys), n=1)
        return f"unknown key; did you mean {close[0]}?" if close else "unknown key; remove it"
    if last == "[key]":
        return "a name is up to 64 letters, digits, - and _, and starts with a letter or digit"
    if last == "bool":  # The first form of a key that takes any cell's value.
        return "should be one number, or one text in quotes"
    if kind == "union_tag_invalid":
        return f"kind should be one of {fault['ctx']['expected_tags']}"
    if kind == "value_error":
        return fault["msg"].removeprefix("Value error, ")
    advice = _PLAIN_WORDS.get(kind) or fault["msg"].removeprefix("Input ")
    given = fault["input"]
    return advice if isinstance(given, dict | list) else f"{advice}; found {given!r:.60}"


def _keys(section: type[BaseModel]) -> Iterator[str]:
    for subsection in section.__subclasses__():
        yield from (field.alias or name for name, field in subsection.model_fields.items())
        yield from _keys(subsection)
