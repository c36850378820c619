"""The graph, declared once.

Dagster's assets and jobs, the order of the commands, every fingerprint and the report's status
all come from `STEPS`. A step that reads a setting or an artifact that it doesn't declare here
gets an `UndeclaredError`.
"""

from recourse_assets.config.labellers import BRING_THEIR_PAIRS
from recourse_assets.pipeline.step import Check, Configured, Further, Step, Upstream

# The files of `raw_dataset`, and the one of `cost_models` that prices plans.
TABLE = ("table.parquet", "outcomes.parquet")
TABLE_DETAILS = "table_details.parquet"
PEOPLE, PEOPLE_DETAILS = "people.parquet", "people_details.parquet"
SCHEMA, REFERENCE = "features.json", "reference.json"
RECORDED_SCORES = "recorded_scores.parquet"
EFFORT = "effort.safetensors"
SAME_SCORES = "scores_match_recorded"

SOURCES = ("path", "sql", "applicants", "applicants_sql")
"""`raw_dataset` fingerprints the rows that these give, wherever they are."""
# Any step may read these, and they are in its fingerprint only if it declares them.
NAMED_IN_MESSAGES = (*SOURCES, "classifier")
FROZEN_WITH_THE_REFERENCE = ("kind", "levels", "special", "is_action")
NO_BEARING_ON_ANSWERS = (
    "path", "description", "max_usd", "price", "batch", "concurrency", "timeout", "retries",
    "learn", "api_key_env", "workspace", "inference_geo", "region", "project",
)  # fmt: skip

MODEL = (
    "classifier", "trusted_types", "xgboost", "score", "output", "approve", "target",
    "favourable", "favourable_class", "inputs", "derived", "missing", "features.*.protected",
    "features.*.levels", "features.*.columns", "format",
)  # fmt: skip
"""What it takes to load the classifier and tell which class approves."""
DECISION = ("cutoff", "policy", "derived")
"""What turns its score into an approval."""
PLAN_RULES = (
    *DECISION,
    "actions",
    "tiers",
    "margin",
    "reasons",
    "plans",
    "loan_terms",
    "unreviewed",
)
"""With the features, what an issued plan holds under."""
PINNED_COST = "cost.pinned.{labeller}"
PLANNER = (*MODEL, *PLAN_RULES, PINNED_COST, "features", "format", "id")
"""The file of overrides is read by `format`, and names people by `id`."""
_PRICING = ("kind", "distance", "prices", "unit")
_PRICED_UNDER = Further(
    ("features", "derived", "actions", "plans"),
    when=lambda partition: partition.labeller_settings.kind == "stated",
)
"""What stated prices read, and are checked against."""
_SHOWN = ("description", "unit", "columns", "protected")
"""Of a feature, what it takes to read its values and put them in words."""


def learns_its_cost(partition: Configured) -> bool:
    pinned = partition.labeller in partition.settings.cost.pinned
    return not (pinned or partition.labeller_settings.kind in ("distance", "stated"))


def fits_models(partition: Configured) -> bool:
    """A cost that is given needs no model, though one can be asked for beside a distance."""
    labeller = partition.labeller_settings
    return labeller.learn if labeller.kind == "distance" else labeller.kind != "stated"


def focuses_on_plans(partition: Configured) -> bool:
    return partition.settings.comparisons.focus == "plans"


def labels_the_graph(partition: Configured) -> bool:
    return partition.labeller_settings.kind not in BRING_THEIR_PAIRS


