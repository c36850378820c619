"""`fairness_allocation`: whom a budget should help."""

import pandas as pd

from recourse_assets.allocation.tables import allocation_tables
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.recipes import Recipe, storing
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_people
from recourse_assets.planning.cutoffs import past_cutoff
from recourse_assets.planning.statuses import WITH_PLAN
from recourse_assets.storage.artifacts import Artifact, Contents


def _contents(scope: Scope) -> Contents:
    people, notes, goal = candidates(scope), [], scope.settings.allocation
    if scope.settings.group and "group" not in people:
        notes, goal = [no_gap_note(scope)], goal.model_copy(update={"max_gap": None})
    tables, headline = allocation_tables(
        people, settings=goal, advantaged=advantaged_among(scope, people)
    )
    return Contents(tables, facts=headline | {"notes": notes, "unit": _unit(scope)})


def _unit(scope: Scope) -> str:
    return str(scope.get("recourse_plans").facts.get("unit", ""))


FAIRNESS_ALLOCATION = Recipe(
    storing(_contents),
    skip=lambda scope: scope.get("recourse_plans").skipped,
    also=lambda scope: [scope.get("raw_dataset").facts["advantaged"], _unit(scope)],
)


def candidates(partition: Partition) -> pd.DataFrame:
    """Everyone, with what it would cost to help them; nobody without a plan can be helped.

    There is a column `group` only if there are groups to compare: a day may bring just one.
    """
    stored = partition.get("recourse_plans")
    plans = stored.table("plans", ["status", "cost", "l1_cost"])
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
    table = pd.DataFrame(
        {
            "approved": plans["status"] == "approved",
            "score": scores_past_cutoff(stored),
            "cost": (plans["cost"] if people.money is None else people.money).where(planned),
            "plan_cost": plans["cost"].where(planned),
            "l1_cost": plans["l1_cost"].where(planned),
        }
    )
    if people.group is None or people.group.nunique() < 2:
        return table
    return table.assign(group=people.group)


def scores_past_cutoff(plans: Artifact) -> pd.Series:
    """`past_cutoff` of the stored plans, by the decision that they were made under."""
    cutoff = plans.facts.get("cutoff", 0)
    table = plans.table("plans", ["score_before", *["cutoff"] * isinstance(cutoff, str)])
    return past_cutoff(table, cutoff, -1 if plans.facts.get("approve") == "below" else 1)


def advantaged_among(partition: Partition, people: pd.DataFrame) -> str | None:
    """The advantaged group, if any of these candidates are in it."""
    advantaged: str | None = partition.get("raw_dataset").facts["advantaged"]
    return advantaged if "group" in people and people["group"].eq(advantaged).any() else None


def no_gap_note(partition: Partition) -> str:
    source = partition.settings.applicants_source or partition.settings.table_source
    name = source.name if source else partition.dataset
    return f"{name}: its people are not of two groups or more, so there is no gap to close."
