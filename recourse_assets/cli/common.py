"""Options and output that the commands share."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recourse_assets.errors import RecourseError

if TYPE_CHECKING:
    import pandas as pd

    from recourse_assets.pipeline.project import Project

MISTAKE = 2
"""The exit code for something that the user can put right."""

YesOption = Annotated[bool, typer.Option("--yes", help="Don't ask, even if it will cost money.")]
ConfigOption = Annotated[
    Path | None,
    typer.Option(help="The config. Default: $RECOURSE_CONFIG, else ./recourse.toml if it exists."),
]
DatasetOption = Annotated[str, typer.Option(help="A dataset of the config, or a built-in one.")]
PeopleArgument = Annotated[
    str | None, typer.Argument(help="A file or URL of people. Default: the dataset's own.")
]
LabellerOption = Annotated[
    str | None,
    typer.Option(help="Default: recorded-llm where it has labels, else stated prices, else l1."),
]
TemplatesOption = Annotated[
    Path | None,
    typer.Option(help="A folder with your sender.txt, legal.txt, letter.txt or letter.html."),
]


def use_config(config: Path | None) -> None:
    """Through the environment, so that Dagster's own processes read the same file."""
    if config:
        os.environ["RECOURSE_CONFIG"] = str(config.absolute())


def open_project(config: Path | None) -> "Project":
    from recourse_assets.pipeline.project import Project

    use_config(config)
    return Project.open()


def say(message: str) -> None:
    print(message, file=sys.stderr)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"Note: {note}")


def print_csv(table: "pd.DataFrame") -> None:
    from recourse_assets.comparisons.pair_sheets import as_csv

    sys.stdout.write(as_csv(table, digits=15))


def confirm(question: str, otherwise: str) -> None:
    """Ends the command unless the user agrees. With nobody there to ask, they don't."""
    try:
        typer.confirm(question, abort=True, err=True)
    except typer.Abort as refusal:
        raise RecourseError(f"{otherwise} Add --yes to go ahead.") from refusal
