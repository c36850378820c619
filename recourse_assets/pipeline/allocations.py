"""`fairness_allocation`: whom a budget should help."""

from typing import Any

import pandas as pd

from recourse_assets.allocation.allocate import Allocator
from recourse_assets.allocation.tables import allocation_tables
from recourse_assets.errors import RecourseError
from recourse_assets.groups.tables import group_figures, group_hurdles
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.recipes import Recipe, storing
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_people
from recourse_assets.planning.cutoffs import past_cutoff
from recourse_assets.planning.statuses import WITH_PLAN
from recourse_assets.storage.artifacts import Artifact, Contents


def _contents(scope: Scope) -> Contents:
    people, goal = candidates(scope), scope.settings.allocation
    allocator = allocator_of(scope, people)
    if scope.settings.attributes and not allocator.has_gaps:
        goal = goal.model_copy(update={"max_gap": None})
    tables, headline = allocation_tables(allocator, people, goal)
    facts = {"notes": notes_on(scope, allocator, people), **_units(scope)}
    return Contents(tables | _by_group(scope, allocator, people), facts=headline | facts)


def _by_group(scope: Scope, allocator: Allocator, people: pd.DataFrame) -> dict[str, pd.DataFrame]:
    attributes, approved = allocator.people.attributes, allocator.people.approved
    if not (attributes and len(people)):
        return {}
    names = ["plan_cost"] if people["cost"].equals(people["plan_cost"]) else ["plan_cost", "cost"]
    costs = {name: people[name].to_numpy(float) for name in names}
    figures = group_figures(attributes, approved, people["has_plan"].to_numpy(), costs)
    plans, tables = scope.get("recourse_plans"), {"group_figures": figures}
    if "hurdles" in plans.table_names:  # Plans that an earlier release stored have none.
        hurdles = plans.table("hurdles"), plans.table("concerned")
        tables["hurdles"] = group_hurdles(attributes, approved, *hurdles)
    return tables


def _units(partition: Partition) -> dict[str, Any]:
    """Of the budget, and of the cost that chose the plans."""
    facts = partition.get("recourse_plans").facts
    own, price = facts.get("unit", ""), facts.get("price_unit")
    return {"unit": own if price is None else price, "plan_unit": own, "priced": price is not None}


def _references(partition: Partition) -> dict[str, str]:
    facts, first = partition.get("raw_dataset").facts, partition.settings.first_known_attribute
    return dict(facts.get("references", {first: facts["advantaged"]}))


FAIRNESS_ALLOCATION = Recipe(
    storing(_contents),
    skip=lambda scope: scope.get("recourse_plans").skipped,
    also=lambda scope: [list(_references(scope).items()), _units(scope)],
)


def candidates(partition: Partition) -> pd.DataFrame:
    """Everyone, with what it would cost to help them; nobody without a plan can be helped."""
    stored = partition.get("recourse_plans")
    price = "price" if _units(partition)["priced"] else "cost"
    plans = stored.table("plans", list({"status", "cost", "l1_cost", price}))
    people, planned = stored_people(partition), plans["status"].isin(WITH_PLAN)
    if not plans.index.equals(people.X.index):
        raise RecourseError(
            f"The plans of {partition} are for other people. Materialise them again."
        )
    if (column := partition.settings.allocation.cost_column) and people.money is None:
        raise RecourseError(
            f"{partition.settings.applicants_source}: there is no column {column!r}. Add it, or "
            f"remove cost_column from [datasets.{partition.dataset}.allocation]."
        )
    return pd.DataFrame(
        {
            "approved": plans["status"] == "approved",
            "has_plan": planned,
            "score": scores_past_cutoff(stored),
            "cost": (plans[price] if people.money is None else people.money).where(planned),
            "plan_cost": plans["cost"].where(planned),
            "l1_cost": plans["l1_cost"].where(planned),
        }
    )


def scores_past_cutoff(plans: Artifact) -> pd.Series:
    """`past_cutoff` of the stored plans, by the decision that they were made under."""
    cutoff = plans.facts.get("cutoff", 0)
    table = plans.table("plans", ["score_before", *["cutoff"] * isinstance(cutoff, str)])
    return past_cutoff(table, cutoff, -1 if plans.facts.get("approve") == "below" else 1)


def allocator_of(partition: Partition, people: pd.DataFrame) -> Allocator:
    """For these candidates. A day may bring nobody of a reference group."""
    groups = stored_people(partition).attributes(partition.settings)
    reference = {
        name: group
        for name, group in _references(partition).items()
        if name in groups and (groups[name].ndim == 2 or groups[name].eq(group).any())
    }
    return Allocator(
        cost=people["cost"],
        approved=people["approved"],
        score=people["score"],
        groups=groups,
        reference=reference,
    )


def notes_on(partition: Partition, allocator: Allocator, people: pd.DataFrame) -> list[str]:
    notes, stated = [], _references(partition)
    if partition.settings.attributes and not allocator.has_gaps:
        notes.append(no_gap_note(partition))
    for each in allocator.people.attributes:
        wanted, used = stated.get(each.name), each.labels[each.reference]
        if len(each.compared) and wanted not in (None, used):
            notes.append(
                f"{partition.dataset}: too few people are {wanted!r} for it to be the reference "
                f"of {each.name!r}, so {used!r} is."
            )
    if unpriced := (people["has_plan"] & people["cost"].isna()).sum():
        notes.append(f"{partition}: the price of {unpriced:,} plans is blank, so none is funded.")
    return notes


def no_gap_note(partition: Partition) -> str:
    source = partition.settings.applicants_source or partition.settings.table_source
    name = source.name if source else partition.dataset
    return f"{name}: its people are not of two groups or more, so there is no gap to close."
