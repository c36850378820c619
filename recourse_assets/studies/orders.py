"""Who answers a study's questions, and the questions that may cost money."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.config.labellers import BRING_THEIR_PAIRS, Labeller, ModelLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError
from recourse_assets.labelling import labellers
from recourse_assets.labelling.estimates import Estimate
from recourse_assets.labelling.store import LabelStore
from recourse_assets.pipeline.partition import Progress
from recourse_assets.pipeline.project import RECORDED

MODEL_LABELLED = "model-labelled"


@dataclass(frozen=True)
class Judge:
    """A labeller, perhaps with other settings than the config's. It spends under its own cap."""

    name: str
    settings: Labeller

    @property
    def paid(self) -> bool:
        return self.settings.can_spend

    @property
    def brings_pairs(self) -> bool:
        return self.settings.kind in BRING_THEIR_PAIRS

    @property
    def model(self) -> ModelLabeller:
        assert self.settings.can_spend
        return self.settings

    def asking(self, **changes: Any) -> "Judge":
        """With these settings, if it is a model; other labellers have none to change."""
        return replace(self, settings=self.model.model_copy(update=changes)) if self.paid else self

    @property
    def keys(self) -> dict[str, str]:
        """The columns that say whose answers a figure rests on."""
        if self.paid:
            origin, prompt = MODEL_LABELLED, str(self.model.prompt)
        elif self.name == RECORDED:
            origin, prompt = MODEL_LABELLED, "full"
        else:
            origin, prompt = self.settings.kind, ""
        return {"labeller": self.name, "origin": origin, "prompt": prompt}


@dataclass(frozen=True, eq=False)
class Comparisons:
    judge: Judge
    data: Dataset
    pairs: pd.DataFrame | None
    """None for a judge that brings its own."""

    @property
    def arguments(self) -> tuple[str, Any, Dataset, pd.DataFrame | None]:
        return self.judge.name, self.judge.settings, self.data, self.pairs

    def estimate(self, store: LabelStore) -> Estimate:
        return labellers.estimate(*self.arguments, store)

    def buy(self, store: LabelStore, progress: Progress) -> None:
        if stopped := labellers.buy_labels(*self.arguments, store, progress).stopped:
            raise RecourseError(stopped)


@dataclass(frozen=True, eq=False)
class Scores:
    """Changes for a model to rate from 0 to 10."""

    judge: Judge
    data: Dataset
    before: pd.DataFrame
    after: pd.DataFrame

    @property
    def arguments(self) -> tuple[str, ModelLabeller, Dataset, pd.DataFrame, pd.DataFrame]:
        return self.judge.name, self.judge.model, self.data, self.before, self.after

    def estimate(self, store: LabelStore) -> Estimate:
        return labellers.estimate_scores(*self.arguments, store)

    def buy(self, store: LabelStore, progress: Progress) -> None:
        if np.isnan(labellers.buy_scores(*self.arguments, store, progress)).all():
            raise RecourseError(
                f"Labeller {self.judge.name!r} gave no usable score for {self.data.name}. Check "
                f"model and max_tokens in [labellers.{self.judge.name}], then raise attempts."
            )


Order = Comparisons | Scores


def total_estimates(orders: list[Order], store: LabelStore) -> dict[str, Estimate]:
    """For each labeller that still has to be asked something."""
    totals: dict[str, Estimate] = {}
    for order in orders:
        price, earlier = order.estimate(store), totals.get(order.judge.name, Estimate())
        summed = ("requests", "input_tokens", "output_tokens", "dollars", "most_dollars")
        sums = {name: getattr(price, name) + getattr(earlier, name) for name in summed}
        totals[order.judge.name] = replace(price, **sums)
    return {name: total for name, total in totals.items() if total.requests}
