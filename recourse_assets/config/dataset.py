"""One table, its outcome and its classifier: `[datasets.NAME]`."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from recourse_assets.config.allocation import AllocationSettings
from recourse_assets.config.base import ConfigPath, Section
from recourse_assets.config.comparisons import ComparisonSettings
from recourse_assets.config.costs import CostSettings, ExpertStatements
from recourse_assets.config.features import Feature
from recourse_assets.config.file_format import FileFormat
from recourse_assets.config.planning import PlanSettings, check_rules
from recourse_assets.config.size_limits import MAX_FEATURES

Cell = bool | int | float | str


class Group(Section):
    column: str
    advantaged: Cell | None = None
    others: str | None = None
    """One name for everyone outside the advantaged group, who then count as one group."""

    @model_validator(mode="after")
    def _others_have_a_counterpart(self) -> Self:
        if self.others is not None and self.advantaged in (None, self.others):
            raise ValueError("others needs an advantaged group with another name")
        return self


class DriftBounds(Section):
    """How far a headline figure may move between two evaluations before a check warns."""

    gap: NonNegativeFloat = 0.02
    no_plan: NonNegativeFloat = 0.05


class DatasetConfig(Section):
    path: ConfigPath
    target: str
    favourable: Cell
    features: dict[str, Feature] = Field(min_length=1, max_length=MAX_FEATURES)
    description: str = ""
    unreviewed: bool = False
    missing: tuple[Cell, ...] | dict[str, tuple[Cell, ...]] = ()
    group: Group | None = None
    classifier: Literal["logistic", "xgboost"] | ConfigPath = Field(
        default="xgboost", union_mode="left_to_right"
    )
    favourable_class: Cell | None = None
    trusted_types: tuple[str, ...] = ()
    score: Literal["probability", "points", "value"] = "probability"
    approve: Literal["above", "below"] = "above"
    cutoff: float = 0.5
    margin: NonNegativeFloat = 0.0
    id: str | None = None
    applicants: ConfigPath | None = None
    population: Literal["all", "holdout"] = "all"
    holdout: float = Field(default=0.3, gt=0, lt=1)
    seed: NonNegativeInt = 0

    format: FileFormat = FileFormat()
    comparisons: ComparisonSettings = ComparisonSettings()
    cost: CostSettings = CostSettings()
    experts: ExpertStatements = ExpertStatements()
    plans: PlanSettings = PlanSettings()
    allocation: AllocationSettings = AllocationSettings()
    drift: DriftBounds = DriftBounds()

    @property
    def sign(self) -> int:
        """Times this, a higher score is always the better one."""
        return -1 if self.approve == "below" else 1

    def missing_codes(self, column: str) -> tuple[Cell, ...]:
        return self.missing.get(column, ()) if isinstance(self.missing, dict) else self.missing

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        for role, column in (("target", self.target), ("id", self.id)):
            if column in self.features:
                raise ValueError(f"{column!r} is the {role}, so remove it from the features")
        if isinstance(self.missing, dict):
            read = {*self.features, self.target, self.allocation.cost_column}
            unread = set(self.missing) - read - {self.group and self.group.column}
            if unread:
                raise ValueError(f"missing names {min(unread)!r}, which is not a declared column")
        check_rules(self.features, self.plans)
        self.experts.check(self.features)
        return self

    @model_validator(mode="after")
    def _cutoff_suits_the_score(self) -> Self:
        if self.score != "probability":
            if "cutoff" not in self.model_fields_set:
                raise ValueError(f'score = "{self.score}" needs a cutoff, in the same units')
        elif not 0 < self.cutoff < 1:
            raise ValueError('cutoff must lie between 0 and 1, unless score is "points" or "value"')
        elif not 0 < self.cutoff + self.sign * self.margin < 1:
            limit = "+ margin must stay below 1" if self.sign == 1 else "- margin must stay above 0"
            raise ValueError(f"cutoff {limit}, or no plan could reach it")
        return self
