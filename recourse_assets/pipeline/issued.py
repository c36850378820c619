"""Plans as they were issued, and how many of them today's decision still approves."""

from datetime import date
from typing import Any

import pandas as pd

from recourse_assets.pipeline.classifiers import stored_classifier
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets.planning.durability import still_approved
from recourse_assets.planning.statuses import WITH_PLAN
from recourse_assets.storage.artifacts import ArtifactUnavailableError, Contents
from recourse_assets.storage.fingerprints import fingerprint

FOLDER = "issued_plans"


def issue(
    partition: Partition, plans: pd.DataFrame, fingerprints: dict[str, str], day: date
) -> None:
    """Keeps the rows that have a plan, unless just these were issued on an earlier day."""
    store, planned = partition.project.artifacts, plans[plans["status"].isin(WITH_PLAN)]
    version = fingerprint(fingerprints, int(pd.util.hash_pandas_object(planned).sum()))
    earlier = [
        name for name in store.children(partition.key(FOLDER)) if name.endswith(version[:12])
    ]
    name = earlier[0] if earlier else f"{day}-{version[:12]}"
    facts = {"issued": name.rpartition("-")[0], "plans": len(planned), **fingerprints}
    store.refresh(
        (*partition.key(FOLDER), name), version, lambda: Contents({"plans": planned}, facts=facts)
    )


def recheck(partition: Partition) -> pd.DataFrame:
    """One row a batch. `still_pass` is blank for one that is damaged or has other features."""
    store, data = partition.project.artifacts, stored_dataset(partition)
    scorer = stored_classifier(partition, data).decision(data).scorer
    columns = [f"to.{name}" for name in data.config.features]
    rows: list[dict[str, Any]] = []
    for name in store.children(partition.key(FOLDER)):
        row = {"batch": name, "still_pass": None}
        try:
            batch = store.get((*partition.key(FOLDER), name))
            row |= batch.facts
            if set(columns) <= set((plans := batch.table("plans")).columns):
                row["still_pass"] = still_approved(scorer, plans, data).sum()
        except ArtifactUnavailableError:
            pass
        rows.append(row)
    order = ["batch", "issued", "plans", "still_pass", "classifier", "cost", "rules"]
    return pd.DataFrame(rows, columns=order).astype({"plans": "Int64", "still_pass": "Int64"})
