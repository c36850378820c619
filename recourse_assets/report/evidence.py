"""Reading one partition's artifacts into the report's records."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from recourse_assets.config.features import Feature
from recourse_assets.report.doubts import doubts
from recourse_assets.report.plan_reading import PlanFile, plans_of
from recourse_assets.report.records import Build, Evidence, Notice, Result, Spreadsheet, Standing
from recourse_assets.report.spreadsheets import spreadsheets
from recourse_assets.report.status import REBUILD, Status
from recourse_assets.report.wording import Glossary
from recourse_assets.storage.artifacts import Artifact

UNREVIEWED = (
    "The rules on what a person can change are guesses that nobody has reviewed, so a plan may "
    "ask for the impossible. Check them in the config, then remove `unreviewed = true`."
)


def evidence_of(status: Status, standing: Standing) -> Evidence:
    subject, parts, unread = status.subject, {}, []
    for part, (asset, read) in _READERS.items():
        if artifact := status.usable(asset):
            try:
                parts[part] = read(artifact)
            except Exception as error:
                text = (
                    f"The stored copy of {subject.assets[asset].words} can't be read ({error!r})."
                )
                unread.append(Notice("damaged", f"{text} {REBUILD}"))
    features = parts.pop("features", subject.settings.features)
    glossary = Glossary(features)
    doubted = doubts(parts["audit"], glossary) if "audit" in parts else ()
    if "plans" in parts:
        # It names people by position, which newer plans may give to other people.
        is_current = "allocation" in parts and "fairness_allocation" not in status.outdated
        choices = _choices(status.stored["fairness_allocation"]) if is_current else {}
        parts["chosen"] = choices.get("chosen")
        if standing.preferred == subject.labeller or status.has_informed_cost:
            parts["spreadsheets"] = _spreadsheets(status, choices)
    return Evidence(
        subject.dataset,
        subject.labeller,
        subject.settings,
        subject.labeller_settings,
        features,
        notices=(*status.notices, *unread, *remarks(status, glossary), *doubted),
        outdated=frozenset(p for p, (asset, _) in _READERS.items() if asset in status.outdated),
        builds=tuple(
            Build(
                subject.assets[name].words,
                each.version[:12],
                f"{each.manifest.created:%Y-%m-%d %H:%M}",
            )
            for name, each in status.stored.items()
            if not each.skipped
        ),
        standing=standing,
        **parts,
    )


def remarks(status: Status, glossary: Glossary) -> Iterator[Notice]:
    """Failed checks, the `unreviewed` mark and reading notes."""
    for artifact in filter(None, map(status.usable, status.stored)):
        failed = (verdict.message for verdict in artifact.checks.values() if not verdict.passed)
        yield from (Notice("check", glossary.sentence(message)) for message in failed)
        yield from (Notice("note", note) for note in artifact.facts.get("notes", ()))
    if status.subject.settings.unreviewed and status.has_results:
        yield Notice("unreviewed", UNREVIEWED)


def _choices(allocation: Artifact) -> dict[str, pd.Index]:
    """The positions of the "chosen" and, if they are other people, of the group-"blind" choice."""
    table = allocation.table("chosen")
    differ = "blind" in table and not table["blind"].equals(table["chosen"])
    return {name: pd.Index(np.flatnonzero(table[name])) for name in ["chosen", *["blind"] * differ]}


def _spreadsheets(status: Status, choices: dict[str, pd.Index]) -> dict[str, Spreadsheet]:
    plans = status.stored["recourse_plans"]
    warnings = {
        "These plans are out of date.": "recourse_plans" in status.outdated,
        "These plans failed a check.": not all(
            verdict.passed for name, verdict in plans.checks.items() if name == "plans_approved"
        ),
        "The rules are unreviewed guesses.": status.subject.settings.unreviewed,
    }
    warning = " ".join(text for text, applies in warnings.items() if applies)
    return spreadsheets(PlanFile(plans), choices, warning)


def _features(raw: Artifact) -> dict[str, Feature]:
    return TypeAdapter(dict[str, Feature]).validate_json(raw.file("features.json"))


def _facts(artifact: Artifact) -> Result:
    return Result(artifact.facts)


def result_of(artifact: Artifact) -> Result:
    """Without "chosen", which has a row a person."""
    names = [name for name in artifact.table_names if name != "chosen"]
    return Result(artifact.facts, {name: artifact.table(name) for name in names})


_READERS: dict[str, tuple[str, Callable[[Artifact], Any]]] = {
    "features": ("raw_dataset", _features),
    "table": ("raw_dataset", _facts),
    "classifier": ("classifier", _facts),
    "recourses": ("synthetic_recourses", _facts),
    "graph": ("comparison_graph", _facts),
    "labels": ("labelled_pairs", _facts),
    "learning": ("cost_models", result_of),
    "audit": ("metric_table", result_of),
    "plans": ("recourse_plans", plans_of),
    "allocation": ("fairness_allocation", result_of),
    "history": ("history", result_of),
}
