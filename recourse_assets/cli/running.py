"""`recourse run` and `recourse ui`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from recourse_assets.cli.common import MISTAKE, ConfigOption, open_project, say

if TYPE_CHECKING:
    from recourse_assets.defs.launching import RunSummary
    from recourse_assets.pipeline.project import Project

PortOption = Annotated[int, Option(min=1, max=65535, help="The UI's port, on loopback.")]


def run(
    dataset: Annotated[
        list[str] | None, Option(help="Repeat for several. Default: the config's, else all.")
    ] = None,
    labeller: Annotated[
        list[str] | None,
        Option(
            help="Repeat for several. Default: recorded-llm, l1, fitting prices, your free ones."
        ),
    ] = None,
    nightly: Annotated[
        bool, Option("--nightly", help="Do what the schedule does: evaluate, and buy nothing.")
    ] = False,
    processes: Annotated[
        int | None, Option(min=1, help="How many new datasets to build at once. Default: by cores.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Materialise the assets through Dagster, print a summary and write the report."""
    from recourse_assets.cli.processes import get_processes_ready
    from recourse_assets.cli.progress import progress_bar

    project = open_project(config)
    selection = _selection(project, dataset, labeller, nightly)
    processes = get_processes_ready(project, selection, processes)
    outcomes = []
    with progress_bar() as watch:
        watch("Loading")
        from recourse_assets.cli.summary import print_summary
        from recourse_assets.defs.launching import Launcher

        launcher = Launcher(project, watch)
        for outcome in launcher.stages(selection, nightly=nightly, processes=processes):
            say(_outcome_in_words(outcome))
            outcomes.append(outcome)
    print_summary(project, outcomes)
    if not (labeller or nightly):
        for name in project.paid_labellers:
            say(f"Note: {name} may cost money, so it runs only with --labeller {name}.")
    finish(outcomes)


def finish(outcomes: list["RunSummary"]) -> None:
    """Says each fault once, and exits accordingly."""
    faults = list(dict.fromkeys(fault for outcome in outcomes for fault in outcome.faults))
    for fault in faults:
        say(f"Error: {fault.message}")
    if faults:
        raise typer.Exit(MISTAKE if all(fault.mistake for fault in faults) else 1)


def _selection(
    project: "Project", datasets: list[str] | None, labellers: list[str] | None, nightly: bool
) -> dict[str, list[str]]:
    for name in datasets or ():
        project.config.dataset(name)
    for name in labellers or ():
        project.config.labeller(name)
    known = project.nightly_selection() if nightly else dict.fromkeys(project.default_datasets)
    return {
        name: list(dict.fromkeys(labellers or known.get(name) or project.labellers_for(name)))
        for name in datasets or known
    }


def _outcome_in_words(outcome: "RunSummary") -> str:
    name = " / ".join(filter(None, [outcome.dataset, outcome.labeller])) or "report"
    counts = {"built": outcome.rebuilt, "reused": outcome.reused, "skipped": outcome.skipped}
    done = [f"{len(assets)} {word}" for word, assets in counts.items() if assets]
    done += ["FAILED"] * bool(outcome.faults)
    return f"{name:<28} {', '.join(done):<26} {outcome.seconds:5.1f} s"


def ui(port: PortOption = 3000, config: ConfigOption = None) -> None:
    """Open Dagster's UI, with the daemon that runs backfills and the nightly schedule."""
    project = open_project(config)
    from recourse_assets.defs.serving import serve

    raise typer.Exit(serve(project, port, say))
