"""Which cost models are trained, and what experts expect of them."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from recourse_assets.config.base import ConfigPath, Section
from recourse_assets.config.features import Feature
from recourse_assets.errors import RecourseError

ModelName = Literal["effort", "mlp", "tree"]
Direction = Literal["up", "down"]
OPPOSITE: dict[str | float, str] = {"high": "low", "low": "high"}


class CostSettings(Section):
    """`[datasets.NAME.cost]`"""

    models: tuple[ModelName, ...] = ("effort", "mlp")
    pinned: dict[str, ConfigPath] = {}  # noqa: RUF012
    fair_bound: float = Field(default=1.25, ge=1)
    """The most that the same change may cost one group, as a multiple of another's cost."""

    @model_validator(mode="after")
    def _plans_have_their_model(self) -> Self:
        if "effort" not in self.models:
            raise ValueError('models must include "effort", which plans are priced with')
        return self


class _Statement(Section):
    constraint: bool | None = None
    """Whether training must obey it. Left out, it follows the section's `constraint`."""


class Ranking(_Statement):
    hardest_first: tuple[str, ...] = Field(min_length=2)

    @model_validator(mode="after")
    def _no_feature_twice(self) -> Self:
        if len(set(self.hardest_first)) < len(self.hardest_first):
            raise ValueError("hardest_first names a feature twice; keep one place for it")
        return self


class Trend(_Statement):
    """What the cost of one step does as the feature's own starting value grows."""

    feature: str
    cost: Literal["rises", "falls", "flat"]
    direction: Direction = "up"


class Dependency(_Statement):
    """Changing `feature` is harder where `given` is `harder_at` than where it is `easier_at`."""

    feature: str
    direction: Direction = "up"
    given: str
    harder_at: float | str
    easier_at: float | str | None = None
    strong: bool = True

    @property
    def contrast(self) -> tuple[float | str, float | str]:
        easier = OPPOSITE[self.harder_at] if self.easier_at is None else self.easier_at
        return self.harder_at, easier

    @model_validator(mode="after")
    def _contrasts_two_values(self) -> Self:
        if self.feature == self.given:
            raise ValueError("a feature's effect on its own cost is a trend; move it to trends")
        if self.easier_at is None and self.harder_at not in OPPOSITE:
            raise ValueError('add easier_at, which may be left out only after "high" or "low"')
        if self.harder_at == self.easier_at:
            raise ValueError("harder_at and easier_at must differ")
        return self


class ExpertStatements(Section):
    """`[datasets.NAME.experts]`"""

    constraint: bool = False
    ranking: Ranking | None = None
    trends: tuple[Trend, ...] = ()
    dependencies: tuple[Dependency, ...] = ()

    def constrains(self, statement: _Statement) -> bool:
        return self.constraint if statement.constraint is None else statement.constraint

    def check(self, features: Mapping[str, Feature]) -> None:
        """Refuse statements that don't suit the features. Levels are checked once known."""
        for name in self.ranking.hardest_first if self.ranking else ():
            _feature(name, features, "experts.ranking")
        for number, trend in enumerate(self.trends):
            place = f"experts.trends.{number}"
            kind = _feature(trend.feature, features, place).kind
            _refuse_action(trend.feature, features, place)
            if kind in ("category", "binary"):
                raise RecourseError(
                    f"{place}: {trend.feature!r} is a {kind} feature, which has no trend. "
                    "Name a number or an ordinal."
                )
        for number, dependency in enumerate(self.dependencies):
            place = f"experts.dependencies.{number}"
            _feature(dependency.feature, features, place)
            for value in dependency.contrast:
                _check_value(value, _feature(dependency.given, features, place), place)
            _refuse_action(dependency.given, features, place)


def _feature(name: str, features: Mapping[str, Feature], place: str) -> Feature:
    if name not in features:
        raise RecourseError(
            f"{place}: there is no feature {name!r}. Use one of {', '.join(features)}."
        )
    return features[name]


def _refuse_action(name: str, features: Mapping[str, Feature], place: str) -> None:
    if features[name].is_action:
        raise RecourseError(
            f"{place}: everyone starts the action {name!r} at 0, so no cost can depend on its "
            "start. Name a feature."
        )


def _check_value(value: float | str, given: Feature, place: str) -> None:
    words = (*given.levels, *(() if given.kind == "category" else OPPOSITE))
    if isinstance(value, str):
        fits = value in words or (given.kind == "category" and not given.levels)
    else:
        fits = given.is_number or (given.kind == "binary" and value in (0, 1))
    if not fits:
        choices = [*(f'"{word}"' for word in words), *["a number"] * given.is_number]
        raise RecourseError(
            f"{place}: the given feature can't be {value!r}. "
            f"Use {', '.join(choices) or 'one of its levels, in quotes'}."
        )
