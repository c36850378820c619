"""From labelled pairs to a cost."""

from typing import cast, get_args

import pandas as pd

from recourse_assets.config.costs import ModelName
from recourse_assets.costs.effort.training import fit_effort
from recourse_assets.costs.judgements import EncodedLabels, encode_labels
from recourse_assets.costs.learned import Card, LearnedCost, scales_of
from recourse_assets.costs.mlp import fit_mlp
from recourse_assets.costs.stated import StatedCost
from recourse_assets.costs.tree import fit_tree
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError


def fit_cost(
    data: Dataset,
    pairs: pd.DataFrame,
    model: str = "effort",
    seed: int = 0,
    *,
    hold_out: bool = False,
    prior: StatedCost | None = None,
) -> LearnedCost:
    """Learn a cost from the labelled rows of `pairs`, in units of their median single change.

    `effort` obeys the dataset's expert constraints; `mlp` and `tree` are the cost paper's
    models. `hold_out` leaves out the fixed test share that agreement is measured on.
    `prior` is a stated cost for `effort` to start from.
    """
    if prior is not None and not (isinstance(prior, StatedCost) and model == "effort"):
        raise RecourseError('A prior must come from stated_cost, and needs model = "effort".')
    labels = encode_labels(pairs, data.reference.columns)
    return fit_labels(data, labels, model, seed, hold_out, prior)


def fit_models(
    data: Dataset, pairs: pd.DataFrame, seed: int = 0, prior: StatedCost | None = None
) -> dict[str, LearnedCost]:
    """The models that the config lists.

    `effort`, which plans use, learns from every label. The others are baselines and slow to
    train, so they leave out the test share and needn't be trained again to be scored.
    """
    labels = encode_labels(pairs, data.reference.columns)
    enough = labels.take(~labels.test_share()).changed().any()
    return {
        name: fit_labels(data, labels, name, seed, name != "effort" and bool(enough), prior)
        for name in dict.fromkeys(data.config.cost.models)
    }


def fit_labels(
    data: Dataset,
    labels: EncodedLabels,
    model: str = "effort",
    seed: int = 0,
    hold_out: bool = False,
    prior: StatedCost | None = None,
) -> LearnedCost:
    """`fit_cost` for pairs that are already encoded."""
    if hold_out:
        labels = labels.take(~labels.test_share())
    card = describe(data, labels, model, seed, hold_out)
    if model == "effort":
        return fit_effort(data, card, labels, prior)
    return {"mlp": fit_mlp, "tree": fit_tree}[model](card, labels)


def describe(
    data: Dataset, labels: EncodedLabels, model: str, seed: int, held_out: bool = False
) -> Card:
    """The card of a model about to be trained. Refuses what can't be."""
    if model not in get_args(ModelName):
        raise RecourseError(
            f"There is no cost model {model!r}. Use one of {', '.join(get_args(ModelName))}."
        )
    if not labels.changed().any():
        raise RecourseError(
            f"There is no labelled change to learn the costs of {data.name!r} from. "
            "Fill in the pairs' column 'harder' with a, b or tie."
        )
    return Card(
        model=cast(ModelName, model),
        features=scales_of(data),
        labels=len(labels),
        seed=seed,
        held_out=held_out,
    )
