"""`history`: the headline figures of every evaluation so far, and checks for drift."""

from datetime import UTC, datetime
from typing import Any

import pandas as pd

from recourse_assets.config.dataset import DriftBounds
from recourse_assets.datasets.encoding import encode_values
from recourse_assets.decision.approval import Decision
from recourse_assets.evaluation.stability import Stability, stability
from recourse_assets.pipeline import issued
from recourse_assets.pipeline.recipes import Recipe, refresh
from recourse_assets.pipeline.scope import Scope
from recourse_assets.storage.artifacts import Artifact, Contents, Verdict

# Each evaluation is an artifact of its own, which is never written again and so never lost.
FOLDER = "evaluations"
NAMED = 5
_WATCHED = {"gap": "The gap", "no_plan": "The share of rejected people with no plan"}


def _history(scope: Scope) -> Artifact:
    now = datetime.now(UTC)
    return refresh(scope, lambda: _contents(scope, now), now.date())


HISTORY = Recipe(
    _history, skip=lambda scope: scope.get("fairness_allocation").skipped, also=issued.listing
)


def _contents(scope: Scope, now: datetime) -> Contents:
    plans, allocation = scope.get("recourse_plans"), scope.get("fairness_allocation")
    decision = issued.stored_decision(scope)
    batches, indexes = issued.recheck(scope, decision), _stability(decision, plans)
    figures = _figures(scope, plans, allocation, batches) | {
        "score_stability": _number(indexes["stability_index"].iloc[0]),
        "feature_stability": _number(indexes["stability_index"].iloc[1:].max()),
    }
    earlier = _evaluations(scope)
    latest = {"evaluated": now.isoformat(timespec="seconds"), **figures}
    key = (*scope.key(FOLDER), f"{now:%Y%m%dT%H%M%S%f}")
    scope.project.artifacts.write(key, "", Contents(facts=latest))
    steady = _steadiness(earlier[-1] if earlier else None, latest, scope.settings.drift)
    return Contents(
        {"history": pd.DataFrame([*earlier, latest]), "issued": batches, "stability": indexes},
        facts=figures,
        checks={
            "figures_are_steady": steady,
            "population_is_stable": _is_stable(indexes, scope.settings.drift.stability),
        },
    )


def _figures(
    scope: Scope, plans: Artifact, allocation: Artifact, batches: pd.DataFrame
) -> dict[str, Any]:
    rejected = plans.facts["rejected"]
    return {
        **{name: plans.facts[name] for name in ("people", "rejected", "with_plan", "median_cost")},
        "no_plan": 1 - plans.facts["with_plan"] / rejected if rejected else 0.0,
        "gap": allocation.facts["gap_before"],
        **_gaps_by_attribute(allocation),
        "auc": scope.get("classifier").facts["auc"],
        "issued_plans": int(batches["counted"].sum()),
        "still_pass": int(batches["counted_still_pass"].sum()),
    }


def _gaps_by_attribute(allocation: Artifact) -> dict[str, float]:
    """Where there are several, the widest of all would hide a move in the others."""
    if "gaps" not in allocation.table_names:
        return {}
    gaps = allocation.table("gaps").query("counted").groupby("attribute")["gap_before"]
    widest = {f"gap.{name}": float(max(each, key=abs)) for name, each in gaps}
    return widest if len(widest) > 1 else {}


def _stability(decision: Decision, plans: Artifact) -> pd.DataFrame:
    """A row for the score, and then one for each feature and derived value."""
    then, features = decision.reference, decision.data.with_derived.features
    names = [name for name, feature in features.items() if not feature.is_action]
    table = plans.table("plans", ["score_before", *(f"from.{name}" for name in names)])
    scores = decision.scorer.sign * table["score_before"].to_numpy()
    rows = [("The score", *stability(then.score, scores))]
    for name in names:
        feature, column = features[name], list(features).index(name)
        today = encode_values(table[f"from.{name}"], feature)
        index = stability(
            then.values[:, column], today, is_amount=feature.is_number, codes=feature.special
        )
        rows.append((name, *index))
    return pd.DataFrame(rows, columns=["name", *Stability._fields])


def _is_stable(indexes: pd.DataFrame, bound: float) -> Verdict:
    moved = indexes[indexes["stability_index"] > indexes["by_chance"].clip(lower=bound)]
    if moved.empty:
        return Verdict(True, f"No stability index is both over {bound:g} and beyond chance.")
    worst = moved.nlargest(NAMED, "stability_index")
    names = ", ".join(f"{row.name} {row.stability_index:.2f}" for row in worst.itertuples())
    more = f" and {len(moved) - NAMED} more" * (len(moved) > NAMED)
    return Verdict(
        False,
        f"These people differ from the frozen reference. Stability indexes past drift.stability "
        f"= {bound:g}: {names}{more}.",
    )


def _number(value: float) -> float | None:
    return None if pd.isna(value) else float(value)


def _evaluations(scope: Scope) -> list[dict[str, Any]]:
    store, key = scope.project.artifacts, scope.key(FOLDER)
    found = (store.find((*key, name)) for name in store.children(key))
    return [evaluation.facts for evaluation in found if evaluation]


def _steadiness(before: dict[str, Any] | None, now: dict[str, Any], bounds: DriftBounds) -> Verdict:
    if before is None:
        return Verdict(True, "This is the first evaluation.")
    moves = []
    if any(name.startswith("gap.") and name in before for name in now):
        # The widest of all passes from one attribute to another, and can change sign as it does.
        now = now | {"gap": None}
    for name, value in now.items():
        key, _, attribute = name.partition(".")
        if key not in _WATCHED or None in (earlier := before.get(name), value):
            continue
        if abs(value - earlier) > (bound := getattr(bounds, key)):
            moves.append(
                f"{_WATCHED[key]}{f' by {attribute}' * bool(attribute)} moved from {earlier:.1%} "
                f"to {value:.1%} since {before['evaluated']}, past drift.{key} = {bound:g}."
            )
    return Verdict(not moves, " ".join(moves) or f"No large move since {before['evaluated']}.")
