"""Whether plans still hold once the classifier has changed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Mask
from recourse_assets.classifiers.forms import Scorer
from recourse_assets.classifiers.reading import read_model
from recourse_assets.costs.base import Cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.approval import Decision
from recourse_assets.errors import RecourseError
from recourse_assets.planning.finding import find_plans
from recourse_assets.planning.notes import SHORT_OF_MARGIN
from recourse_assets.planning.statuses import WITH_PLAN

MARGINS = (0.0, 0.02, 0.05, 0.1, 0.15, 0.2)


def given_plans(plans: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a plan. One to a tier is put in the usual columns, with its `tier`."""
    planned = plans[plans["status"].isin(WITH_PLAN)]
    if "tier.name" not in plans:
        return planned
    rising = plans[plans["tier.status"].isin(WITH_PLAN)]
    columns = {name.removeprefix("tier."): rising[name] for name in rising.filter(regex=r"^tier\.")}
    tier = columns.pop("name")
    return pd.concat([planned, rising.assign(**columns, tier=tier)])


def still_approved(
    classifier: Scorer | Any,
    issued_plans: pd.DataFrame,
    data: Dataset,
    *,
    favourable: int | None = None,
) -> Mask:
    """For each row, whether today's decision approves its `to.<feature>` values.

    A row without a plan is False. One that names a `tier` must reach it too.
    """
    if absent := [name for name in data.config.features if f"to.{name}" not in issued_plans]:
        raise RecourseError(
            f"The plans say nothing of {', '.join(absent)}, so they can't be scored. "
            "Check only plans that were made for the dataset's present features."
        )
    columns = {f"to.{name}": feature for name, feature in data.features.items()}
    after = encode(issued_plans, columns)
    is_scorer = isinstance(classifier, Scorer)
    scorer = classifier if is_scorer else read_model(classifier, data, favourable)
    has_plan = ~np.isnan(after[:, : len(data.config.features)]).all(axis=1)
    assessed = Decision(scorer, data).assess(after)
    return has_plan & assessed.passes() & (assessed.score > _tier_scores(issued_plans, data))


def _tier_scores(plans: pd.DataFrame, data: Dataset) -> Floats:
    """Oriented. No score reaches a tier that the config has dropped."""
    tiers = plans.get("tier", pd.Series(None, index=plans.index))
    scores = data.config.sign * tiers.map(data.config.tiers).to_numpy(float)
    return np.where(tiers.isna(), -np.inf, scores)


def survival_by_margin(
    data: Dataset,
    people: pd.DataFrame,
    cost: Cost,
    margins: Sequence[float] = MARGINS,
    *,
    retrainings: int = 20,
) -> pd.DataFrame:
    """How plans for a classifier trained here fare under others trained on bootstrap resamples.

    One row a margin: the number of `plans`, the share of them that reach the `whole_margin`, their
    `median_cost`, and the share that `survive` a retraining, on average and at `worst`.
    """
    from recourse_assets.classifiers.trainers import train_classifier  # Slow to import.

    data = replace(data, recorded=None)  # These classifiers gave nobody a score.
    cutoff, training = data.config.cutoff, np.flatnonzero(~data.holdout)
    rng = np.random.default_rng(data.config.seed)
    classifier = train_classifier(data)
    successors = [
        read_model(train_classifier(data, rng.choice(training, len(training))), data, 1)
        for _ in range(retrainings)
    ]
    rows = []
    for margin in margins:
        plans = find_plans(classifier, people, data, cost, cutoff, margin=margin, favourable=1)
        plans = plans[plans["status"].isin(WITH_PLAN)]
        shares = pd.Series(
            [pd.Series(still_approved(scorer, plans, data)).mean() for scorer in successors]
        )
        rows.append(
            {
                "margin": margin,
                "plans": len(plans),
                "whole_margin": 1 - plans["note"].str.contains(SHORT_OF_MARGIN, regex=False).mean(),
                "median_cost": plans["cost"].median(),
                "survive": shares.mean(),
                "worst": shares.min(),
            }
        )
    return pd.DataFrame(rows)
