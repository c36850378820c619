"""`metric_table`: every cost, audited on the newest table."""

from functools import lru_cache

from recourse_assets.evaluation.audit import Audit
from recourse_assets.evaluation.metric_table import audit_tables, check_fair_cost, with_agreement
from recourse_assets.pipeline.graph import fits_models
from recourse_assets.pipeline.pricing import pricing_of, stored_model
from recourse_assets.pipeline.recipes import Recipe, storing
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets.storage.artifacts import Contents, Verdict
from recourse_assets.storage.fingerprints import fingerprint

_HEADLINE = ("feature_cost", "relative_cost", "dependent_cost", "fair_cost", "agreement")


@lru_cache(maxsize=1)
def _audits_of_distances(inputs: str) -> dict[str, Audit]:
    """They are the same under each of a dataset's labellers."""
    return {}


def _contents(scope: Scope) -> Contents:
    """The cost that prices the plans comes first: it is checked, and is the truth for the MAEs."""
    data, pricing = stored_dataset(scope), pricing_of(scope)
    names = scope.get("cost_models").facts.get("models", ()) if fits_models(scope) else ()
    learned = {name: stored_model(scope.get("cost_models"), name) for name in names}
    costs, settings = {pricing.name: pricing.cost(data)} | learned, scope.settings
    table = scope.get("raw_dataset").version
    known = _audits_of_distances(
        fingerprint(table, settings.experts, list(settings.attributes), settings.seed)
    )
    tables = audit_tables(costs, data, settings.seed, known=known)
    if learned:
        tables = with_agreement(tables, scope.get("cost_models").table("agreement"))
    fairness = check_fair_cost(tables, data, pricing.name)
    scores = tables["metrics"].iloc[0].reindex(_HEADLINE).to_dict()
    facts = {
        "cost": pricing.name,
        "unit": pricing.unit,
        **scores,
        "widest_cost_ratio": fairness.worst_ratio,
    }
    return Contents(
        tables,
        facts=facts,
        checks={"cost_is_fair": Verdict(fairness.passed, fairness.message)},
    )


METRIC_TABLE = Recipe(storing(_contents), skip=lambda scope: pricing_of(scope).skipped)
