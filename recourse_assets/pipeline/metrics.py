"""`metric_table`: every cost, audited on the newest table."""

from recourse_assets.evaluation.metric_table import audit_tables, check_fair_cost, with_agreement
from recourse_assets.pipeline.cost_models import stored_model
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.pricing import pricing_of
from recourse_assets.pipeline.tables import (
    REFERENCE,
    TABLE,
    TABLE_DETAILS,
    schema_of,
    stored_dataset,
)
from recourse_assets.report.charts import picture
from recourse_assets.report.cost_charts import feature_chart
from recourse_assets.report.records import Result
from recourse_assets.report.wording import Glossary
from recourse_assets.storage.artifacts import Artifact, Contents, Verdict
from recourse_assets.storage.fingerprints import code_version

ASSET = "metric_table"
_HEADLINE = ("feature_cost", "relative_cost", "dependent_cost", "fair_cost", "agreement")


def metric_table(at: Partition) -> Artifact:
    models, raw, pricing = at.get("cost_models"), at.get("raw_dataset"), pricing_of(at)
    if pricing.skipped:
        return at.skip(ASSET, pricing.skipped)
    inputs = [
        [models.version, pricing.version],
        raw.version_of(*TABLE, TABLE_DETAILS, REFERENCE),
        schema_of(raw, "protected", "description"),
        [at.settings.cost.fair_bound, at.settings.experts, at.settings.seed],
        code_version("costs", "evaluation", "report", "pipeline/metrics"),
    ]
    return at.refresh(ASSET, inputs, lambda: _contents(at, models))


def _contents(at: Partition, models: Artifact) -> Contents:
    """The cost that prices the plans comes first: it is checked, and is the truth for the MAEs."""
    data, pricing = stored_dataset(at), pricing_of(at)
    learned = {name: stored_model(models, name) for name in models.facts.get("models", ())}
    tables = audit_tables({pricing.name: pricing.cost(data)} | learned, data, at.settings.seed)
    if learned:
        tables = with_agreement(tables, models.table("agreement"))
    fairness = check_fair_cost(tables, data, pricing.name)
    scores = tables["metrics"].iloc[0].reindex(_HEADLINE).to_dict()
    facts = {"cost": pricing.name, **scores, "widest_cost_ratio": fairness.worst_ratio}
    chart = feature_chart(Result(facts, tables), Glossary(data.features))
    return Contents(
        tables,
        files=picture("feature_costs", chart),
        facts=facts,
        checks={"cost_is_fair": Verdict(fairness.passed, fairness.message)},
    )
