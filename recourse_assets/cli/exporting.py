"""`recourse export`: a bundle to deploy."""

from pathlib import Path
from typing import Annotated

from typer import Option

from recourse_assets.cli.common import (
    ConfigOption,
    DatasetOption,
    LabellerOption,
    open_project,
    say,
    say_notes,
)


def export(
    dataset: DatasetOption,
    out: Annotated[Path, Option(help="The file to write.", dir_okay=False)],
    labeller: LabellerOption = None,
    config: ConfigOption = None,
) -> None:
    """Write the model, the decision, the cost and the wording as one file, to serve or load."""
    from recourse_assets.cli.summary import unreviewed_note
    from recourse_assets.pipeline import direct
    from recourse_assets.planning.bundle import contents_in_words

    partition = direct.partition_for(open_project(config), dataset, labeller)
    direct.current_planner(partition).save(out)
    say(f"{partition}: wrote {out}. {contents_in_words(out)}")
    say_notes([unreviewed_note(partition)] if partition.settings.unreviewed else [])
