"""`recourse_plans`: reasons and plans for the dataset's people, found in chunks."""

from functools import partial
from typing import Any

import pandas as pd

from recourse_assets.costs.distances import distance
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.pipeline.chunks import ChunkedStep, Receipt, Rows, cut
from recourse_assets.pipeline.classifiers import stored_classifier
from recourse_assets.pipeline.partition import Partition, Progress
from recourse_assets.pipeline.pricing import pricing_of
from recourse_assets.pipeline.project import PLAIN
from recourse_assets.pipeline.tables import (
    PEOPLE,
    REFERENCE,
    SCHEMA,
    TABLE,
    stored_dataset,
    stored_people,
)
from recourse_assets.planning.durability import still_approved
from recourse_assets.planning.inputs import encode_people
from recourse_assets.planning.plan_table import WITH_PLAN
from recourse_assets.planning.planner import Planner
from recourse_assets.planning.reasons import blanks_warning
from recourse_assets.planning.wording import plans_in_words
from recourse_assets.report.charts import picture
from recourse_assets.report.plan_section import cost_spread, spread_chart
from recourse_assets.storage.artifacts import Artifact, Contents, Verdict
from recourse_assets.storage.fingerprints import code_version, file_digest, fingerprint

ASSET = "recourse_plans"
PEOPLE_A_CHUNK = 100_000
PEOPLE_A_WORKER_CHUNK = 5_000


def _split(at: Partition) -> list[Rows]:
    return [] if pricing_of(at).skipped or at.fresh(ASSET, _inputs(at)) else _chunks(at)


def _work(at: Partition, rows: Rows) -> Receipt:
    return {"reused": _chunk(at, rows).reused}


def _finish(at: Partition, receipts: list[Receipt]) -> Artifact:
    if reason := pricing_of(at).skipped:
        return at.skip(ASSET, reason)
    artifact = at.refresh(ASSET, _inputs(at), lambda: _contents(at))
    at.project.artifacts.remove((*at.key(ASSET), "chunks"))
    return artifact


recourse_plans = ChunkedStep(_split, _work, _finish)


def fingerprints(at: Partition) -> dict[str, str]:
    """What a plan holds under."""
    settings = at.settings
    rules = [
        at.get("raw_dataset").version_of(SCHEMA),
        settings.model_dump(include={"cutoff", "margin", "unreviewed"}),
        settings.plans.model_dump(exclude={"overrides"}),
        settings.plans.overrides and file_digest(settings.plans.overrides),
    ]
    return {
        "classifier": at.get("classifier").version,
        "cost": pricing_of(at).version,
        "rules": fingerprint(rules),
    }


def _inputs(at: Partition) -> list[Any]:
    # The table has a part in reading a saved model, and the format in reading the overrides.
    tables = at.get("raw_dataset").version_of(*PEOPLE, *TABLE, REFERENCE)
    code = code_version(
        "datasets",
        "costs",
        "classifiers",
        "decision",
        "search",
        "planning",
        "report",
        "pipeline/recourse_plans",
    )
    return [fingerprints(at), tables, at.settings.format, code]


def _chunks(at: Partition) -> list[Rows]:
    size = PEOPLE_A_WORKER_CHUNK if at.project.locations.broker else PEOPLE_A_CHUNK
    return cut(at.get("raw_dataset").facts["people"], size)


def _chunk(at: Partition, rows: Rows) -> Artifact:
    """Stored on its own, so that a run that is cut short loses only the chunks in hand."""
    key = (*at.key(ASSET), "chunks", f"{rows[0]}-{rows[1]}")
    inputs = fingerprint(_inputs(at))
    return at.project.artifacts.refresh(key, inputs, lambda: Contents({"plans": _plans(at, rows)}))


def _plans(at: Partition, rows: Rows) -> pd.DataFrame:
    """With each person's cheapest plan under L1 beside their own, for comparison."""
    data, people, pricing = stored_dataset(at), stored_people(at, slice(*rows)), pricing_of(at)
    classifier = stored_classifier(at, data)
    planner_under = partial(Planner, classifier.model, data, favourable=classifier.favourable)
    plans = planner_under(pricing.cost(data)).plans(people, progress=_among_everyone(at, rows))
    if pricing.name == PLAIN:
        return plans.assign(l1_plan=plans["plan"], l1_cost=plans["cost"])
    plain = planner_under(distance(PLAIN, data)).search(people)
    words = plans_in_words(plain, encode_people(people.X, data), data)
    return plans.assign(l1_plan=words, l1_cost=plain["cost"])


def _among_everyone(at: Partition, rows: Rows) -> Progress:
    everyone = at.get("raw_dataset").facts["people"]
    return lambda done, total: at.progress(rows[0] + done, everyone)


def _contents(at: Partition) -> Contents:
    plans = pd.concat(_chunk(at, rows).table("plans") for rows in _chunks(at))
    rejected = plans[plans["status"] != "approved"]
    planned = plans[plans["status"].isin(WITH_PLAN)]
    warning = blanks_warning(rejected["decisive_blanks"])
    return Contents(
        {"plans": plans},
        files=picture("plan_costs", spread_chart(cost_spread(planned))),
        facts={
            "people": len(plans),
            "rejected": len(rejected),
            "with_plan": len(planned),
            "statuses": plans["status"].value_counts().to_dict(),
            "cost": pricing_of(at).name,
            "median_cost": planned["cost"].median(),
            "fingerprints": fingerprints(at),
        },
        checks={
            "plans_approved": _approval(at, planned, stored_dataset(at)),
            "blanks_do_not_drive_rejections": Verdict(
                warning is None, warning or "Few or no rejections hang on a blank."
            ),
        },
    )


def _approval(at: Partition, plans: pd.DataFrame, data: Dataset) -> Verdict:
    """Scores the plans as they were stored, apart from the search that found them."""
    classifier = stored_classifier(at, data)
    passed = still_approved(classifier.model, plans, data, favourable=classifier.favourable)
    message = f"The classifier approves {passed.sum():,} of {len(plans):,} plans."
    return Verdict(bool(passed.all()), message)
