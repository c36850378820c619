"""`recourse rate`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from recourse_assets.cli.common import ConfigOption, DatasetOption, open_project, say, say_notes
from recourse_assets.cli.serving import HostOption, NamesOption, PortOption
from recourse_assets.errors import RecourseError

if TYPE_CHECKING:
    from recourse_assets.config.labellers import RatersLabeller
    from recourse_assets.labelling.store import LabelStore
    from recourse_assets.pipeline.partition import Partition
    from recourse_assets.pipeline.project import Project
    from recourse_assets.web.rating.app import RatingPages


def rate(
    dataset: DatasetOption,
    labeller: Annotated[
        str | None, Option(help='One with kind = "raters". Default: the config\'s only one.')
    ] = None,
    new_links: Annotated[
        bool, Option("--new-links", help="Close all earlier links. The answers stay.")
    ] = False,
    host: HostOption = "127.0.0.1",
    allow_host: NamesOption = None,
    port: PortOption = 8001,
    config: ConfigOption = None,
) -> None:
    """Open the rating page, where people say which of two changes is harder."""
    from recourse_assets.pipeline.direct import partition_for
    from recourse_assets.web.access import Access
    from recourse_assets.web.server import listen

    access, project = Access.from_environment(host, allow_host or ()), open_project(config)
    name, settings = _raters(project, labeller)
    partition = partition_for(project, dataset, name)
    with project.label_store() as store:
        pages = _pages(partition, settings, store, new_links)

        def announce(url: str) -> None:
            say(f"Rating {partition} (Ctrl-C stops it). Send each rater only their own link.")
            for rater, link in pages.links.raters.items():
                print(f"{rater}: {url}{link}")
            print(f"Your own page: {url}{pages.links.owner}", flush=True)

        listen(pages.app(access), access, port, announce)


def _raters(project: "Project", chosen: str | None) -> tuple[str, "RatersLabeller"]:
    found = {name: each for name, each in project.config.labellers.items() if each.kind == "raters"}
    if not found:
        raise RecourseError(
            "The config has no raters. Add:\n\n"
            '[labellers.staff]\nkind = "raters"\nraters = ["NAME", "ANOTHER NAME"]'
        )
    if chosen is None and len(found) == 1:
        [chosen] = found
    if chosen not in found:
        raise RecourseError(f'Choose a --labeller with kind = "raters": {", ".join(found)}.')
    return chosen, found[chosen]


def _pages(
    partition: "Partition", settings: "RatersLabeller", store: "LabelStore", new_links: bool
) -> "RatingPages":
    from recourse_assets.classifiers.reading import read_model
    from recourse_assets.decision.approval import Decision
    from recourse_assets.labelling.labels import rated_labels
    from recourse_assets.labelling.rating.panel import Panel
    from recourse_assets.labelling.rating.questions import questions_of
    from recourse_assets.pipeline.classifiers import stored_classifier
    from recourse_assets.pipeline.comparisons import stored_pairs
    from recourse_assets.pipeline.cost_models import prior_of
    from recourse_assets.pipeline.direct import up_to_date
    from recourse_assets.pipeline.tables import stored_dataset
    from recourse_assets.web.rating.app import RatingPages
    from recourse_assets.web.rating.links import Links, secret_in
    from recourse_assets.web.rating.owner import Overview

    up_to_date(partition, "classifier")
    up_to_date(partition, "comparison_graph", after="classifier")
    say_notes(partition.get("synthetic_recourses").facts.get("notes", []))
    data, name = stored_dataset(partition), partition.labeller
    if data.config.comparisons.focus != "plans":
        say_notes([f'With comparisons.focus = "plans", {data.name} would need far fewer answers.'])
    questions = questions_of(stored_pairs(partition, settings.max_pairs), data.reference.columns)
    panel = Panel(settings, questions, store.ratings(data.name, name))
    chosen = stored_classifier(partition, data)
    decision = Decision(read_model(chosen.model, data, chosen.favourable), data)
    labels = partial(rated_labels, name, settings, data, store)
    overview = Overview(panel, labels, decision, prior_of(partition, data))
    file = partition.project.locations.home / "rating_links" / data.name / f"{name}.key"
    links = Links(secret_in(file, renew=new_links), settings.raters)
    return RatingPages(data, name, panel, overview, links)
