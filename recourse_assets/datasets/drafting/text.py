"""A draft as commented TOML, and as lines for the terminal."""

from collections.abc import Mapping
from typing import Any

import tomlkit

from recourse_assets.datasets.drafting.proposal import Proposal

_INTRODUCTION = """\
# Drafted by `recourse init` from column names and values. For each feature, check:
#   description  what plans and labellers call it
#   action       up | down | any | fixed; range = [low, high] and max_step narrow it further,
#                and a category takes moves = { from = ["to", ...] }
#   step         plans end on a multiple of it, or on one of values = [...]
#   protected    true keeps it from changing how hard a person's plan is judged to be
"""
_COMMENTS = {
    "unreviewed": "plans and the report carry a warning until you delete this line",
    "id": "carried into plans, never sent to a labeller",
    "group": "whose approval rates are compared",
    "missing": "read as blank; if your own model was fitted on a code, make it `special`",
    "classifier": 'or "logistic", or the path of your saved model',
    "recorded_score": "the scores that production gave, which the classifier must reproduce",
    "special": "codes that the classifier sees as they are, and that no plan leaves or reaches",
    "max_step": "about one standard deviation",
    "values": "nearly every row holds one of these",
    "columns": "no row has two of these on",
    "comparisons": "raters and models compare only what a plan could ask of someone declined",
    "formula": "gives the table's column, which plans now keep in step",
}
_SUGGESTIONS = {
    "cutoff": "0.5  # approved above this; by default 0.5, or the model's own threshold",
    "group": '{ column = "sex", advantaged = "male" }  # compare approval rates',
    "applicants": '"today.csv"  # plan for these people instead of the table\'s',
}


def draft_text(name: str, entry: Mapping[str, Any], proposal: Proposal) -> str:
    rules, left_out = proposal.rules, proposal.left_out
    table = f"datasets.{name}"
    sections = {key: value for key, value in entry.items() if key == "format"}
    sections["comparisons"] = {"focus": "plans"}
    if isinstance(entry.get("missing"), dict):
        sections["missing"] = entry["missing"]
    lines = [_INTRODUCTION, f"[{table}]"]
    lines += [
        _line(key, value, _COMMENTS.get(key))
        for key, value in entry.items()
        if key not in ("features", "derived", *sections)
    ]
    lines += [f"# {key} = {text}" for key, text in _SUGGESTIONS.items() if key not in entry]
    if "recorded_score" not in entry:
        column = proposal.score_column or "score"
        lines.append("# " + _line("recorded_score", column, _COMMENTS["recorded_score"]))
    if left_out:
        lines += ["", "# Columns left out:"]
        lines += [f"#   {_key(column)}: {why}" for column, why in left_out.items()]
    for section, keys in sections.items():
        comment = f"  # {_COMMENTS[section]}" if section in _COMMENTS else ""
        lines += ["", f"[{table}.{section}]{comment}"]
        lines += [_line(key, value) for key, value in keys.items()]
    for column, keys in entry["features"].items():
        lines += ["", f"[{table}.features.{_key(column)}]"]
        why = _COMMENTS | {"action": rules[column].why}
        lines += [_line(key, value, why.get(key)) for key, value in keys.items()]
    for column, keys in entry.get("derived", {}).items():
        lines += ["", f"[{table}.derived.{_key(column)}]"]
        lines += [_line(key, value, _COMMENTS.get(key)) for key, value in keys.items()]
    return "\n".join(lines) + "\n"


def guesses_in_words(proposal: Proposal) -> list[str]:
    entry, rules, y = proposal.entry, proposal.rules, proposal.data.y
    width = min(40, max(map(len, rules)))
    outcome = f"{entry['target']} = {entry['favourable']}"
    lines = [f"{len(y):,} rows, {y.mean():.0%} of them favourable ({outcome})."]
    lines += [
        f"{column:{width}}  {entry['features'][column]['kind']:8}  {rule.action:5}  {rule.why}"
        for column, rule in rules.items()
    ]
    for name, keys in entry["features"].items():
        if "columns" in keys:
            lines.append(f"One category, {name}: {', '.join(keys['columns'].values())}.")
        if "values" in keys:
            lines.append(f"Plans end only on {', '.join(map(str, keys['values']))} in {name}.")
    for name, keys in entry.get("derived", {}).items():
        lines.append(f"Derived: {name} = {keys['formula']}.")
    lines += [f"Left out {column}: {why}." for column, why in proposal.left_out.items()]
    if "id" in entry:
        lines.append(f"Identifier: {entry['id']}.")
    if group := entry.get("group"):
        ahead = f", with {group['advantaged']} advantaged" if "advantaged" in group else ""
        pooled = " and compared with everyone else" if "others" in group else ""
        lines.append(f"Group: {group['column']}{ahead}{pooled}.")
    else:
        lines.append("No group was found, so a budget will go to the most approvals.")
    missing = entry.get("missing", {})
    for column, codes in (
        missing.items() if isinstance(missing, dict) else [("any column", missing)]
    ):
        lines.append(f"Taken to mean no value in {column}: {', '.join(map(str, codes))}.")
    return lines + [f"Format: {key} = {value!r}." for key, value in entry.get("format", {}).items()]


def on_the_model(entry: Mapping[str, Any], proposal: Proposal) -> list[str]:
    lines = [
        f"Kept as codes in {name}: {', '.join(map(str, keys['special']))}."
        for name, keys in entry["features"].items()
        if "special" in keys
    ]
    if "recorded_score" in entry:
        lines.append(f"The classifier's scores will be checked against {entry['recorded_score']}.")
    elif proposal.score_column or entry["classifier"] != "xgboost":
        lines.append(
            "To make sure that plans are for the model in production, set `classifier` to it and "
            "`recorded_score` to a column of the scores that it gave."
        )
    return lines


def _key(name: str) -> str:
    return tomlkit.key(name).as_string()


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_line(key, item) for key, item in value.items()) + " }"
    return tomlkit.item(value).as_string()


def _line(key: str, value: Any, comment: str | None = None) -> str:
    return f"{_key(key)} = {_value(value)}" + (f"  # {comment}" if comment else "")
