"""`report`: handing the report every partition that is expected or stored, with the graph."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from recourse_assets.config.labellers import FileLabeller, StatedLabeller
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.accounts import spending_of
from recourse_assets.labelling.labels import label_file
from recourse_assets.pipeline.graph import STEPS, assets_per, leads_to_spending
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.project import Project
from recourse_assets.pipeline.recipes import Recipe, fingerprint_of
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.step import Step
from recourse_assets.report.status import Asset, Subject
from recourse_assets.report.writing import draw_sections, write_report
from recourse_assets.storage.artifacts import Artifact


def _report(scope: Scope) -> Artifact:
    project = scope.project
    subjects, home = list(_subjects(project)), project.locations.home
    return write_report(subjects, project.artifacts, home, _spending(project), scope.progress)


REPORT = Recipe(_report)


def draw_sections_of(project: Project, dataset: str) -> None:
    """Ahead of the report, which then finds them stored."""
    subjects = [subject for subject in _subjects(project) if subject.dataset == dataset]
    draw_sections(subjects, project.artifacts)


def _subjects(project: Project) -> Iterator[Subject]:
    children = project.artifacts.children
    names = [
        (d, name) for d, labellers in project.nightly_selection().items() for name in labellers
    ]
    names += [
        (dataset, labeller)
        for asset in assets_per("labeller")
        for dataset in children((asset,))
        for labeller in children((asset, dataset))
    ]
    datasets = [dataset for dataset, _ in names]
    for dataset, labeller in sorted(dict.fromkeys(names), key=lambda n: datasets.index(n[0])):
        yield subject_of(Partition(project, dataset, labeller))


def subject_of(partition: Partition) -> Subject:
    assets = {
        name: Asset(
            partition.key(name),
            step.words,
            _sources(step, partition),
            partial(_stale, partition, name),
        )
        for name, step in STEPS.items()
        if step.per != "project" and not step.on_request
    }
    config = partition.project.config
    return Subject(config, partition.dataset, partition.labeller, assets, _applies(partition))


def _applies(partition: Partition) -> bool:
    """A user's own labeller that fits no dataset counts for all, so that the report says why."""
    project, name = partition.project, partition.labeller

    def fits(dataset: str) -> bool:
        match project.config.labellers.get(name):
            case FileLabeller() as labeller:
                return label_file(labeller, dataset).exists()
            case StatedLabeller():
                return name in project.stated_labellers(dataset)
        return True

    datasets, is_own = project.config.datasets, name in project.config.own_labellers
    if partition.dataset not in datasets or fits(partition.dataset):
        return True
    return is_own and not any(map(fits, datasets))


def _sources(step: Step, partition: Partition) -> list[str]:
    try:
        return [each.asset for each in step.inputs_for(partition)]
    except RecourseError:  # The config no longer names the partition.
        return step.sources


def _stale(partition: Partition, asset: str) -> bool:
    """By the fingerprint that a run would use, so that the two can never disagree.

    What the nightly run leaves alone is not asked, or every night's report would be out of date.
    """
    if STEPS[asset].volatile or leads_to_spending(asset):
        return False
    with suppress(Exception):  # What keeps a step from naming its inputs would stop a run too.
        stored = partition.get(asset).manifest.fingerprint
        return fingerprint_of(Scope.of(partition, asset)) != stored
    return True


def _spending(project: Project) -> dict[str, float | None]:
    """Dollars by paid labeller; None where the label store can't be reached."""
    spent: dict[str, float | None] = dict.fromkeys(project.paid_labellers)
    if spent:
        with suppress(Exception), project.label_store() as store:
            spent = {name: spending_of(name, store).spent for name in spent}
    return spent
