"""What the `metric_table` asset stores.

`label_tables` depends on the labels alone. `audit_tables` depends on the table's rows, and is
all that needs redoing when the table grows. `with_agreement` joins the two.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import DISTANCES, distance
from recourse_assets.costs.effort.model import Effort
from recourse_assets.costs.learned import LearnedCost
from recourse_assets.costs.stated import StatedCost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.evaluation.agreement import held_out_agreement, learning_curve
from recourse_assets.evaluation.audit import DESIDERATA, Audit, audit
from recourse_assets.evaluation.beliefs import beliefs

PEOPLE = 150
STATEMENT_KINDS = {
    "feature_cost": "ranking",
    "relative_cost": "trend",
    "dependent_cost": "dependency",
}

Tables = dict[str, pd.DataFrame]


def label_tables(
    models: Mapping[str, Cost],
    data: Dataset,
    pairs: pd.DataFrame,
    seed: int = 0,
    prior: StatedCost | None = None,
) -> Tables:
    """The tables "agreement", "learning_curve" and, if there is an effort model, "beliefs"."""
    tables = {
        "agreement": held_out_agreement(_with_distances(models, data), data, pairs, seed, prior),
        "learning_curve": learning_curve(data, pairs, seed, prior),
    }
    if isinstance(models.get("effort"), Effort):
        tables["beliefs"] = beliefs(models["effort"], data, pairs, seed, prior=prior)
    return tables


def audit_tables(
    models: Mapping[str, Cost],
    data: Dataset,
    seed: int = 0,
    truth: str | None = None,
    known: dict[str, Audit] | None = None,
) -> Tables:
    """The table "metrics", a row for each model and distance, and `Audit.tables` for them all.

    The MAE forms take the cost named `truth` as the real-valued truth: by default the first.
    `known` keeps the distances' audits from one call to the next, on the same data and seed.
    """
    costs = _with_distances(models, data)
    known = {} if known is None else known
    audits = {
        name: known.get(name) or audit(cost, data, people=PEOPLE, seed=seed)
        for name, cost in costs.items()
    }
    known |= {name: audits[name] for name in DISTANCES}
    truth = truth or next(iter(costs))
    metrics = [
        {"cost": name, "source": "learned" if isinstance(cost, LearnedCost) else "direct"}
        | _scores(audits[name], audits[truth])
        | {"mae_against": truth}
        for name, cost in costs.items()
    ]
    tables = {"metrics": pd.DataFrame(metrics)}
    for table in audits[truth].tables():
        parts = {name: each.tables()[table] for name, each in audits.items()}
        tables[table] = pd.concat(parts, names=["cost"]).reset_index("cost").reset_index(drop=True)
    return tables


def with_agreement(tables: Mapping[str, pd.DataFrame], agreement: pd.DataFrame) -> Tables:
    return {**tables, "metrics": tables["metrics"].merge(agreement, on="cost", how="left")}


class FairCheck(NamedTuple):
    passed: bool
    worst_ratio: float
    message: str


def check_fair_cost(
    tables: Mapping[str, pd.DataFrame], data: Dataset, cost: str = "effort"
) -> FairCheck:
    """Whether any change costs one group more than `cost.fair_bound` times another's cost."""
    if cost not in set(tables["metrics"]["cost"]):
        raise KeyError(f"The tables hold no audit of {cost!r}.")
    direct, real = (tables[name][tables[name]["cost"] == cost] for name in ("protected", "groups"))
    with np.errstate(divide="ignore"):
        sizes = np.fmax(direct["ratio"], 1 / direct["ratio"])
    findings = [
        (size, row, f"depending on {row.given} alone")
        for size, row in zip(sizes, direct.itertuples(), strict=True)
    ] + [
        (row.ratio, row, f"for real rows where {row.attribute} is {row.group}")
        for row in real.itertuples()
    ]
    if not findings:
        return FairCheck(True, 1.0, "No protected feature or sizeable group is there to compare.")
    worst, row, where = max(findings, key=lambda finding: finding[0])
    bound = data.config.cost.fair_bound
    return FairCheck(
        bool(worst <= bound),
        float(worst),
        f"The widest gap: changing {row.feature} ({row.direction}) costs {worst:.2f} times as "
        f"much {where}. The bound is {bound:g}.",
    )


def _with_distances(models: Mapping[str, Cost], data: Dataset) -> dict[str, Cost]:
    return {**models, **{name: distance(name, data) for name in DISTANCES if name not in models}}


def _scores(result: Audit, truth: Audit) -> dict[str, object]:
    constrained = set(result.statements.loc[result.statements["constrained"], "kind"])
    return {
        **{name: getattr(result, name) for name in DESIDERATA},
        **{f"{name}_mae": error for name, error in result.errors(truth).items()},
        **{f"{name}_constrained": kind in constrained for name, kind in STATEMENT_KINDS.items()},
    }
