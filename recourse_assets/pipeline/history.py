"""`history`: the headline figures of every evaluation so far, and a check that they hold still."""

from datetime import UTC, datetime
from typing import Any

import pandas as pd

from recourse_assets.config.dataset import DriftBounds
from recourse_assets.pipeline import issued
from recourse_assets.pipeline.recipes import Recipe, refresh
from recourse_assets.pipeline.scope import Scope
from recourse_assets.storage.artifacts import Artifact, Contents, Verdict

# Each evaluation is an artifact of its own, which is never written again and so never lost.
FOLDER = "evaluations"
_WATCHED = {"gap": "The gap", "no_plan": "The share of rejected people with no plan"}


def _history(scope: Scope) -> Artifact:
    now = datetime.now(UTC)
    return refresh(scope, lambda: _contents(scope, now), now.date())


HISTORY = Recipe(
    _history, skip=lambda scope: scope.get("fairness_allocation").skipped, also=issued.listing
)


def _contents(scope: Scope, now: datetime) -> Contents:
    plans, allocation = scope.get("recourse_plans"), scope.get("fairness_allocation")
    batches = issued.recheck(scope)
    figures = _figures(scope, plans, allocation, batches)
    earlier = _evaluations(scope)
    latest = {"evaluated": now.isoformat(timespec="seconds"), **figures}
    key = (*scope.key(FOLDER), f"{now:%Y%m%dT%H%M%S%f}")
    scope.project.artifacts.write(key, "", Contents(facts=latest))
    steady = _steadiness(earlier[-1] if earlier else None, latest, scope.settings.drift)
    return Contents(
        {"history": pd.DataFrame([*earlier, latest]), "issued": batches},
        facts=figures,
        checks={"figures_are_steady": steady},
    )


def _figures(
    scope: Scope, plans: Artifact, allocation: Artifact, batches: pd.DataFrame
) -> dict[str, Any]:
    rejected = plans.facts["rejected"]
    return {
        **{name: plans.facts[name] for name in ("people", "rejected", "with_plan", "median_cost")},
        "no_plan": 1 - plans.facts["with_plan"] / rejected if rejected else 0.0,
        "gap": allocation.facts["gap_before"],
        "auc": scope.get("classifier").facts["auc"],
        "issued_plans": int(batches["counted"].sum()),
        "still_pass": int(batches["counted_still_pass"].sum()),
    }


def _evaluations(scope: Scope) -> list[dict[str, Any]]:
    store, key = scope.project.artifacts, scope.key(FOLDER)
    found = (store.find((*key, name)) for name in store.children(key))
    return [evaluation.facts for evaluation in found if evaluation]


def _steadiness(before: dict[str, Any] | None, now: dict[str, Any], bounds: DriftBounds) -> Verdict:
    if before is None:
        return Verdict(True, "This is the first evaluation.")
    moves = [
        f"{words} moved from {before[name]:.1%} to {now[name]:.1%} since {before['evaluated']}, "
        f"past drift.{name} = {getattr(bounds, name):g}."
        for name, words in _WATCHED.items()
        if None not in (before[name], now[name])
        and abs(now[name] - before[name]) > getattr(bounds, name)
    ]
    return Verdict(not moves, " ".join(moves) or f"No large move since {before['evaluated']}.")
