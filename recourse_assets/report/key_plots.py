"""The one plot that goes with an asset. It is stored apart, so redrawing it rebuilds nothing."""

from collections.abc import Callable, Mapping

from recourse_assets.config.features import Feature
from recourse_assets.planning.statuses import WITH_PLAN
from recourse_assets.report.budgets import key_chart
from recourse_assets.report.charts import Chart
from recourse_assets.report.cost_charts import feature_chart
from recourse_assets.report.evidence import result_of
from recourse_assets.report.plan_section import cost_spread, spread_chart
from recourse_assets.report.wording import Glossary, cost_unit
from recourse_assets.storage.artifacts import Artifact, Contents
from recourse_assets.storage.fingerprints import code_version, fingerprint

FOLDER = "key_plots"


def key_plot(artifact: Artifact, features: Callable[[], Mapping[str, Feature]]) -> dict[str, bytes]:
    """A PNG by its file's name, or none where there is nothing to plot."""
    plots: dict[str, tuple[str, Callable[[], Chart | None]]] = {
        "metric_table": (
            "feature_costs.png",
            lambda: feature_chart(result_of(artifact), Glossary(features())),
        ),
        "recourse_plans": ("plan_costs.png", lambda: _plan_costs(artifact)),
        "fairness_allocation": ("by_budget.png", lambda: key_chart(result_of(artifact))),
    }
    if artifact.skipped or artifact.key[0] not in plots:
        return {}
    name, chart_of = plots[artifact.key[0]]

    def draw() -> Contents:
        chart = chart_of()
        return Contents(files={name: chart.png()} if chart else {})

    # The audit doesn't depend on which features are fixed, but its plot does.
    rules = features() if artifact.key[0] == "metric_table" else None
    inputs = fingerprint(artifact.manifest, rules, code_version("report.key_plots"))
    drawn = artifact.store.refresh((FOLDER, *artifact.key), inputs, draw)
    return {file: drawn.file(file) for file in drawn.manifest.digests}


def _plan_costs(artifact: Artifact) -> Chart | None:
    plans = artifact.table("plans", ["status", "group", "cost"])
    return spread_chart(
        cost_spread(plans[plans["status"].isin(WITH_PLAN)]), cost_unit(artifact.facts)
    )
