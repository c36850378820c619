"""The most probable weights, given the prior and the labels.

    P(A is harder than B) = sigmoid(sharpness * (log cost(A) - log cost(B)))

Twins, which make the same change, have a higher sharpness: a labeller's error about the change
itself cancels between them, so a slight difference decides. Without this their labels would
inflate the effect of context on every other comparison.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import scipy  # It loads its optimisers on first use, which a run that fits nothing never makes.
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController

from recourse_assets.arrays import Floats, Mask
from recourse_assets.costs.effort.constraints import (
    Constraints,
    binding_claims,
    build_constraints,
    flat_ways,
)
from recourse_assets.costs.effort.layout import Design, Layout
from recourse_assets.costs.effort.model import Effort
from recourse_assets.costs.effort.notes import gaps_in_labels
from recourse_assets.costs.effort.prior import Prior, build_prior, usual_mean
from recourse_assets.costs.effort.profile import Profile
from recourse_assets.costs.effort.stated_prior import mean_near
from recourse_assets.costs.judgements import EncodedLabels, a_minus_b, bradley_terry
from recourse_assets.costs.learned import Card
from recourse_assets.costs.stated import StatedCost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError

SHARPNESS, TWIN_SHARPNESS = 4.0, 16.0
SHARPNESS_SPREAD = 0.05  # prior deviation of the log of each; the labels adjust both
TOLERANCE = 1e-6
MAX_ITERATIONS = 2000
PENALTY = 3.0  # on a broken constraint, for each label
MAX_ROUNDS = 12


def fit_effort(
    data: Dataset, card: Card, labels: EncodedLabels, stated: StatedCost | None
) -> Effort:
    problem = Problem.of(data, card, labels, stated)
    return problem.model(problem.solve())


@dataclass(frozen=True, eq=False)
class Problem:
    """A point is the prior's effects, followed by one effect on each of the two sharpnesses."""

    card: Card
    layout: Layout
    prior: Prior
    design: Design
    targets: Floats
    twins: Mask
    constraints: Constraints | None

    @classmethod
    def of(
        cls, data: Dataset, card: Card, labels: EncodedLabels, stated: StatedCost | None
    ) -> "Problem":
        layout = Layout.of(Profile.of(card.features, data.reference.columns, labels.starts))
        binding = binding_claims(data)
        design = layout.design(labels.starts, labels.ends)
        constraints = build_constraints(layout, binding)
        touched = design.touched | (constraints.design.touched if constraints else False)
        mean, flat = usual_mean(layout), flat_ways(binding)
        if stated:
            mean = mean_near(stated, data, layout, mean, flat)
        prior = build_prior(layout, mean, touched, flat)
        facts = {
            "constraints": tuple(claim.text for claim in binding),
            "notes": gaps_in_labels(data, labels, stated.prices if stated else ()),
        }
        card = card.model_copy(update=facts)
        return cls(card, layout, prior, design, labels.targets, _twins(card, labels), constraints)

    def doubted(self, rng: np.random.Generator) -> "Problem":
        """With its prior centred on a draw from it, so that refits differ where labels are few."""
        prior = self.prior
        effects = np.maximum(rng.standard_normal(len(prior.floors)), prior.floors)
        loose = np.sqrt(prior.loose) * rng.standard_normal(len(prior.mean))
        mean = prior.mean + prior.loadings @ effects + loose
        return replace(self, prior=replace(prior, mean=mean, floors=prior.floors - effects))

    def model(self, point: Floats) -> Effort:
        weights = self._weights(point)
        unit = float(np.median(self.design.terms(weights)))
        return Effort(self.card, self.layout.arrays(weights, unit))

    def solve(self, counts: Floats | None = None, start: Floats | None = None) -> Floats:
        """The best point when pair i counts `counts[i]` times, as in a bootstrap.

        Constraints are met by an augmented Lagrangian, to three quarters of their margins.
        """
        counts = self._informative * (1.0 if counts is None else counts)
        point = np.zeros(len(self.prior.floors) + 2) if start is None else start
        if self.constraints is None:
            return self._descend(point, counts, np.empty(0), 0.0)
        multipliers = np.zeros(len(self.constraints.margins))
        penalty = PENALTY * (len(counts) + 100)
        for _ in range(MAX_ROUNDS):
            point = self._descend(point, counts, multipliers, penalty)
            shortfalls = self.constraints.shortfalls(self._weights(point))[0]
            broken = np.flatnonzero(shortfalls > self.constraints.margins / 4)
            if not len(broken):
                return point
            multipliers = np.maximum(0, multipliers + penalty * shortfalls)
            penalty *= 2
        texts = dict.fromkeys(self.constraints.texts[row] for row in broken)
        raise RecourseError(
            f"The experts' constraints contradict each other. These can't be met: "
            f"{'; '.join(texts)}. Set constraint = false on one of them."
        )

    def objective(
        self, point: Floats, counts: Floats, multipliers: Floats, penalty: float
    ) -> tuple[float, Floats]:
        """The negative log posterior, with the penalty for constraints, and its gradient."""
        weights = self._weights(point)
        log_costs, shares = self.design.log_totals(weights)
        both = np.array([SHARPNESS, TWIN_SHARPNESS]) * np.exp(SHARPNESS_SPREAD * point[-2:])
        sharpness = np.where(self.twins, both[1], both[0])
        logits = sharpness * a_minus_b(log_costs)
        losses, by_logit = bradley_terry(logits, self.targets)
        value, by_logit = counts @ losses + point @ point / 2, counts * by_logit
        by_a = by_logit * sharpness
        by_weight = self.design.gradient(shares, np.concatenate([by_a, -by_a]))
        if self.constraints:
            shortfalls, shares = self.constraints.shortfalls(weights)
            by_shortfall = np.maximum(0, multipliers + penalty * shortfalls)
            value += by_shortfall @ by_shortfall / (2 * penalty)
            by_weight += self.constraints.gradient(shares, by_shortfall)
        by_sharpness = SHARPNESS_SPREAD * np.bincount(self.twins, by_logit * logits, 2)
        by_effect = self._transposed_loadings @ by_weight
        return float(value), point + np.concatenate([by_effect, by_sharpness])

    def _descend(
        self, start: Floats, counts: Floats, multipliers: Floats, penalty: float
    ) -> Floats:
        units = self._units

        def scaled(position: Floats) -> tuple[float, Floats]:
            value, gradient = self.objective(position * units, counts, multipliers, penalty)
            return value, gradient * units

        floors = np.append(self.prior.floors, [-np.inf, -np.inf]) / units
        options = {"ftol": TOLERANCE, "maxiter": MAX_ITERATIONS, "maxcor": _memory(len(start))}
        # Sums on one thread have one order, so that a fit is the same on any number of cores.
        with _thread_pools().limit(limits=1):
            result = scipy.optimize.minimize(
                scaled,
                start / units,
                jac=True,
                method="L-BFGS-B",
                bounds=scipy.optimize.Bounds(floors),
                options=options,
            )
        if result.nit >= MAX_ITERATIONS or not np.isfinite(result.fun):
            raise RecourseError(
                f"The effort model didn't converge on {len(counts)} labels. "
                "Look for extreme values in the pairs, or constraints that they contradict."
            )
        return result.x * units

    def _weights(self, point: Floats) -> Floats:
        return self.prior.mean + self.prior.loadings @ point[:-2]

    @cached_property
    def _transposed_loadings(self) -> csr_array:
        return self.prior.loadings.T

    @cached_property
    def _informative(self) -> Floats:
        """0 for a pair with a side that changes nothing, which costs 0 whatever the weights."""
        changes = np.bincount(self.design.owners, minlength=self.design.totals)
        return changes.reshape(2, -1).all(axis=0).astype(float)

    @cached_property
    def _units(self) -> Floats:
        """A rough posterior deviation of each coordinate, in which L-BFGS needs fewer steps."""
        sharpness = np.tile(np.where(self.twins, TWIN_SHARPNESS, SHARPNESS), 2)
        by_weight = sharpness[self.design.owners] ** 2 @ self.design.matrix.power(2)
        by_effect = by_weight @ self.prior.loadings.power(2)
        by_sharpness = np.full(2, 30 * len(self.targets) * SHARPNESS_SPREAD**2)
        return (1 + 0.003 * np.append(by_effect, by_sharpness)) ** -0.5


def _memory(coordinates: int) -> int:
    """How many past steps L-BFGS keeps: fewer where ten would take hundreds of megabytes."""
    return 10 if coordinates < 500_000 else 4


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _twins(card: Card, labels: EncodedLabels) -> Mask:
    """Read from the values, since a pair file need not say what kind a pair is."""
    steps = np.where(labels.changed(), labels.ends - labels.starts, 0)
    same = np.isclose(steps[: len(labels)], steps[len(labels) :], rtol=1e-6, atol=0)
    categories = np.array([scale.kind == "category" for scale in card.features.values()])
    elsewhere = categories & (a_minus_b(labels.starts) != 0) & (steps[: len(labels)] != 0)
    return (same & ~elsewhere).all(axis=1)
