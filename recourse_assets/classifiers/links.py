"""The way from a form's margin to the score: a chain of stages, none of which ever falls.

A stage's `inverse` gives the largest input whose output is at most the given one, so an output is
above a value exactly where the input is above its inverse. It is infinite if all or none are.
A stage's `mirrored` gives the stages of x -> -stage(-x).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from recourse_assets.arrays import Floats


@dataclass(frozen=True)
class Logistic:
    def __call__(self, inputs: Floats) -> Floats:
        return expit(inputs)

    def inverse(self, outputs: Floats) -> Floats:
        return logit(np.clip(outputs, 0, 1))

    def mirrored(self) -> tuple["Stage", ...]:
        return self, Affine(1.0, -1.0)


@dataclass(frozen=True)
class Exp:
    """sign * exp(sign * x). The sign is -1 for a log link whose low values are the good ones."""

    sign: int = 1

    def __call__(self, inputs: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self.sign * np.exp(self.sign * inputs)

    def inverse(self, outputs: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return self.sign * np.log(np.maximum(self.sign * outputs, 0))

    def mirrored(self) -> tuple["Stage", ...]:
        return (Exp(-self.sign),)


@dataclass(frozen=True)
class Affine:
    scale: float
    shift: float

    def __post_init__(self) -> None:
        if not self.scale > 0:
            raise ValueError(f"scale is {self.scale}; a stage must rise")

    def __call__(self, inputs: Floats) -> Floats:
        return self.scale * inputs + self.shift

    def inverse(self, outputs: Floats) -> Floats:
        return (outputs - self.shift) / self.scale

    def mirrored(self) -> tuple["Stage", ...]:
        return (Affine(self.scale, -self.shift),)


@dataclass(frozen=True, eq=False)
class Interpolate:
    """Straight lines between one or more points, and flat beyond the ends."""

    x: Floats
    y: Floats

    def __post_init__(self) -> None:
        if not (np.all(np.diff(self.x) > 0) and np.all(np.diff(self.y) >= 0)):
            raise ValueError("x must rise, and y must never fall")

    def __call__(self, inputs: Floats) -> Floats:
        return np.interp(inputs, self.x, self.y)

    def inverse(self, outputs: Floats) -> Floats:
        above = np.searchsorted(self.y, outputs, side="right")
        low, high = np.clip([above - 1, above], 0, len(self.y) - 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            share = (outputs - self.y[low]) / (self.y[high] - self.y[low])
            between = self.x[low] + share * (self.x[high] - self.x[low])
        return np.select([above == 0, above == len(self.y)], [-np.inf, np.inf], between)

    def mirrored(self) -> tuple["Stage", ...]:
        return (Interpolate(-self.x[::-1], -self.y[::-1]),)


Stage = Logistic | Exp | Affine | Interpolate


@dataclass(frozen=True)
class Link:
    stages: tuple[Stage, ...] = ()
    """Applied in order. With none, the score is the margin."""

    def __call__(self, margins: ArrayLike) -> Floats:
        values = np.asarray(margins, dtype=float)
        for stage in self.stages:
            values = stage(values)
        return values

    def inverse(self, scores: ArrayLike) -> Floats:
        """The margins above which, and only above which, the score is above `scores`."""
        values = np.asarray(scores, dtype=float)
        for stage in reversed(self.stages):
            values = np.where(np.isfinite(values), stage.inverse(values), values)
        return values

    def then(self, *stages: Stage) -> "Link":
        """This link followed by `stages`. An affine one joins the one before, if it can."""
        chain = list(self.stages)
        for stage in stages:
            match chain[-1:], stage:
                case [Affine(scale, shift)], Affine() as outer:
                    chain[-1] = Affine(outer.scale * scale, outer.scale * shift + outer.shift)
                case [Interpolate(x, y)], Affine():
                    chain[-1] = Interpolate(x, stage(y))
                case _:
                    chain.append(stage)
        return Link(tuple(stage for stage in chain if stage != Affine(1.0, 0.0)))

    def mirrored(self) -> "Link":
        """The link from the negated margin to the negated score."""
        return Link().then(*(part for stage in self.stages for part in stage.mirrored()))


IDENTITY, LOGISTIC, EXP = Link(), Link((Logistic(),)), Link((Exp(),))
