"""Artifacts as tables for others: what a host's assets get, and what a preview shows."""

import pandas as pd

from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.recipes import is_fresh
from recourse_assets.pipeline.scope import Scope
from recourse_assets.planning.statuses import WITH_PLAN

_PERSON = ["id", "group", "status", "plan", "cost", "score_before", "score_after"]


def frame_of(partition: Partition, asset: str) -> pd.DataFrame:
    """The asset's first table; for an allocation, everyone's plan and whether it is `chosen`."""
    artifact = partition.get(asset)
    if artifact.skipped:
        return pd.DataFrame()
    if not artifact.table_names:
        raise RecourseError(f"{asset} holds no table. Name it in `deps`, and not as an input.")
    if asset != "fairness_allocation":
        return artifact.table(artifact.table_names[0])
    # It names people by their rows, which other plans would give to other people.
    if not is_fresh(Scope.of(partition, asset)):
        raise RecourseError(f"The allocation of {partition} is out of date. Materialise it again.")
    return partition.get("recourse_plans").table("plans", _PERSON).join(artifact.table("chosen"))


def preview_of(partition: Partition, asset: str) -> pd.DataFrame | None:
    """The people whom the asset is about, where its first table would begin with others."""
    if asset not in ("recourse_plans", "fairness_allocation") or partition.get(asset).skipped:
        return None
    people = partition.get("recourse_plans").table("plans", _PERSON)
    if asset == "recourse_plans":
        declined = people[people["status"] != "approved"]
        shown = declined.sort_values("status", key=lambda s: ~s.isin(WITH_PLAN), kind="stable")
    else:
        shown = people[partition.get(asset).table("chosen")["chosen"]]
    return shown.dropna(axis="columns", how="all") if len(shown) else shown
