"""`recourse_plans`: reasons and plans for the dataset's people, found in chunks."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.comparisons.pairs import side
from recourse_assets.config.decision import as_written
from recourse_assets.costs.distances import distance
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.approval import Assessment, Decision
from recourse_assets.pipeline.classifiers import discard_unless, same_scores, stored_classifier
from recourse_assets.pipeline.partition import Progress
from recourse_assets.pipeline.pricing import funding_of, pricing_of
from recourse_assets.pipeline.project import PLAIN
from recourse_assets.pipeline.recipes import (
    Chunks,
    Receipt,
    Recipe,
    Rows,
    cut,
    fingerprint_of,
    is_fresh,
    refresh,
)
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_dataset, stored_people
from recourse_assets.planning.blanks import blanks_warning
from recourse_assets.planning.durability import given_plans, still_approved
from recourse_assets.planning.hurdles import hurdles_of
from recourse_assets.planning.notes import SHORT_OF_MARGIN
from recourse_assets.planning.planner import Planner
from recourse_assets.planning.statuses import WITH_PLAN
from recourse_assets.planning.versions import versions_of
from recourse_assets.storage.artifacts import Artifact, Contents, Verdict

PEOPLE_A_CHUNK = 100_000
PEOPLE_A_WORKER_CHUNK = 5_000
PEOPLE_WITHOUT_MARGIN = 1_000


def _split(scope: Scope) -> list[Rows]:
    if pricing_of(scope).skipped:
        return []
    discard_unless(scope, lambda stored: _scored_as_before(scope, stored.table("plans")))
    return [] if is_fresh(scope) else _chunks(scope)


def _work(scope: Scope, rows: Rows) -> Receipt:
    return {"reused": _chunk(scope, rows).reused}


def _finish(scope: Scope, receipts: list[Receipt]) -> Artifact:
    artifact = refresh(scope, lambda: _contents(scope))
    scope.project.artifacts.remove((*artifact.key, "chunks"))
    return artifact


RECOURSE_PLANS = Recipe(
    Chunks(_split, _work, _finish),
    lambda scope: pricing_of(scope).skipped,
    also=lambda scope: (funding := funding_of(scope)) and funding.version,
)


def _chunks(scope: Scope) -> list[Rows]:
    size = PEOPLE_A_WORKER_CHUNK if scope.project.locations.broker else PEOPLE_A_CHUNK
    return cut(scope.get("raw_dataset").facts["people"], size)


def _chunk(scope: Scope, rows: Rows) -> Artifact:
    """Stored on its own, so that a run that is cut short loses only the chunks in hand."""
    key = (*scope.key(scope.step.name), "chunks", f"{rows[0]}-{rows[1]}")
    inputs = fingerprint_of(scope)
    return scope.project.artifacts.refresh(
        key, inputs, lambda: Contents({"plans": _plans(scope, rows)})
    )


def _plans(scope: Scope, rows: Rows) -> pd.DataFrame:
    """With each person's cheapest plan under L1 beside their own, for comparison."""
    data, people, pricing = (
        stored_dataset(scope),
        stored_people(scope, slice(*rows)),
        pricing_of(scope),
    )
    classifier = stored_classifier(scope, data)
    planner_under = partial(Planner, classifier.model, data, favourable=classifier.favourable)
    price = funding.cost(data) if (funding := funding_of(scope)) else None
    plans = planner_under(pricing.cost(data)).plans(
        people, progress=_among_everyone(scope, rows), price=price
    )
    if pricing.name == PLAIN:
        return plans.assign(l1_plan=plans["plan"], l1_cost=plans["cost"])
    plain = planner_under(distance(PLAIN, data)).search(people, words=True)
    return plans.assign(l1_plan=plain["plan"], l1_cost=plain["cost"])


def _among_everyone(scope: Scope, rows: Rows) -> Progress:
    everyone = scope.get("raw_dataset").facts["people"]
    return lambda done, total: scope.progress(rows[0] + done, everyone)


