"""`recourse plan` and `recourse allocate`: CSV on standard output."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

from typer import Option

from recourse_assets.cli.common import (
    ConfigOption,
    DatasetOption,
    LabellerOption,
    PeopleArgument,
    open_project,
    print_csv,
    say,
    say_notes,
)
from recourse_assets.errors import RecourseError

if TYPE_CHECKING:
    import pandas as pd

    from recourse_assets.allocation.result import Allocation
    from recourse_assets.pipeline.partition import Partition


def plan(
    dataset: DatasetOption,
    people: PeopleArgument = None,
    labeller: LabellerOption = None,
    keep: Annotated[
        bool, Option("--keep", help="Keep the plans as issued, to be checked every night.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Print each person's reasons and cheapest way to approval, as CSV."""
    from recourse_assets.cli.progress import progress_bar
    from recourse_assets.pipeline import direct, issued
    from recourse_assets.planning.blanks import blanks_warning
    from recourse_assets.planning.unproven import unproven_note
    from recourse_assets.planning.versions import record_columns

    with progress_bar() as watch:
        partition = direct.partition_for(open_project(config), dataset, labeller)
        partition = replace(partition, progress=watch(f"{partition}: plans"))
        if people:
            given, planner = direct.people_of(partition, people), direct.current_planner(partition)
            plans = planner.plans(given, progress=partition.progress)
            notes, versions = given.notes, planner.versions
        else:
            stored = direct.current_plans(partition)
            plans = stored.table("plans").drop(columns=["l1_plan", "l1_cost"])
            notes, versions = partition.get("raw_dataset").facts["notes"], stored.facts["versions"]
    now = datetime.now(UTC)
    if keep:
        issued.issue(partition, plans, versions, now)
    warning = blanks_warning(plans.loc[plans["status"] != "approved", "decisive_blanks"])
    say_notes([*notes, *filter(None, [warning]), *_unreviewed(partition)])
    print_csv(_numbered(plans).assign(**record_columns(now, versions)))
    counts = plans["status"].value_counts()
    statuses = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
    say(f"{partition}: {statuses or 'nobody'}. {unproven_note(plans) or ''}".rstrip())


def allocate(
    dataset: DatasetOption,
    budget: Annotated[
        float | None, Option(help="In the units of the price, or else of the cost.")
    ] = None,
    labeller: LabellerOption = None,
    max_gap: Annotated[
        float | None, Option(help="The gap to stay within; without a budget, to reach cheapest.")
    ] = None,
    lam: Annotated[float | None, Option(help="What an approval is worth against gap².")] = None,
    method: Annotated[str | None, Option(help="aviator, masage, avatar or cheapest.")] = None,
    solver: Annotated[str | None, Option(help="exact or gurobi.")] = None,
    config: ConfigOption = None,
) -> None:
    """Print the people whom a budget should help, as CSV. Options default to the config's."""
    from recourse_assets.cli.progress import progress_bar
    from recourse_assets.pipeline import direct
    from recourse_assets.pipeline.allocations import allocator_of, candidates, no_gap_note, notes_on

    project = open_project(config)
    settings = project.config.dataset(dataset).allocation
    if budget is None and max_gap is None:
        budget = settings.budget
    if lam is None and max_gap is None:
        lam, max_gap = settings.lam, settings.max_gap
    if budget is None and max_gap is None:
        raise RecourseError("Give --budget, --max-gap or both.")
    with progress_bar() as watch:
        partition = direct.partition_for(project, dataset, labeller)
        plans = direct.current_plans(
            replace(partition, progress=watch(f"{partition}: plans"))
        ).table("plans")
    people = candidates(partition)
    allocator = allocator_of(partition, people)
    say_notes(partition.get("raw_dataset").facts["notes"])
    if partition.settings.attributes and not allocator.has_gaps:
        if budget is None:
            raise RecourseError(
                f"{no_gap_note(partition)} Give --budget, to get the most approvals."
            )
        max_gap = None
    say_notes(notes_on(partition, allocator, people))
    result = allocator.allocate(
        budget=budget,
        lam=lam,
        max_gap=max_gap,
        method=method or settings.method,
        solver=solver or settings.solver,
    )
    shown = ["id", "group", "cost", "plan", "score_before", "score_after"]
    print_csv(_numbered(plans.assign(cost=people["cost"])[shown])[result.chosen])
    which = "gap" if allocator.people.sole_attribute else "widest gap"
    gap = (
        f" The {which} goes from {result.gap_before:.1%} to {result.gap:.1%}." * allocator.has_gaps
    )
    say(f"{partition}: {result.funded:,} people chosen, for {result.spend:,.6g}.{gap}")
    if allocator.has_gaps:
        say(_beside_the_blind(result))
    say_notes([*filter(None, [result.message]), *_unreviewed(partition)])


def _beside_the_blind(result: "Allocation") -> str:
    lines = [f"With no regard to groups, the same budget helps {result.blind.sum():,}. The gaps:"]
    for (attribute, group), row in result.gaps.iterrows():
        lines.append(
            f"  {attribute}, {row.reference} less {group}: {row.gap_before:.1%} now, {row.gap:.1%} "
            f"as chosen, {row.gap_blind:.1%} blind" + ("" if row.counted else " (not counted)")
        )
    return "\n".join(lines)


def _numbered(plans: "pd.DataFrame") -> "pd.DataFrame":
    """With each person's `row` in their file, from 1, and no column that the dataset lacks."""
    lacking = [name for name in ("id", "group") if plans[name].isna().all()]
    return plans.drop(columns=lacking).set_axis(plans.index + 1).reset_index(names="row")


def _unreviewed(partition: "Partition") -> list[str]:
    from recourse_assets.cli.summary import unreviewed_note

    return [unreviewed_note(partition)] if partition.settings.unreviewed else []
