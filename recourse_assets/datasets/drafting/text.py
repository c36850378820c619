"""A draft as commented TOML."""

from collections.abc import Mapping
from typing import Any

import tomlkit

from recourse_assets.datasets.drafting.rules import Rule

_INTRODUCTION = """\
# Drafted by `recourse init` from column names and values. For each feature, check:
#   description  what plans and labellers call it
#   action       up | down | any | fixed; range = [low, high] and max_step narrow it further,
#                and a category takes moves = { from = ["to", ...] }
#   protected    true keeps it from changing how hard a person's plan is judged to be
"""
_COMMENTS = {
    "unreviewed": "plans and the report carry a warning until you delete this line",
    "id": "carried into plans, never sent to a labeller",
    "group": "whose approval rates are compared",
    "missing": "values that are read as blank",
    "classifier": 'or "logistic", or the path of your saved model',
    "cutoff": "approved when the favourable score is above this",
}
_SUGGESTIONS = {
    "group": '{ column = "sex", advantaged = "male" }  # compare approval rates',
    "applicants": '"today.csv"  # plan for these people instead of the table\'s',
}


def draft_text(
    name: str, entry: Mapping[str, Any], rules: Mapping[str, Rule], left_out: Mapping[str, str]
) -> str:
    table = f"datasets.{name}"
    sections = {key: value for key, value in entry.items() if key == "format"}
    if isinstance(entry.get("missing"), dict):
        sections["missing"] = entry["missing"]
    lines = [_INTRODUCTION, f"[{table}]"]
    lines += [
        _line(key, value, _COMMENTS.get(key))
        for key, value in entry.items()
        if key != "features" and key not in sections
    ]
    lines += [f"# {key} = {text}" for key, text in _SUGGESTIONS.items() if key not in entry]
    if left_out:
        lines += ["", "# Columns left out:"]
        lines += [f"#   {_key(column)}: {why}" for column, why in left_out.items()]
    for section, keys in sections.items():
        comment = f"  # {_COMMENTS[section]}" if section in _COMMENTS else ""
        lines += ["", f"[{table}.{section}]{comment}"]
        lines += [_line(key, value) for key, value in keys.items()]
    for column, keys in entry["features"].items():
        lines += ["", f"[{table}.features.{_key(column)}]"]
        why = {"action": rules[column].why, "max_step": "about one standard deviation"}
        lines += [_line(key, value, why.get(key)) for key, value in keys.items()]
    return "\n".join(lines) + "\n"


def _key(name: str) -> str:
    return tomlkit.key(name).as_string()


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_line(key, item) for key, item in value.items()) + " }"
    return tomlkit.item(value).as_string()


def _line(key: str, value: Any, comment: str | None = None) -> str:
    return f"{_key(key)} = {_value(value)}" + (f"  # {comment}" if comment else "")
