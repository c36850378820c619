"""Who is approved: those for whom every policy rule holds and the score passes the cutoff.

Scores and cutoffs here are oriented, so that higher is always better.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.classifiers.forms import Linear, Scorer
from recourse_assets.config.decision import PolicyRule
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.limits import Limits
from recourse_assets.decision.program import DecisionProgram, policy_of
from recourse_assets.errors import RecourseError
from recourse_assets.formulas.parsing import Formula

BACKGROUND_ROWS = 50


@dataclass(frozen=True)
class Aim:
    """What a plan's score must exceed: the cutoff or, if that is higher, a tier, plus a margin."""

    margin: float = 0.0
    tier: float = -np.inf

    def score(self, cutoff: Floats) -> Floats:
        return np.maximum(cutoff, self.tier) + self.margin


BARE_CUTOFF = Aim()


@dataclass(frozen=True, eq=False)
class Assessment:
    """How some people, or plans, fare. Each field has a row for each."""

    values: Floats
    """The features, and then the derived values."""
    score: Floats
    """NaN where the classifier refuses the row."""
    cutoff: Floats
    broken: Mask
    """One column a policy rule."""
    consistent: Mask
    """False for a plan that breaks a rule between features, or pushes one out of its range."""

    def passes(self, aim: Aim = BARE_CUTOFF) -> Mask:
        return (self.score > aim.score(self.cutoff)) & ~self.broken.any(axis=1) & self.consistent

    @property
    def rejected(self) -> Mask:
        """Whoever can't be scored is neither approved nor rejected."""
        return ~self.passes() & ~np.isnan(self.score)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Decision:
    scorer: Scorer
    data: Dataset

    @cached_property
    def cutoff(self) -> float | Formula:
        """As the user states it: not oriented. By default, the model's own threshold."""
        config, own = self.data.config, self.scorer.threshold
        return config.cutoff if config.states_cutoff or own is None else self.scorer.sign * own

    @cached_property
    def policy(self) -> tuple[PolicyRule, ...]:
        return policy_of(self.data, self.cutoff)

    @cached_property
    def for_plans(self) -> DecisionProgram:
        return DecisionProgram.of(self.data, self.cutoff, self.scorer.takes_blank, moving=True)

    @cached_property
    def for_people(self) -> DecisionProgram:
        return DecisionProgram.of(self.data, self.cutoff, self.scorer.takes_blank, moving=False)

    @cached_property
    def named_numbers(self) -> list[float]:
        """Those in the formulas, rising. Any may be a limit, which rounding must not blur."""
        constants = self.for_plans.program.constants
        return sorted(set(constants[~np.isnan(constants)].tolist()))

    def assess(self, people: Floats) -> Assessment:
        """People as they are, or as a plan leaves them."""
        return self._assessed(self.for_people, people, people, people, people)

    def assess_plans(self, start: Floats, chosen: Floats, limits: Limits) -> Assessment:
        """The people at `start` after their own changes to `chosen`, and all that follows."""
        return self._assessed(self.for_plans, chosen, start, limits.low, limits.high)

    def follow(self, start: Floats, chosen: Floats, registers: tuple[int, ...]) -> Floats:
        """Some registers of `for_plans`, without a score. A row of NaN is no plan, and stays so."""
        results = _evaluate(self.for_plans, registers, chosen, start, start, start)
        return np.where(np.isnan(chosen).all(axis=1, keepdims=True), np.nan, results)

    def unchecked(self, people: Floats) -> Mask:
        """For each person and policy rule, whether the rule met a blank."""
        return _evaluate(self.for_people, self.for_people.unchecked, *[people] * 4) == 1

    @cached_property
    def reference(self) -> Assessment:
        """The training rows that the reference holds."""
        return self.assess(encode(self.data.reference.rows, self.data.features))

    @cached_property
    def made_up(self) -> Assessment:
        """Rows from the columns' statistics alone, and so the same for any seed and in a bundle."""
        columns = [
            self.data.reference.made_up_values(name, with_blanks=bool(self.scorer.takes_blank[i]))
            for i, name in enumerate(self.data.features)
        ]
        return self.assess(np.column_stack(columns))

    def background(self, aim: Aim = BARE_CUTOFF) -> Floats:
        """The first of the reference's `high_scorers`."""
        return self.high_scorers(self.reference, aim)[:BACKGROUND_ROWS]

    def high_scorers(self, rows: Assessment, aim: Aim = BARE_CUTOFF) -> Floats:
        """The training rows that score above every cutoff among them, or else the best.

        Against such people, something must pull a rejected person's score down.
        """
        if np.isnan(rows.score).all():
            raise RecourseError(
                f"The classifier can't score any training row of {self.data.name!r}, as all hold "
                "blanks or levels that it refuses. Put an imputer in its Pipeline."
            )
        above = np.flatnonzero(rows.score > aim.score(np.fmax.reduce(rows.cutoff)))
        return rows.values[above if len(above) else [np.nanargmax(rows.score)]]

    def in_use(self) -> Mask:
        """For each feature, whether approval may depend on it."""
        program, form = self.for_people, self.scorer.form
        inputs = np.array(program.values)[form.in_use() if form else slice(None)]
        return np.any(program.sources(*inputs.tolist(), *program.policy, program.cutoff), axis=0)

    def with_settings(self, **settings: Any) -> "Decision":
        config = self.data.config.model_copy(update=settings)
        return Decision(self.scorer, self.data.with_rules(config=config))

    def policy_alone(self, *rules: PolicyRule) -> "Decision":
        """A decision that approves whoever keeps these rules, whatever the score."""
        has_levels = np.array(
            [spec.has_levels for spec in self.data.with_derived.features.values()]
        )
        zeros, no_steps = np.zeros(len(has_levels)), (np.empty(0),) * len(has_levels)
        cell_terms = np.zeros(self.scorer.takes_level.shape)
        always_one = Scorer(
            score=lambda people: np.ones(len(people)),
            score_encoded=lambda rows: np.ones(len(rows)),
            takes_blank=np.ones_like(self.scorer.takes_blank),
            takes_level=self.scorer.takes_level,
            form=Linear(1.0, zeros, no_steps, cell_terms, zeros, has_levels=has_levels),
        )
        decision = Decision(always_one, self.data)
        return decision.with_settings(policy=rules, cutoff=0.5, approve="above")

    def _assessed(self, program: DecisionProgram, *blocks: Floats) -> Assessment:
        parts = (program.values, (program.cutoff,), program.policy, program.constraints)
        values, cutoff, policy, constraints = np.hsplit(
            _evaluate(program, sum(parts, ()), *blocks), np.cumsum([*map(len, parts[:-1])])
        )
        score = self.scorer.score_encoded(values)
        return Assessment(values, score, cutoff[:, 0], policy != 1, (constraints == 1).all(axis=1))


def _evaluate(program: DecisionProgram, registers: tuple[int, ...], *blocks: Floats) -> Floats:
    """`blocks` are the program's inputs. What needs no code is only copied."""
    chosen, constants = blocks[0], program.program.constants
    wanted = np.array(registers, dtype=np.int64)
    results = np.empty((len(chosen), len(wanted)), order="F")
    plain, constant = wanted < program.features, ~np.isnan(constants[wanted])
    results[:, plain], results[:, constant] = chosen[:, wanted[plain]], constants[wanted[constant]]
    if (computed := ~(plain | constant)).any():
        inputs = np.hstack(np.broadcast_arrays(*blocks))
        results[:, computed] = program.program.evaluate(inputs, wanted[computed].tolist())
    return results
