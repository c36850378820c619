"""Plans that were sent or kept, and how many of them today's decision still approves.

Writers never look at what is there, so they need no lock. Repeats are left out when counting.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_array, hash_pandas_object

from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.approval import Decision
from recourse_assets.pipeline.classifiers import stored_classifier
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets.planning.advice import Advice
from recourse_assets.planning.durability import given_plans, still_approved
from recourse_assets.storage.artifacts import ArtifactUnavailableError, Contents
from recourse_assets.storage.fingerprints import fingerprint

FOLDER = "issued_plans"
ONE_BY_ONE = "-singles"
"""Ends the name of a day's folder of single plans, each an artifact with only a manifest."""
_VERSIONS = {"classifier": "model", "cost": "cost", "rules": "rules"}
"""By their names in a stored set, and in an advice."""
_COUNTS = ["plans", "still_pass", "counted", "counted_still_pass"]


def issue(
    partition: Partition, plans: pd.DataFrame, versions: Mapping[str, str], time: datetime
) -> None:
    """Keeps the rows that have a plan, unless just these were issued before."""
    store, planned = partition.project.artifacts, given_plans(plans)
    version = fingerprint(dict(versions), int(hash_pandas_object(planned).sum()))
    earlier = [
        name for name in store.children(partition.key(FOLDER)) if name.endswith(version[:12])
    ]
    name = earlier[0] if earlier else f"{time.date()}-{version[:12]}"
    facts = {"issued": name.rpartition("-")[0], "plans": len(planned), **_facts(versions, time)}
    store.refresh(
        (*partition.key(FOLDER), name), version, lambda: Contents({"plans": planned}, facts=facts)
    )


def issue_advice(partition: Partition, advice: Advice, person_id: str | None = None) -> None:
    """Keeps one person's first plan, if they have one, in one small file."""
    if not (row := _row(advice, person_id)):
        return
    name = fingerprint(row, dict(advice.versions))[:24]
    key = (*partition.key(FOLDER), f"{advice.time.date()}{ONE_BY_ONE}", name)
    facts = {"plan": row, **_facts(advice.versions, advice.time)}
    partition.project.artifacts.refresh(key, name, lambda: Contents(facts=facts))


def issue_together(partition: Partition, sent: Sequence[tuple[Advice, str | None]]) -> None:
    """`issue_advice` for many people of one planner, in one table."""
    if rows := [row for advice, person_id in sent if (row := _row(advice, person_id))]:
        first, _ = sent[0]
        issue(partition, pd.DataFrame(rows), first.versions, first.time)


def _row(advice: Advice, person_id: str | None) -> dict[str, Any]:
    """Empty if the advice has no plan, to approval or to a tier."""
    if not (plan := advice.plans[0] if advice.plans else advice.tier_plan):
        return {}
    return {
        "id": person_id,
        **({"tier": advice.tier} if advice.tier else {}),
        "status": plan.status,
        "plan": plan.text,
        "cost": plan.cost,
        **{f"reason_{rank}": each.text for rank, each in enumerate(advice.reasons, start=1)},
        **{f"from.{name}": value for name, value in advice.values.items()},
        **{f"to.{name}": value for name, value in plan.values.items()},
    }


def _facts(versions: Mapping[str, str], time: datetime) -> dict[str, Any]:
    return {"time": time} | {stored: versions[name] for stored, name in _VERSIONS.items()}


def listing(partition: Partition) -> dict[str, list[str]]:
    """The stored sets by name, each with its single plans. It changes when a plan is issued."""
    store, key = partition.project.artifacts, partition.key(FOLDER)
    return {
        name: store.children((*key, name)) if name.endswith(ONE_BY_ONE) else []
        for name in store.children(key)
    }


@dataclass(frozen=True)
class _Set:
    facts: Mapping[str, Any]
    plans: pd.DataFrame

    @property
    def is_of_a_run(self) -> bool:
        """Release 0.1 kept every run's plans. Only those have the plans under L1 beside them."""
        return "l1_plan" in self.plans


