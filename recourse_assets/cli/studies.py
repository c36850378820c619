"""`recourse study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from recourse_assets.cli.common import (
    ConfigOption,
    YesOption,
    confirm,
    open_project,
    say,
    say_notes,
)
from recourse_assets.cli.labelling import estimate_in_words
from recourse_assets.cli.running import finish
from recourse_assets.errors import RecourseError

if TYPE_CHECKING:
    from recourse_assets.pipeline.project import Project
    from recourse_assets.studies.request import Request

NAMES = "benchmark, convergence, synthetic, humans, fairness, deployment, robustness or allocation"


def study(
    name: Annotated[str, Argument(help=f"One of {NAMES}.")],
    full: Annotated[bool, Option("--full", help="Use the paper's sizes.")] = False,
    labeller: Annotated[
        list[str] | None, Option(help="Repeat for several. Default: the study's free ones.")
    ] = None,
    dataset: Annotated[
        list[str] | None, Option(help="Repeat for several. Default: the paper's.")
    ] = None,
    answers: Annotated[
        list[Path] | None, Option(help="For humans: a pair file that people filled in. Repeatable.")
    ] = None,
    experts: Annotated[
        Path | None, Option(help="For humans: experts' ranks, trends and dependencies.")
    ] = None,
    yes: YesOption = False,
    config: ConfigOption = None,
) -> None:
    """Run an experiment of the two papers, and write its table and figure."""
    from recourse_assets.cli.progress import progress_bar
    from recourse_assets.studies.request import Request

    project = open_project(config)
    files = tuple(path.absolute() for path in answers or ()), experts and experts.absolute()
    request = Request(name, full, tuple(labeller or ()), tuple(dataset or ()), *files)
    buy = _agreed_to_pay(project, request, yes)
    with progress_bar() as watch:
        watch("Loading")
        from recourse_assets.defs.launching import Launcher
        from recourse_assets.defs.studies import JOB, run_config

        outcome = Launcher(project, watch).run(JOB, name, config=run_config(request, buy))
    finish([outcome])
    _show(project, request)


def _agreed_to_pay(project: "Project", request: "Request", yes: bool) -> bool:
    from recourse_assets.studies.running import unpaid

    prices = unpaid(project, request)
    for name, price in prices.items():
        say(estimate_in_words(f"{request.name} / {name}", price))
    if prices and not yes:
        confirm("Buy these answers?", otherwise="Nothing was bought.")
    return yes or bool(prices)


def _show(project: "Project", request: "Request") -> None:
    from recourse_assets.studies.catalogue import study_for
    from recourse_assets.studies.running import export, key_of

    artifact, chosen = project.artifacts.get(key_of(request)), study_for(request)
    if artifact.skipped:
        raise RecourseError(artifact.skipped)
    summary = chosen.summarise(artifact.table("results"))
    print(chosen.title, summary, sep="\n\n")
    if "[" in summary:
        print(
            "\n[In brackets: quoted from the paper. The CSV file says what each was measured on.]"
        )
    say_notes(artifact.facts["notes"])
    for part in artifact.facts["left_out"]:
        say(f"Left out: {part}")
    for path in export(project, artifact):
        say(f"Wrote {path}")
