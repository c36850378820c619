"""`recourse serve`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from recourse_assets.cli.common import (
    ConfigOption,
    LabellerOption,
    TemplatesOption,
    open_project,
    say,
    say_notes,
)
from recourse_assets.errors import RecourseError

if TYPE_CHECKING:
    from recourse_assets.web.service import Service

HostOption = Annotated[
    str, Option(help="The address to listen on. Any but loopback needs $RECOURSE_TOKEN.")
]
NamesOption = Annotated[
    list[str] | None, Option(help="A name by which clients call it. Repeat for several.")
]
PortOption = Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")]


def serve(
    bundle: Annotated[
        Path | None, Argument(help="From `recourse export`. Default: serve the home.")
    ] = None,
    dataset: Annotated[
        str | None, Option(help="Default: the config's only one, or with no config mortgage.")
    ] = None,
    labeller: LabellerOption = None,
    people: Annotated[
        str | None, Option(help="A file of people for the desk. Default: the dataset's own.")
    ] = None,
    templates: TemplatesOption = None,
    time_limit: Annotated[float, Option(help="The most seconds for one search.")] = 0.5,
    host: HostOption = "127.0.0.1",
    allow_host: NamesOption = None,
    port: PortOption = 8000,
    config: ConfigOption = None,
) -> None:
    """Answer requests for advice, and open the loan officer's desk."""
    from recourse_assets.datasets.loading import read_people
    from recourse_assets.planning.letters import Templates
    from recourse_assets.planning.planner import Planner
    from recourse_assets.web.access import Access
    from recourse_assets.web.app import advice_app
    from recourse_assets.web.applicants import Applicants
    from recourse_assets.web.server import listen
    from recourse_assets.web.service import Service

    if bundle and (dataset or labeller):
        raise RecourseError("A bundle has its own dataset and cost. Drop --dataset and --labeller.")
    access, letters = Access.from_environment(host, allow_host or ()), Templates(templates)
    service = Service(Planner.load(bundle)) if bundle else _of_the_home(config, dataset, labeller)
    data = service.data
    if people:
        on_file = read_people(people, data)
        say_notes(on_file.notes)
        service = replace(service, applicants=Applicants(on_file, data.config))
    seconds = min(time_limit, data.config.plans.time_limit or time_limit)
    planner = service.planner.with_limits(time_limit=seconds)
    service = replace(service, planner=planner, templates=letters)
    service.warm_up()
    listen(
        advice_app(service, access),
        access,
        port,
        lambda url: say(f"Serving {data.name} on {url} (Ctrl-C stops it)"),
    )


def _of_the_home(config: Path | None, dataset: str | None, labeller: str | None) -> "Service":
    from recourse_assets.pipeline import direct, issued
    from recourse_assets.report.files import PAGE
    from recourse_assets.web.applicants import Applicants
    from recourse_assets.web.service import Service

    project = open_project(config)
    names = [dataset] if dataset else list(project.config.own_datasets) or ["mortgage"]
    if len(names) > 1:
        raise RecourseError(f"Choose one --dataset of {', '.join(names)}.")
    partition = direct.partition_for(project, names[0], labeller)
    planner, people = direct.current_planner(partition), direct.people_of(partition, None)
    return Service(
        planner,
        Applicants(people, planner.data.config),
        partial(issued.issue_advice, partition),
        project.locations.home / PAGE,
    )