def stored_decision(partition: Partition) -> Decision:
    data = stored_dataset(partition)
    return stored_classifier(partition, data).decision(data)


def recheck(partition: Partition, decision: Decision | None = None) -> pd.DataFrame:
    """One row a set. `still_pass` is blank for one that is damaged or has other features.

    `counted` leaves out a plan that a later set gives the same person again. Of the runs that
    release 0.1 kept, it takes only each person's last plan.
    """
    decision = decision or stored_decision(partition)
    data, scorer = decision.data, decision.scorer
    needed = {f"{side}.{name}" for side in ("from", "to") for name in data.config.features}
    given = in_a_run = np.empty(0, np.uint64)
    rows = []
    for each in _latest_first(partition):
        rows.append(row := dict(each.facts))
        if not needed <= set(each.plans):
            continue
        people, plans = _identities(each.plans, data)
        counts = ~np.isin(plans, given)
        if each.is_of_a_run:
            counts &= ~np.isin(people, in_a_run)
            in_a_run = np.union1d(in_a_run, people)
        given = np.union1d(given, plans[counts])
        passes = still_approved(scorer, each.plans, data)
        row |= {"still_pass": passes.sum(), "counted": counts.sum()}
        row["counted_still_pass"] = passes[counts].sum()
    table = pd.DataFrame(rows[::-1], columns=["batch", "issued", *_COUNTS, *_VERSIONS])
    return table.astype(dict.fromkeys(_COUNTS, "Int64"))


def _latest_first(partition: Partition) -> Iterator[_Set]:
    store, key, stored = partition.project.artifacts, partition.key(FOLDER), listing(partition)
    tables = {name: store.find((*key, name)) for name in stored}
    written = {name: table.manifest.created.timestamp() for name, table in tables.items() if table}
    for name in sorted(stored, key=lambda name: (name[:10], written.get(name, 0)), reverse=True):
        if name.endswith(ONE_BY_ONE):
            yield from _singles(partition, name, stored[name])
            continue
        facts, plans = {"batch": name}, pd.DataFrame()
        if table := tables[name]:
            facts |= table.facts
            with suppress(ArtifactUnavailableError):
                plans = table.table("plans")
        yield _Set(facts, plans)


def _singles(partition: Partition, folder: str, names: Sequence[str]) -> Iterator[_Set]:
    """A day's single plans, as one set for each planner that gave them."""
    by_planner: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for name in names:
        if single := partition.project.artifacts.find((*partition.key(FOLDER), folder, name)):
            versions = tuple(single.facts[part] for part in _VERSIONS)
            by_planner.setdefault(versions, []).append(single.facts["plan"])
        else:
            yield _Set({"batch": f"{folder}/{name}"}, pd.DataFrame())
    for versions, rows in by_planner.items():
        facts = {"batch": folder, "issued": folder.removesuffix(ONE_BY_ONE), "plans": len(rows)}
        yield _Set(facts | dict(zip(_VERSIONS, versions, strict=True)), pd.DataFrame(rows))


def _identities(plans: pd.DataFrame, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each person, and of each person with their plan.

    Rows of one set that are alike and have no id are different people, so they are numbered.
    """

    def hashed(side: str, known: Any) -> pd.Series:
        columns = {f"{side}.{name}": feature for name, feature in data.features.items()}
        # One NaN and one zero, whatever bits they were stored with.
        values = np.nan_to_num(encode(plans, columns), nan=np.inf) + 0.0
        return hash_pandas_object(pd.DataFrame(values).assign(known=known), index=False)

    def numbered(alike: pd.Series) -> np.ndarray:
        repeat = alike.groupby(alike).cumcount().to_numpy() * plans["id"].isna().to_numpy()
        return alike.to_numpy() ^ hash_array(repeat)

    people = hashed("from", plans["id"].astype("str").fillna("").to_numpy(object))
    return numbered(people), numbered(hashed("to", people.to_numpy()))
