"""A caller's arguments, laid over a dataset's settings."""

import warnings
from typing import Any

from recourse_assets.datasets.dataset import Dataset
from recourse_assets.formulas.parsing import Formula
from recourse_assets.planning.inputs import check_aim, check_counts


class _Default(float):
    """A number that can be told from the same one given by a caller."""


DEFAULT_CUTOFF: float = _Default(0.5)


def cutoff_of(data: Dataset) -> float | Formula:
    """The argument that makes a call decide as the dataset does."""
    return data.config.cutoff if data.config.states_cutoff else DEFAULT_CUTOFF


def with_arguments(
    data: Dataset, cutoff: float | Formula, margin: float, **settings: Any
) -> Dataset:
    """A setting of None keeps the dataset's. So does the default cutoff, unless it is a chance."""
    config = data.config
    if cutoff is DEFAULT_CUTOFF and config.score != "probability":
        cutoff = config.cutoff
    check_aim(cutoff, margin, config)
    check_counts(**{name: count for name, count in settings.items() if name != "time_limit"})
    given = {name: value for name, value in settings.items() if value is not None}
    plans = config.plans.model_copy(update=given | {"overrides": None})
    changed = config.model_copy(update={"cutoff": cutoff, "margin": margin, "plans": plans})
    if cutoff is DEFAULT_CUTOFF:
        changed.model_fields_set.remove("cutoff")  # A model's own threshold then holds.
        if config.cutoff != DEFAULT_CUTOFF:
            stated = getattr(config.cutoff, "text", config.cutoff)
            warnings.warn(
                f"The dataset's cutoff is {stated}, but this call uses its own default. Pass "
                "cutoff=data.config.cutoff, or use Planner, which takes every setting from `data`.",
                stacklevel=3,
            )
    return data.with_rules(config=changed)
