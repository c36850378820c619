"""`report`: one page of whatever is stored. No one partition can make it fail."""

import platform
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from recourse_assets.pipeline.partition import LABELLER_ASSETS, Partition
from recourse_assets.pipeline.project import Project
from recourse_assets.pipeline.report_evidence import evidence_of, remarks
from recourse_assets.pipeline.report_status import Inspected, Status, status_of
from recourse_assets.report.page import TEMPLATES, page, section
from recourse_assets.report.records import Notice, Section
from recourse_assets.report.wording import Glossary
from recourse_assets.storage.artifacts import Artifact, Contents
from recourse_assets.storage.atomic import write_atomically
from recourse_assets.storage.fingerprints import code_version, file_digest, fingerprint

ASSET = "report"
SECTIONS = "report_sections"
PAGE, SECTION = "report.html", "section.json"
LIBRARIES = ("recourse-assets", "dagster", "scikit-learn", "xgboost", "xgboost-cpu", "torch")
_SECTION = TypeAdapter(Section)


def report_path(project: Project) -> Path:
    return project.locations.home / PAGE


def report(at: Partition) -> Artifact:
    project = at.project
    found = list(_survey(project))
    spending = _spending(project)
    inputs = [[_inputs(each) for each in found], spending, _versions(), _code()]
    artifact = at.refresh(ASSET, inputs, lambda: _contents(at, found, spending))
    path = report_path(project)
    if not path.is_file() or file_digest(path) != artifact.version_of(PAGE)[0]:
        write_atomically(path, artifact.file(PAGE))
    return artifact


def _survey(project: Project) -> Iterator[Status | Section]:
    """Every partition that is expected or stored. One that can't be examined is just a notice."""
    children, config = project.artifacts.children, project.config
    names = [
        (d, name) for d, labellers in project.nightly_selection().items() for name in labellers
    ]
    names += [
        (dataset, labeller)
        for asset in LABELLER_ASSETS
        for dataset in children((asset,))
        for labeller in children((asset, dataset))
    ]
    inspected: Inspected = {}
    datasets = [dataset for dataset, _ in names]
    for dataset, labeller in sorted(dict.fromkeys(names), key=lambda n: datasets.index(n[0])):
        if dataset not in config.datasets or labeller not in config.labellers:
            notice = Notice("skipped", "Results are stored, but the config no longer names them.")
            yield Section(dataset, labeller, (notice,))
            continue
        at = Partition(project, dataset, labeller)
        try:
            yield status_of(at, inspected)
        except Exception as error:
            yield _unreadable(at, error)


def _unreadable(at: Partition, error: Exception, *known: Notice) -> Section:
    notice = Notice("damaged", f"What is stored can't be read ({error!r}). Use `recourse run`.")
    return Section(at.dataset, at.labeller, (*known, notice))


def _inputs(found: Status | Section) -> Any:
    if isinstance(found, Section):
        return found
    at, manifests = found.at, [artifact.manifest for artifact in found.stored.values()]
    settings = [str(at), at.settings, at.labeller_settings]
    return [settings, manifests, found.notices, sorted(found.outdated), _code()]


def _contents(
    at: Partition, found: list[Status | Section], spending: dict[str, float | None]
) -> Contents:
    learned = {s.at.dataset for s in found if isinstance(s, Status) and s.has_learned_cost}
    sections = []
    for each in found:
        sections.append(each if isinstance(each, Section) else _section(each, learned))
        at.progress(len(sections), len(found))
    written = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    html = page(sections, written=written, versions=_versions(), spending=spending).encode()
    facts: dict[str, Any] = {
        "path": str(report_path(at.project)),
        "bytes": len(html),
        "partitions_shown": [f"{each.dataset} / {each.labeller}" for each in sections if each.html],
    }
    for kind in ("failed", "damaged", "outdated", "missing", "skipped"):
        marked = [each for each in sections if any(n.kind == kind for n in each.notices)]
        facts[f"partitions_{kind}"] = [f"{each.dataset} / {each.labeller}" for each in marked]
    # A file that couldn't be read may only have been in the middle of being replaced.
    return Contents(files={PAGE: html}, facts=facts, complete=not facts["partitions_damaged"])


def _section(status: Status, learned: set[str]) -> Section:
    """Kept under its own fingerprint, so that one changed partition doesn't redraw the others."""
    at, only_distances = status.at, status.at.dataset not in learned

    def build() -> Contents:
        drawn = section(evidence_of(status, only_distances))
        sound = all(notice.kind != "damaged" for notice in drawn.notices)
        return Contents(files={SECTION: _SECTION.dump_json(drawn)}, complete=sound)

    try:
        if not status.has_results:
            checks = remarks(status, Glossary(at.settings.features))
            return Section(at.dataset, at.labeller, (*status.notices, *checks))
        kept = at.refresh(SECTIONS, [_inputs(status), only_distances], build)
        return _SECTION.validate_json(kept.file(SECTION))
    except Exception as error:
        return _unreadable(at, error, *status.notices)


def _spending(project: Project) -> dict[str, float | None]:
    """Dollars by paid labeller; None where the label store can't be reached."""
    spent: dict[str, float | None] = dict.fromkeys(project.paid_labellers)
    if spent:
        with suppress(Exception), project.label_store() as store:
            spent = {name: store.ledger.spending(name).spent for name in spent}
    return spent


@cache
def _versions() -> dict[str, str]:
    versions = {}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions | {"Python": platform.python_version()}


@cache
def _code() -> str:
    templates = [file_digest(path) for path in sorted(TEMPLATES.iterdir())]
    return fingerprint(code_version("report", "pipeline/report*"), templates)