_GRAPH = (
    Step(
        name="raw_dataset",
        words="the table",
        description="The table, typed and split, with the people to plan for.",
        group="data",
        per="dataset",
        recipe="tables:RAW_DATASET",
        settings=(
            "format", "target", "favourable", "features", "missing",
            "actions", "group", "groups", "id", "population", "holdout", "seed",
            "allocation.cost_column", "recorded_score", "score",
            *DECISION,  # Its formulas are checked against the levels that the table has.
        ),
        volatile=True,
    ),
    Step(
        name="classifier",
        words="the classifier",
        description="The model that approves or rejects: trained here, or your own.",
        group="data",
        per="dataset",
        recipe="classifiers:CLASSIFIER",
        inputs=(Upstream("raw_dataset", (*TABLE, RECORDED_SCORES, REFERENCE)),),
        settings=(*MODEL, *DECISION, "seed", "recorded_score"),
        feature_keys=("kind", "levels", "special", "columns", "action", "range"),
        checks=(Check(SAME_SCORES, "It gives the scores that production did.", blocking=True),),
    ),
    Step(
        name="synthetic_recourses",
        words="the changes to compare",
        description="Random changes to real people, to be compared in pairs.",
        group="labels",
        per="dataset",
        recipe="synthetic_recourses:SYNTHETIC_RECOURSES",
        inputs=(
            Upstream("raw_dataset", (*TABLE, REFERENCE), when=focuses_on_plans),
            Upstream("raw_dataset", (REFERENCE,), when=lambda each: not focuses_on_plans(each)),
            Upstream("classifier", when=focuses_on_plans),
        ),
        settings=("comparisons.recourses", "comparisons.focus", "seed"),
        feature_keys=("synthetic",),
        further=Further((*MODEL, *PLAN_RULES, "features"), when=focuses_on_plans),
    ),
    Step(
        name="comparison_graph",
        words="the pairs to compare",
        description="Which recourses are compared, in the order in which they are labelled.",
        group="labels",
        per="dataset",
        recipe="comparisons:COMPARISON_GRAPH",
        inputs=(Upstream("synthetic_recourses"),),
        settings=("comparisons", "seed"),
        checks=(Check("graph_connected", "All recourses are on one scale.", blocking=True),),
    ),
    Step(
        name="labelled_pairs",
        words="the labels",
        description="Which of each pair is harder. Paid answers are bought here, and once.",
        group="labels",
        per="labeller",
        recipe="labelled_pairs:LABELLED_PAIRS",
        inputs=(
            Upstream("raw_dataset", (REFERENCE,)),
            Upstream("synthetic_recourses", when=labels_the_graph),
            Upstream("comparison_graph", when=labels_the_graph),
        ),
        # A file is matched to the names of the features and actions.
        settings=("format", "missing", "seed", "features.*.kind", "actions.*.max"),
        feature_keys=_SHOWN,
        labeller_keys=("*",),
        further=_PRICED_UNDER,
        spends=True,
        checks=(
            Check("labels_usable", "Few answers were unusable.", blocking=True),
            Check("labels_complete", "The spending cap left no pair unasked."),
        ),
    ),
    Step(
        name="cost_models",
        words="the cost models",
        description="How hard each change is, learned from the labels.",
        group="costs",
        per="labeller",
        recipe="cost_models:COST_MODELS",
        inputs=(
            Upstream("raw_dataset", (REFERENCE,)),
            Upstream("labelled_pairs", when=fits_models),
        ),
        settings=("cost.models", "experts", "seed", "derived", "features.*.protected"),
        feature_keys=(*_SHOWN, "synthetic"),
        labeller_keys=("kind",),
    ),
    Step(
        name="metric_table",
        words="the audit of the costs",
        description="Each learned model and plain distance, audited on the newest table.",
        group="costs",
        per="labeller",
        recipe="metrics:METRIC_TABLE",
        inputs=(
            Upstream("raw_dataset", (*TABLE, TABLE_DETAILS, REFERENCE)),
            Upstream("cost_models", when=fits_models),
        ),
        settings=("cost.fair_bound", PINNED_COST, "experts", "group", "groups", "seed"),
        feature_keys=(*_SHOWN, "synthetic"),
        labeller_keys=_PRICING,
        further=_PRICED_UNDER,
        checks=(Check("cost_is_fair", "No group pays much more for the same change."),),
    ),
    Step(
        name="recourse_plans",
        words="the plans",
        description="Each rejected person's reasons, and their cheapest way to approval.",
        group="recourse",
        per="labeller",
        recipe="recourse_plans:RECOURSE_PLANS",
        inputs=(
            Upstream("raw_dataset", (PEOPLE, PEOPLE_DETAILS, *TABLE, SCHEMA, REFERENCE)),
            Upstream("classifier"),
            Upstream("cost_models", (EFFORT,), when=learns_its_cost),
        ),
        settings=(*PLANNER, "allocation.price"),
        feature_keys=("*",),
        labeller_keys=_PRICING,
        further=_PRICED_UNDER,
        checks=(
            Check("plans_approved", "Every plan meets the policy and the cutoff.", blocking=True),
            Check("blanks_do_not_drive_rejections", "Few rejections hang on a blank."),
        ),
    ),
    Step(
        name="fairness_allocation",
        words="the allocation",
        description="Whom a budget should help, over a sweep of budgets.",
        group="recourse",
        per="labeller",
        recipe="allocations:FAIRNESS_ALLOCATION",
        inputs=(Upstream("raw_dataset", (PEOPLE, PEOPLE_DETAILS)), Upstream("recourse_plans")),
        settings=("allocation", "group", "groups"),
    ),
    Step(
        name="history",
        words="the history",
        description="The headline figures over time, and whether issued plans still pass.",
        group="recourse",
        per="labeller",
        recipe="history:HISTORY",
        inputs=(
            Upstream("raw_dataset", (*TABLE, REFERENCE)),
            Upstream("classifier"),
            Upstream("recourse_plans"),
            Upstream("fairness_allocation"),
        ),
        settings=(*MODEL, *DECISION, "tiers", "drift"),
        feature_keys=("*",),
        volatile=True,
        checks=(
            Check("figures_are_steady", "The gaps and the share with no plan held still."),
            Check("population_is_stable", "Features and scores are spread as in the reference."),
        ),
    ),
    Step(
        name="bundle",
        words="the bundle",
        description="The model, decision, cost and wording as one file, for `recourse serve`.",
        group="recourse",
        per="labeller",
        recipe="bundles:BUNDLE",
        inputs=(
            Upstream("raw_dataset", (*TABLE, SCHEMA, REFERENCE)),
            Upstream("classifier"),
            Upstream("cost_models", (EFFORT,), when=learns_its_cost),
        ),
        settings=(*PLANNER, "description"),
        feature_keys=("*",),
        labeller_keys=_PRICING,
        further=_PRICED_UNDER,
        on_request=True,
    ),
    # It follows these two, but surveys every partition, and fingerprints whatever it finds.
    Step(
        name="report",
        words="the report",
        description="One HTML file of whatever is stored.",
        group="report",
        per="project",
        recipe="reports:REPORT",
        inputs=(Upstream("metric_table"), Upstream("history")),
        volatile=True,
    ),
)  # fmt: skip

STEPS = {step.name: step for step in _GRAPH}
"""By name, each after its inputs."""


def assets_per(per: str) -> list[str]:
    return [name for name, step in STEPS.items() if step.per == per and not step.on_request]


def needed_for(asset: str, partition: Configured) -> set[str]:
    """It, and all that it reads under this partition's settings, however indirectly."""
    inputs = STEPS[asset].inputs_for(partition)
    return {asset}.union(*(needed_for(each.asset, partition) for each in inputs))


def leads_to_spending(asset: str) -> bool:
    """Whether it can spend, or serves only steps that can. The nightly run leaves these out."""
    readers = [name for name, step in STEPS.items() if asset in step.sources]
    return STEPS[asset].spends or (bool(readers) and all(map(leads_to_spending, readers)))
