"""Which of a model's outputs is the score, and which way up."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.readers.functions import Function
from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.errors import RecourseError

_ROUNDING, _SUM_ERROR = 1e-6, 0.01  # The sum may have been taken in half precision.


class NotAChance(RecourseError):
    """The model ran, but what it gave is not a probability."""


@dataclass(frozen=True)
class Output:
    favourable: int | None
    """A column of `predict_proba`, or None for a score that comes from `predict`."""
    sign: int = 1

    @classmethod
    def of(cls, config: DatasetConfig, favourable: int = 1) -> "Output":
        if config.score == "probability":
            return cls(favourable, config.sign)
        if favourable != 1 or config.favourable_class is not None:
            raise RecourseError(
                f'A score of "{config.score}" has no favourable class, so leave it out. '
                'If low scores are the good ones, set approve = "below".'
            )
        return cls(None, config.sign)

    def scores(self, model: Any, table: Any) -> Floats:
        """Oriented: higher is better, and the user's own number is `sign` times the score."""
        if self.favourable is None:
            return self.sign * np.asarray(model.predict(table), dtype=float).reshape(table.shape[0])
        chances = _chances(model, table)
        if self.sign == 1:
            return chances[:, self.favourable]
        return -np.delete(chances, self.favourable, axis=1).sum(axis=1)

    @property
    def flips(self) -> bool:
        """Whether the score falls as the prediction, or the second class's probability, rises."""
        return self.sign == -1 if self.favourable is None else self.favourable == 0

    @property
    def shift(self) -> float:
        """What is added to that number, once it is negated if the score `flips`."""
        return 0.0 if self.favourable is None else float(self.flips - (self.sign == -1))


def _chances(model: Any, table: Any) -> Floats:
    """One column a class. A single column is the second class's."""
    chances = np.array(model.predict_proba(table), dtype=float).reshape(table.shape[0], -1)
    chances = np.column_stack([1 - chances, chances]) if chances.shape[1] == 1 else chances
    wrong = (np.abs(chances - 0.5) > 0.5 + _ROUNDING).any(axis=1)
    if isinstance(model, Function):  # Its columns may be anything, which `predict_proba`'s aren't.
        wrong |= np.abs(chances.sum(axis=1) - 1) > _SUM_ERROR
    if wrong.any():
        raise NotAChance(
            f"The classifier gave the classes {chances[wrong][0].round(3).tolist()}, which are no "
            'probabilities. For a function or a network, set output = "logit" for log-odds, '
            'or score = "value" with a cutoff in its units.'
        )
    return chances


def require_output(model: Any, config: DatasetConfig, name: str = "The classifier") -> None:
    """Refuses a model that doesn't give the kind of score that the dataset declares."""
    if isinstance(model, type):
        raise RecourseError(f"{name} is the class {model.__name__}. Give a fitted instance of it.")
    kind = type(model).__name__
    classifies = hasattr(model, "predict_proba") or hasattr(model, "decision_function")
    if not classifies and not hasattr(model, "predict"):
        raise RecourseError(
            f"{name} is a {kind}, which has no predict_proba or predict. "
            "Give the fitted model, the whole Pipeline, or a function from a DataFrame to scores."
        )
    if config.score != "probability":
        if classifies:
            raise RecourseError(
                f'{name}, a {kind}, predicts classes, but the dataset has score = "{config.score}".'
                ' Set score = "probability", with a cutoff between 0 and 1.'
            )
    elif not classifies:
        raise RecourseError(
            f'{name}, a {kind}, gives no probability. Set score = "value" and a cutoff in the '
            'units that it predicts, with approve = "below" if low values are the good ones.'
        )
    elif not hasattr(model, "predict_proba"):
        raise RecourseError(
            f"{name}, a {kind}, has no predict_proba. "
            "Use one that gives chances, or wrap it in CalibratedClassifierCV."
        )