def _contents(scope: Scope) -> Contents:
    plans = pd.concat(_chunk(scope, rows).table("plans") for rows in _chunks(scope))
    rejected = plans[plans["status"] != "approved"]
    planned = plans[plans["status"].isin(WITH_PLAN)]
    given = given_plans(plans)
    warning = blanks_warning(rejected["decisive_blanks"])
    data = stored_dataset(scope)
    decision = stored_classifier(scope, data).decision(data)
    assessed = decision.assess(encode(side(rejected, "from"), data.features))
    hurdles, concerned = hurdles_of(decision, rejected, assessed)
    margin = data.config.margin
    return Contents(
        {"plans": plans, "hurdles": hurdles, "concerned": concerned}
        | ({"bare_costs": _bare_costs(scope, data, plans)} if margin else {}),
        facts={
            "people": len(plans),
            "rejected": len(rejected),
            "with_plan": len(planned),
            "tier_plans": len(given) - len(planned),
            "statuses": plans["status"].value_counts().to_dict(),
            "cutoff": as_written(decision.cutoff),
            "approve": data.config.approve,
            "margin": margin,
            "short_of_margin": planned["note"].str.contains(SHORT_OF_MARGIN, regex=False).sum(),
            "declined": _declined(decision, assessed),
            "cost": pricing_of(scope).name,
            "unit": pricing_of(scope).unit,
            "price_unit": funding.unit if (funding := funding_of(scope)) else None,
            "median_cost": planned["cost"].median(),
            "versions": versions_of(decision, pricing_of(scope).cost(data)),
        },
        checks={
            "plans_approved": _approval(decision, given),
            "blanks_do_not_drive_rejections": Verdict(
                warning is None, warning or "Few or no rejections hang on a blank."
            ),
        },
    )


def _bare_costs(scope: Scope, data: Dataset, plans: pd.DataFrame) -> pd.DataFrame:
    """For a sample of the plans, by position, what they cost and would cost with no margin."""
    planned = np.flatnonzero(plans["status"].isin(WITH_PLAN))
    sample = np.sort(np.random.default_rng(0).permutation(planned)[:PEOPLE_WITHOUT_MARGIN])
    config, classifier = data.config, stored_classifier(scope, data)
    one_plan = config.plans.model_copy(update={"alternatives": 1})
    bare = data.with_rules(config=config.model_copy(update={"margin": 0.0, "plans": one_plan}))
    cost = pricing_of(scope).cost(data)
    planner = Planner(classifier.model, bare, cost, favourable=classifier.favourable)
    kept = plans["cost"].to_numpy()[sample]
    found = planner.search(stored_people(scope, sample))["cost"].to_numpy()
    # A search that proves nothing may miss even the plan that is known.
    return pd.DataFrame({"cost": kept, "bare_cost": np.fmin(found, kept)}, index=sample)


def _scored_as_before(scope: Scope, plans: pd.DataFrame) -> bool:
    """Whether the classifier still gives each person, and each of their plans, the stored score."""
    data = stored_dataset(scope)
    scorer = stored_classifier(scope, data).decision(data).scorer
    places = {"score_before": "from."} | {
        name: name.removesuffix("score_after") + "to."
        for name in plans
        if name.endswith("score_after") and not name.startswith(("from.", "to."))
    }
    for column, prefix in places.items():
        rows = plans[plans[column].notna()]
        values = pd.DataFrame({name: rows[prefix + name] for name in data.config.features})
        if not same_scores(scorer.sign * scorer.score(values), rows[column]):
            return False
    return True


def _declined(decision: Decision, assessed: Assessment) -> dict[str, Any] | None:
    """How many people fail each policy rule, and how many the score. None without a policy."""
    if not decision.data.config.policy:
        return None
    rules = [
        {"name": rule.coded_wording, "require": rule.require.text, "people": int(people)}
        for rule, people in zip(decision.policy, assessed.broken.sum(axis=0), strict=True)
        if people or rule in decision.data.config.policy
    ]
    return {"rules": rules, "score": int((assessed.score <= assessed.cutoff).sum())}


def _approval(decision: Decision, plans: pd.DataFrame) -> Verdict:
    """Judges the plans as they were stored, apart from the search that found them."""
    passed = still_approved(decision.scorer, plans, decision.data)
    return Verdict(bool(passed.all()), f"{passed.sum():,} of {len(plans):,} plans are approved.")
