"""The commands that decide whether, and on which terms, to buy a language model's labels."""

import math
from typing import Annotated

from typer import Option

from recourse_assets.cli.common import (
    ConfigOption,
    DatasetOption,
    YesOption,
    confirm,
    open_project,
    say,
)
from recourse_assets.cli.labelling import estimate_in_words

ModelOption = Annotated[str, Option(help="A labeller that asks a language model.")]


def check_labeller(
    dataset: DatasetOption,
    labeller: ModelOption,
    count: Annotated[int, Option(min=1, max=1000, help="How many pairs.")] = 30,
    yes: YesOption = False,
    config: ConfigOption = None,
) -> None:
    """Ask a model a few pairs whose answer is certain, before you buy the rest."""
    from recourse_assets.pipeline.direct import partition_for
    from recourse_assets.pipeline.labeller_check import LabellerCheck

    partition = partition_for(open_project(config), dataset, labeller)
    check = LabellerCheck.of(partition, count)
    if (price := check.price()).most_dollars:
        say(estimate_in_words(f"To check {partition}", price))
        if not yes:
            confirm("Buy these answers?", otherwise="Nothing was bought.")
    marks = check.marks()
    accuracy, bias = (
        "none" if math.isnan(figure) else format(figure, form)
        for figure, form in ((marks.accuracy, ".0%"), (marks.position_bias, "+.2f"))
    )
    print(
        f"{partition}: {marks.pairs} pairs of a change and a longer one, asked in both orders.",
        f"  usable answers  {marks.usable} of {marks.answers}",
        f"  accuracy        {accuracy} (guessing gets 50%)",
        f"  position bias   {bias} (+0.50 always names the first person, -0.50 the second)",
        f"  right labels    {marks.right} of {marks.pairs}, from both orders together",
        marks.verdict,
        sep="\n",
    )


def relabel(
    dataset: DatasetOption,
    labeller: ModelOption,
    keep: Annotated[bool, Option("--keep", help="Keep the old labels instead.")] = False,
    yes: YesOption = False,
    config: ConfigOption = None,
) -> None:
    """After an edit that changes the questions, let the next run buy new labels."""
    from recourse_assets.pipeline.direct import partition_for, up_to_date
    from recourse_assets.pipeline.estimates import unpaid_with_new_descriptions
    from recourse_assets.pipeline.orphans import (
        accept_new_questions,
        find_orphans,
        keep_labels,
        kept_descriptions,
    )

    partition = partition_for(open_project(config), dataset, labeller)
    up_to_date(partition, "comparison_graph")
    orphans = find_orphans(partition)
    if keep and orphans:
        keep_labels(partition, orphans)
        say(f"Kept the labels of {partition}. Further pairs will be asked as those were.")
    elif keep or not (orphans or kept_descriptions(partition)):
        say(f"No edit has left labels of {partition} unused, so nothing was changed.")
    else:
        if orphans:
            say(orphans.in_words(partition))
        say(estimate_in_words(str(partition), unpaid_with_new_descriptions(partition)))
        if not yes:
            confirm("Let the next run buy these?", otherwise="Nothing was changed.")
        accept_new_questions(partition, new_descriptions=True)
        say(f"The old answers stay stored. Next: `recourse run --labeller {labeller}`.")
