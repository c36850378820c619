"""`fairness_allocation`: whom a budget should help."""

import pandas as pd

from recourse_assets.allocation.tables import allocation_tables
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.tables import stored_people
from recourse_assets.planning.plan_table import WITH_PLAN
from recourse_assets.report.budgets import key_chart
from recourse_assets.report.charts import picture
from recourse_assets.report.records import Result
from recourse_assets.storage.artifacts import Artifact, Contents
from recourse_assets.storage.fingerprints import code_version

ASSET = "fairness_allocation"


def fairness_allocation(at: Partition) -> Artifact:
    plans, raw, settings = at.get("recourse_plans"), at.get("raw_dataset"), at.settings.allocation
    if plans.skipped:
        return at.skip(ASSET, plans.skipped)

    def build() -> Contents:
        people, notes, goal = candidates(at), [], settings
        if at.settings.group and "group" not in people:
            notes, goal = [no_gap_note(at)], settings.model_copy(update={"max_gap": None})
        tables, headline = allocation_tables(
            people, settings=goal, advantaged=advantaged_among(at, people)
        )
        files = picture("by_budget", key_chart(Result(headline, tables)))
        return Contents(tables, files, facts=headline | {"notes": notes})

    inputs = [
        plans.version,
        raw.version_of("people_details.parquet"),
        [at.settings.group, raw.facts["advantaged"]],
        settings,
        code_version("allocation", "report", "pipeline/allocations"),
    ]
    return at.refresh(ASSET, inputs, build)


def candidates(at: Partition) -> pd.DataFrame:
    """Everyone, with what it would cost to help them; nobody without a plan can be helped.

    There is a column `group` only if there are groups to compare: a day may bring just one.
    """
    plans = at.get("recourse_plans").table("plans", ["status", "score_before", "cost", "l1_cost"])
    people, planned = stored_people(at), plans["status"].isin(WITH_PLAN)
    if not plans.index.equals(people.X.index):
        raise RecourseError(f"The plans of {at} are for other people. Materialise them again.")
    if (column := at.settings.allocation.cost_column) and people.money is None:
        raise RecourseError(
            f"{at.settings.applicants}: there is no column {column!r}. Add it, or remove "
            f"cost_column from [datasets.{at.dataset}.allocation]."
        )
    table = pd.DataFrame(
        {
            "approved": plans["status"] == "approved",
            "score": plans["score_before"],
            "cost": (plans["cost"] if people.money is None else people.money).where(planned),
            "plan_cost": plans["cost"].where(planned),
            "l1_cost": plans["l1_cost"].where(planned),
        }
    )
    if people.group is None or people.group.nunique() < 2:
        return table
    return table.assign(group=people.group)


def advantaged_among(at: Partition, people: pd.DataFrame) -> str | None:
    """The advantaged group, if any of these candidates are in it."""
    advantaged: str | None = at.get("raw_dataset").facts["advantaged"]
    return advantaged if "group" in people and people["group"].eq(advantaged).any() else None


def no_gap_note(at: Partition) -> str:
    source = at.settings.applicants or at.settings.path
    return f"{source.name}: its people are not of two groups or more, so there is no gap to close."
