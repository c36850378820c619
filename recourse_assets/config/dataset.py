"""One table, its outcome and its classifier: `[datasets.NAME]`."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from recourse_assets.config.allocation import ONE_GAP_METHODS, AllocationSettings
from recourse_assets.config.base import ConfigPath, Section
from recourse_assets.config.comparisons import ComparisonSettings
from recourse_assets.config.costs import CostSettings, ExpertStatements
from recourse_assets.config.decision import ActionSpec, Cutoff, Derived, PolicyRule
from recourse_assets.config.features import Feature
from recourse_assets.config.file_format import FileFormat
from recourse_assets.config.formula_checks import check_formulas
from recourse_assets.config.groups import MAX_ATTRIBUTES, Cell, Group, GroupAttribute
from recourse_assets.config.planning import PlanSettings, check_rules
from recourse_assets.config.size_limits import (
    MAX_ACTIONS,
    MAX_DERIVED,
    MAX_FEATURES,
    MAX_POLICY_RULES,
    MAX_TIERS,
)
from recourse_assets.config.sources import Place, Query, Source
from recourse_assets.config.xgboost import XGBoostSettings
from recourse_assets.formulas.parsing import Formula, suggestion


class DriftBounds(Section):
    """How far a headline figure may move between two evaluations before a check warns."""

    gap: NonNegativeFloat = 0.02
    no_plan: NonNegativeFloat = 0.05
    stability: NonNegativeFloat = 0.25
    """The stability index of a feature or the score, which is against the frozen reference."""


class DatasetConfig(Section):
    path: Place | None = None
    sql: Query | None = None
    target: str
    favourable: Cell
    features: dict[str, Feature] = Field(min_length=1, max_length=MAX_FEATURES)
    derived: dict[str, Derived] = Field(default={}, max_length=MAX_DERIVED)
    actions: dict[str, ActionSpec] = Field(default={}, max_length=MAX_ACTIONS)
    policy: tuple[PolicyRule, ...] = Field(default=(), max_length=MAX_POLICY_RULES)
    description: str = ""
    unreviewed: bool = False
    missing: tuple[Cell, ...] | dict[str, tuple[Cell, ...]] = ()
    group: Group | None = None
    groups: tuple[GroupAttribute, ...] = Field(default=(), max_length=MAX_ATTRIBUTES)
    classifier: Literal["logistic", "xgboost"] | ConfigPath = Field(
        default="xgboost", union_mode="left_to_right"
    )
    favourable_class: Cell | None = None
    trusted_types: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    """What a classifier that is trained here reads; by default, all features and derived values."""
    score: Literal["probability", "points", "value"] = "probability"
    output: Literal["probability", "logit"] | None = None
    """What a torch module, a function, an ONNX model or an MLflow pyfunc gives for a chance."""
    approve: Literal["above", "below"] = "above"
    cutoff: Cutoff = 0.5
    tiers: dict[str, float] = Field(default={}, max_length=MAX_TIERS)
    """Scores beyond the cutoff, for which the approved get a plan."""
    margin: NonNegativeFloat = 0.0
    loan_terms: tuple[str, ...] = ()
    """The features and actions that a counter-offer may change."""
    reasons: Literal["below_approved", "below_mean", "below_max"] = "below_approved"
    """What an input's share of the score is compared with, to rank it as a reason."""
    recorded_score: str | None = None
    """The column of the scores that production gave, which the classifier must reproduce."""
    id: str | None = None
    applicants: Place | None = None
    applicants_sql: Query | None = None
    population: Literal["all", "holdout"] = "all"
    holdout: float = Field(default=0.3, gt=0, lt=1)
    seed: NonNegativeInt = 0

    format: FileFormat = FileFormat()
    xgboost: XGBoostSettings = XGBoostSettings()
    comparisons: ComparisonSettings = ComparisonSettings()
    cost: CostSettings = CostSettings()
    experts: ExpertStatements = ExpertStatements()
    plans: PlanSettings = PlanSettings()
    allocation: AllocationSettings = AllocationSettings()
    drift: DriftBounds = DriftBounds()

    @property
    def table_source(self) -> Source | None:
        """None if the table comes as a frame, from another asset."""
        return self.path or self.sql

    @property
    def applicants_source(self) -> Source | None:
        return self.applicants or self.applicants_sql

    @property
    def sign(self) -> int:
        """Times this, a higher score is always the better one."""
        return -1 if self.approve == "below" else 1

    @property
    def states_cutoff(self) -> bool:
        """If not, a model's own threshold holds."""
        return "cutoff" in self.model_fields_set

    @property
    def action_features(self) -> dict[str, Feature]:
        return {name: action.as_feature(name) for name, action in self.actions.items()}

    @property
    def features_and_actions(self) -> dict[str, Feature]:
        return self.features | self.action_features

    @property
    def derived_features(self) -> dict[str, Feature]:
        known = dict(self.features)
        for name, derived in self.derived.items():
            known[name] = derived.as_feature(name, known)
        return {name: known[name] for name in self.derived}

    @property
    def attributes(self) -> dict[str, GroupAttribute]:
        """`group` and then `groups`, by name. One of `groups` replaces a `group` of its name."""
        short = [self.group.as_attribute()] if self.group else []
        return {each.name: each for each in (*short, *self.groups)}

    @property
    def first_known_attribute(self) -> str | None:
        """The one that plans show as `group`."""
        return next((n for n, each in self.attributes.items() if not each.probabilities), None)

    @property
    def group_columns(self) -> list[str]:
        read = (column for each in self.attributes.values() for column in self.columns_of(each))
        return list(dict.fromkeys(read))

    def columns_of(self, attribute: GroupAttribute) -> list[str]:
        """What it reads from a file. A formula takes features and derived values as they are."""
        at_hand = {*self.features, *self.derived} if attribute.formula else ()
        return [name for name in attribute.reads if name not in at_hand]

    def missing_codes(self, column: str) -> tuple[Cell, ...]:
        return self.missing.get(column, ()) if isinstance(self.missing, dict) else self.missing

    @model_validator(mode="after")
    def _rows_have_one_source(self) -> Self:
        for place, query in (("path", "sql"), ("applicants", "applicants_sql")):
            if getattr(self, place) and getattr(self, query):
                raise ValueError(f"{place} and {query} both say where the rows are; remove one")
        return self

    @model_validator(mode="after")
    def _each_name_has_one_role(self) -> Self:
        for role, column in (
            ("target", self.target),
            ("id", self.id),
            ("recorded_score", self.recorded_score),
        ):
            if column in self.features:
                raise ValueError(f"{column!r} is the {role}, so remove it from the features")
        roles = {
            self.target: "the target",
            self.id: "the id",
            self.recorded_score: "the recorded_score",
        }
        for name, role in [
            *((name, "a feature") for name in self.features),
            *((name, "an action") for name in self.actions),
            *((name, "a derived value") for name in self.derived),
            *(
                (column, f"a dummy column of {name!r}")
                for name, feature in self.features.items()
                for column in feature.columns.values()
            ),
        ]:
            if name in roles:
                raise ValueError(f"{name!r} is both {roles[name]} and {role}; keep it as one")
            roles[name] = role
        return self

    @model_validator(mode="after")
    def _features_suit_the_rest(self) -> Self:
        for name, feature in self.features.items():
            if feature.is_action:
                raise ValueError(f"features.{name}.is_action: unknown key; declare it in actions")
            says_how_far = "{change}" in feature.wording and "{to}" not in feature.wording
            if says_how_far and feature.is_number and feature.action == "any":
                raise ValueError(
                    f"features.{name}.wording would word a rise and a fall alike; "
                    'add {to}, or set action = "up" or "down"'
                )
            blanks = {str(code).removesuffix(".0") for code in self.missing_codes(name)}
            for key, numbers in (("special", feature.special), ("values", feature.values)):
                if both := blanks & {f"{number:.15g}" for number in numbers}:
                    raise ValueError(
                        f"features.{name}.{key} holds {min(both)}, which `missing` reads as "
                        "blank; keep it in one of them"
                    )
        return self

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if isinstance(self.missing, dict):
            read = {*self.features, self.target, self.allocation.cost_column, self.recorded_score}
            unread = set(self.missing) - read - set(self.group_columns)
            if unread:
                raise ValueError(f"missing names {min(unread)!r}, which is not a declared column")
        readable = [*self.features, *self.derived]
        if unknown := [name for name in self.inputs if name not in readable]:
            raise ValueError(
                f"inputs names {unknown[0]!r}, which is not a feature or a derived value. "
                + suggestion(unknown[0], readable)
            )
        check_rules(self.features, self.plans)
        check_formulas(self, self.features_and_actions)
        self.experts.check(self.features_and_actions)
        return self

    @model_validator(mode="after")
    def _groups_suit_the_allocation(self) -> Self:
        if len({each.name for each in self.groups}) < len(self.groups):
            raise ValueError("two of the groups have the same name; rename one")
        weighs_one_gap = (
            self.allocation.lam is not None or self.allocation.method in ONE_GAP_METHODS
        )
        if weighs_one_gap and set(self.attributes) - {self.first_known_attribute}:
            raise ValueError(
                "allocation.lam, masage and avatar need a single attribute whose groups are "
                "known; use max_gap, which limits every gap"
            )
        return self

    @model_validator(mode="after")
    def _loan_terms_can_move(self) -> Self:
        movable = [n for n, each in self.features_and_actions.items() if each.action != "fixed"]
        if wrong := [name for name in self.loan_terms if name not in movable]:
            raise ValueError(
                f"loan_terms names {wrong[0]!r}, which is not an action or a feature that a plan "
                f"may change. {suggestion(wrong[0], movable)}"
            )
        return self

    @model_validator(mode="after")
    def _cutoff_suits_the_score(self) -> Self:
        if self.score != "probability":
            if not self.states_cutoff:
                raise ValueError(f'score = "{self.score}" needs a cutoff, in the same units')
        elif isinstance(self.cutoff, Formula):
            pass
        elif not 0 < self.cutoff < 1:
            raise ValueError('cutoff must lie between 0 and 1, unless score is "points" or "value"')
        elif not 0 < self.cutoff + self.sign * self.margin < 1:
            limit = "+ margin must stay below 1" if self.sign == 1 else "- margin must stay above 0"
            raise ValueError(f"cutoff {limit}, or no plan could reach it")
        return self

    @model_validator(mode="after")
    def _tiers_lie_beyond_the_cutoff(self) -> Self:
        for name, score in self.tiers.items():
            if not isinstance(self.cutoff, Formula) and self.sign * (score - self.cutoff) <= 0:
                raise ValueError(f"tiers.{name} must be {self.approve} the cutoff, {self.cutoff:g}")
            aim = score + self.sign * self.margin
            if self.score == "probability" and not (0 < score < 1 and 0 < aim < 1):
                raise ValueError(f"tiers.{name}, with the margin, must lie between 0 and 1")
        if len(set(self.tiers.values())) < len(self.tiers):
            raise ValueError("tiers gives two names the same score; remove one")
        return self
