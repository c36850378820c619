"""Pricing a study, running it, and keeping what it found."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from recourse_assets.comparisons.pair_sheets import as_csv
from recourse_assets.config.labellers import FileLabeller
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.estimates import Estimate
from recourse_assets.labelling.labellers import label_file
from recourse_assets.pipeline.partition import Partition, Progress, unwatched
from recourse_assets.pipeline.project import Project
from recourse_assets.storage.artifacts import Artifact, Contents, Key
from recourse_assets.storage.atomic import write_atomically
from recourse_assets.storage.fingerprints import code_version, file_digest, fingerprint
from recourse_assets.studies.catalogue import study_for
from recourse_assets.studies.context import StudyContext
from recourse_assets.studies.drawing import as_png
from recourse_assets.studies.orders import Order, total_estimates
from recourse_assets.studies.papers import FOLDER, with_quotes
from recourse_assets.studies.request import Request

ASSET = "study"


def key_of(request: Request) -> Key:
    return (ASSET, request.name)


def unpaid(project: Project, request: Request) -> dict[str, Estimate]:
    """What running it would buy, by labeller. This sends no request."""
    with _context(project, request, unwatched) as context:
        if project.artifacts.fresh(key_of(request), _inputs(context)):
            return {}
        return total_estimates(_orders(context), context.store)


def run_study(
    project: Project, request: Request, *, buy: bool = False, progress: Progress = unwatched
) -> Artifact:
    """The stored result if nothing has changed. Without `buy`, a study that costs money fails."""
    with _context(project, request, progress) as context:
        artifact = project.artifacts.refresh(
            key_of(request), _inputs(context), lambda: _contents(context, buy)
        )
    export(project, artifact)
    return artifact


def export(project: Project, artifact: Artifact) -> list[Path]:
    """Writes the table, the figure and any other file into the home, and says where."""
    paths = []
    for name in artifact.manifest.digests:
        if not name.endswith(".parquet"):
            paths.append(project.locations.home / "studies" / name)
            write_atomically(paths[-1], artifact.file(name))
    return paths


@contextmanager
def _context(project: Project, request: Request, progress: Progress) -> Iterator[StudyContext]:
    study = study_for(request)
    with project.label_store() as store:
        yield StudyContext(project, request, study.datasets, study.labellers, store, progress)


def _size(context: StudyContext) -> Any:
    study = study_for(context.request)
    return study.full if context.request.full else study.default


def _orders(context: StudyContext) -> list[Order]:
    if not any(judge.paid for judge in context.judges()):
        return []
    orders = study_for(context.request).orders(context, _size(context))
    return [order for order in orders if order.judge.paid]


def _inputs(context: StudyContext) -> str:
    request, config = context.request, context.project.config
    files = [*request.answers, *filter(None, [request.experts])]
    for path in files:
        if not path.is_file():
            raise RecourseError(f"There is no file {path}. Correct --answers or --experts.")
    files += sorted(path for path in FOLDER.rglob("*") if path.is_file())
    tables = []
    for data in context.datasets:
        files += [
            label_file(judge.settings, data.name)
            for judge in context.judges()
            if isinstance(judge.settings, FileLabeller)
        ]
        files += [
            path
            for path in (data.config.path, data.config.classifier)
            if isinstance(path, Path) and not path.is_dir()
        ]
        tables += [data.config, Partition(context.project, data.name).get("raw_dataset").version]
    rated = [
        context.store.ratings(data.name, judge.name).standing()
        for data in context.datasets
        for judge in context.judges()
        if judge.settings.kind == "raters"
    ]
    digests = [path.exists() and file_digest(path) for path in files]
    labellers = dict(config.labellers)
    return fingerprint(
        request, _size(context), tables, labellers, digests, rated, code_version("studies.running")
    )


def _contents(context: StudyContext, buy: bool) -> Contents:
    study, request, orders = study_for(context.request), context.request, _orders(context)
    if not buy and (prices := total_estimates(orders, context.store)):
        raise RecourseError(_refusal(request, prices))
    for order in orders:
        order.buy(context.store, context.progress)
    findings = study.run(context, _size(context))
    left_out = list(dict.fromkeys(context.left_out))
    if not findings.rows:
        # Skipped rather than failed, so that a backfill of every asset still succeeds.
        reason = "\n- ".join([f"No part of {request.name} can run.", *left_out])
        return Contents(skipped=reason, complete=False)
    table = with_quotes(request.name, pd.DataFrame(findings.rows))
    files = {
        ".csv": as_csv(table, digits=6).encode(),
        ".png": as_png(study.draw, table),
        **findings.files,
    }
    return Contents(
        {"results": table},
        files={request.name + suffix: content for suffix, content in files.items()},
        facts={
            "title": study.title,
            "command": request.command(),
            "size": vars(_size(context)),
            "left_out": left_out,
            "notes": list(dict.fromkeys(context.notes)),
        },
        complete=context.complete,
    )


def _refusal(request: Request, prices: dict[str, Estimate]) -> str:
    bills = "; ".join(
        f"{name} has {price.requests:,} unpaid requests, for about ${price.dollars:,.2f} and at "
        f"most ${price.most_dollars:,.2f}"
        for name, price in prices.items()
    )
    return (
        f"The study {request.name} costs money: {bills}. Nothing was bought. To go ahead, set "
        f"`buy: true` in the run's config, or run `{request.command('--yes')}`."
    )
