"""`recourse letters`: a folder of notices."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from recourse_assets.cli.common import (
    ConfigOption,
    DatasetOption,
    LabellerOption,
    PeopleArgument,
    TemplatesOption,
    open_project,
    say,
    say_notes,
)

if TYPE_CHECKING:
    from recourse_assets.datasets.dataset import Dataset
    from recourse_assets.pipeline.mailing import Mailing


def letters(
    dataset: DatasetOption,
    out: Annotated[Path, Option(help="A new or empty folder.")],
    people: PeopleArgument = None,
    labeller: LabellerOption = None,
    templates: TemplatesOption = None,
    draft: Annotated[
        bool, Option("--draft", help="Mark them as drafts, and count no plan as issued.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Write a notice for each declined person, as text and as printable HTML."""
    from recourse_assets.cli.progress import progress_bar
    from recourse_assets.cli.summary import unreviewed_note
    from recourse_assets.pipeline import direct
    from recourse_assets.pipeline.mailing import require_empty, write_letters
    from recourse_assets.planning.letters import Templates

    require_empty(out)
    chosen = Templates(templates)
    with progress_bar() as watch:
        partition = direct.partition_for(open_project(config), dataset, labeller)
        partition = replace(partition, progress=watch(f"{partition}: letters"))
        given, planner = direct.people_of(partition, people), direct.current_planner(partition)
        mailing = write_letters(partition, planner, given, out, chosen, draft=draft)
    say_notes([*given.notes, *_cautions(mailing, planner.data)])
    if partition.settings.unreviewed:
        say_notes([unreviewed_note(partition)])
    plans = sum(bool(advice.plans) for advice, _ in mailing.sent)
    fate = "They are drafts, so no plan was" if mailing.drafts else "Their plans were"
    say(
        f"{partition}: letters for {len(mailing.sent):,} of {len(given.X):,} people are in {out}, "
        f"{plans:,} with a plan. {fate} recorded as issued."
    )


def _cautions(mailing: "Mailing", data: "Dataset") -> Iterator[str]:
    from recourse_assets.pipeline.mailing import INDEX

    if unscored := len(mailing.index) - len(mailing.sent):
        yield f"The classifier can't score {unscored:,}, who get no letter. {INDEX} lists them."
    protected = {name for name, each in data.with_derived.features.items() if each.protected}
    cited = [protected & {each.name for each in advice.reasons} for advice, _ in mailing.sent]
    if count := sum(map(bool, cited)):
        names = ", ".join(sorted(set().union(*cited)))
        yield f"A protected feature ({names}) is a reason in {count:,} of the letters."
    if mailing.has_placeholders:
        yield (
            "The letters have marked places for your address or legal text. Put sender.txt and "
            "legal.txt in a folder, and name it with --templates."
        )
