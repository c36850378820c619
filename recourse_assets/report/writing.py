"""One page of whatever is stored. No one partition can make it fail."""

import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from recourse_assets.report.evidence import evidence_of, remarks
from recourse_assets.report.files import ASSET, PAGE, copy_into
from recourse_assets.report.page import TEMPLATES, page, section
from recourse_assets.report.records import Notice, PageSection, Standing
from recourse_assets.report.standing import standing_of
from recourse_assets.report.status import Inspected, Status, Subject, status_of
from recourse_assets.report.wording import Glossary
from recourse_assets.storage.artifacts import Artifact, ArtifactStore, Contents
from recourse_assets.storage.fingerprints import code_version, file_digest, fingerprint

SECTIONS, SECTION = "report_sections", "section.json"
LIBRARIES = ("recourse-assets", "dagster", "scikit-learn", "xgboost", "xgboost-cpu", "torch")
_SECTION = TypeAdapter(PageSection)


def write_report(
    subjects: Sequence[Subject],
    store: ArtifactStore,
    home: Path,
    spending: Mapping[str, float | None],
    progress: Callable[[int, int], None],
) -> Artifact:
    """Keeps the page and its spreadsheets in `store`, and a copy of them in `home`."""
    found, path = list(_survey(subjects, store)), home / PAGE

    def build() -> Contents:
        sections = []
        for each in _sections(found, store):
            sections.append(each)
            progress(len(sections), len(found))
        return _contents(sections, path, spending)

    inputs = fingerprint([_inputs(each) for each in found], spending, _versions(), _code())
    artifact = store.refresh((ASSET,), inputs, build)
    copy_into(home, artifact)
    return artifact


def draw_sections(subjects: Sequence[Subject], store: ArtifactStore) -> list[PageSection]:
    return list(_sections(list(_survey(subjects, store)), store))


def _sections(found: Sequence[Status | PageSection], store: ArtifactStore) -> Iterator[PageSection]:
    statuses = [each for each in found if isinstance(each, Status)]
    for each in found:
        if isinstance(each, PageSection):
            yield each
        else:
            yield _section(each, store, standing_of(each, statuses))


def _survey(subjects: Sequence[Subject], store: ArtifactStore) -> Iterator[Status | PageSection]:
    """One that can't be examined is just a notice."""
    inspected: Inspected = {}
    for subject in subjects:
        if not subject.is_configured:
            notice = Notice("skipped", "Results are stored, but the config no longer names them.")
            yield PageSection(subject.dataset, subject.labeller, (notice,))
            continue
        try:
            status = status_of(subject, store, inspected)
            if subject.applies or status.has_results:
                yield status
        except Exception as error:
            yield _unreadable(subject, error)


def _unreadable(subject: Subject, error: Exception, *known: Notice) -> PageSection:
    notice = Notice("damaged", f"What is stored can't be read ({error!r}). Use `recourse run`.")
    return PageSection(subject.dataset, subject.labeller, (*known, notice))


def _inputs(found: Status | PageSection) -> Any:
    if isinstance(found, PageSection):
        return found
    subject, manifests = found.subject, [artifact.manifest for artifact in found.stored.values()]
    settings = [subject.dataset, subject.labeller, subject.settings, subject.labeller_settings]
    return [settings, manifests, found.notices, sorted(found.outdated), _code()]


def _contents(
    sections: list[PageSection], path: Path, spending: Mapping[str, float | None]
) -> Contents:
    datasets = [each.dataset for each in sections]
    sections.sort(key=lambda each: (datasets.index(each.dataset), not each.is_preferred))
    written = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    html = page(sections, written=written, versions=_versions(), spending=spending).encode()
    facts: dict[str, Any] = {
        "path": str(path),
        "bytes": len(html),
        "partitions_shown": [f"{each.dataset} / {each.labeller}" for each in sections if each.html],
    }
    for kind in ("failed", "damaged", "outdated", "missing", "skipped"):
        marked = [each for each in sections if any(n.kind == kind for n in each.notices)]
        facts[f"partitions_{kind}"] = [f"{each.dataset} / {each.labeller}" for each in marked]
    files = {PAGE: html} | {name: file for each in sections for name, file in each.files.items()}
    # A file that couldn't be read may only have been in the middle of being replaced.
    return Contents(files=files, facts=facts, complete=not facts["partitions_damaged"])


def _section(status: Status, store: ArtifactStore, standing: Standing) -> PageSection:
    """Kept under its own fingerprint, so that one changed partition doesn't redraw the others."""
    subject = status.subject

    def build() -> Contents:
        drawn = section(evidence_of(status, standing))
        sound = all(notice.kind != "damaged" for notice in drawn.notices)
        files = {SECTION: _SECTION.dump_json(drawn, exclude={"files"}), **drawn.files}
        return Contents(files=files, complete=sound)

    try:
        if not status.has_results:
            checks = remarks(status, Glossary(subject.settings.features))
            return PageSection(subject.dataset, subject.labeller, (*status.notices, *checks))
        key = (SECTIONS, subject.dataset, subject.labeller)
        kept = store.refresh(key, fingerprint(_inputs(status), standing), build)
        files = {name: kept.file(name) for name in kept.manifest.digests}
        return replace(_SECTION.validate_json(files.pop(SECTION)), files=files)
    except Exception as error:
        return _unreadable(subject, error, *status.notices)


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
    return fingerprint(code_version("report.writing"), templates)
