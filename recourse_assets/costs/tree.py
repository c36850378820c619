"""The cost paper's other model: one decision tree, grown on the Bradley-Terry loss.

Each round makes the split that a Newton step says will lower the loss most, then refits every
leaf's value. The size with the least validation loss is kept.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import expit

from recourse_assets.arrays import Floats, Ints
from recourse_assets.costs.judgements import EncodedLabels, a_minus_b, bradley_terry
from recourse_assets.costs.learned import Card, LearnedCost
from recourse_assets.costs.unstructured import calibrated, calibration, stacked_inputs

MAX_LEAVES = 100
PATIENCE = 15  # splits without a better validation loss
BINS = 32
RIDGE = 0.3


class Tree(LearnedCost):
    def _price(self, starts: Floats, ends: Floats) -> Floats:
        leaves = _leaves(self.arrays["splits"], stacked_inputs(starts, ends, self.card.features))
        return calibrated(self.arrays["values"][leaves], self.arrays["calibration"])


def _leaves(splits: Floats, inputs: np.ndarray) -> Ints:
    """Split k, a row of (leaf, input, threshold), sends that leaf's higher values to leaf k + 1."""
    leaves = np.zeros(len(inputs), dtype=np.int64)
    for new, split in enumerate(splits, start=1):
        _divide(leaves, inputs, split, new)
    return leaves


def _divide(leaves: Ints, inputs: np.ndarray, split: Floats, new: int) -> None:
    leaf, column, threshold = split
    leaves[(leaves == leaf) & (inputs[:, int(column)] > threshold)] = new


def fit_tree(card: Card, labels: EncodedLabels) -> Tree:
    training, validation = labels.validation_split(np.random.default_rng(card.seed))
    splits = _grow(card, training, validation)
    leaves = _leaves(splits, stacked_inputs(labels.starts, labels.ends, card.features))
    values = _leaf_values(leaves, labels.targets, np.zeros(len(splits) + 1))
    arrays = {"splits": splits, "values": values}
    return Tree(card, arrays | {"calibration": calibration(values[leaves], labels)})


@dataclass(frozen=True, eq=False)
class _Bins:
    """For each input, its candidate thresholds and how many of them each recourse exceeds."""

    thresholds: list[Floats]
    ranks: list[Ints]

    @classmethod
    def of(cls, inputs: np.ndarray) -> "_Bins":
        # Quantiles of the distinct values, since most steps are zero.
        distinct = [np.unique(column).astype(float) for column in inputs.T]
        middles = [(values[1:] + values[:-1]) / 2 for values in distinct]
        thresholds = [cuts[:: len(cuts) // BINS + 1] for cuts in middles]
        return cls(thresholds, list(map(np.searchsorted, thresholds, inputs.T)))


def _grow(card: Card, training: EncodedLabels, validation: EncodedLabels) -> Floats:
    inputs, checks = (
        stacked_inputs(part.starts, part.ends, card.features) for part in (training, validation)
    )
    bins = _Bins.of(inputs)
    leaves, check_leaves = (np.zeros(len(part), dtype=np.int64) for part in (inputs, checks))
    values, splits, losses = np.zeros(1), [], [np.log(2)]
    for new in range(1, MAX_LEAVES):
        split = _best_split(bins, leaves, values, training.targets)
        if split is None or new - np.argmin(losses) > PATIENCE:
            break
        splits.append(split)
        _divide(leaves, inputs, split, new)
        _divide(check_leaves, checks, split, new)
        values = _leaf_values(leaves, training.targets, np.append(values, values[int(split[0])]))
        losses.append(bradley_terry(a_minus_b(values[check_leaves]), validation.targets)[0].mean())
    return np.reshape(splits[: np.argmin(losses)], (-1, 3))


def _best_split(bins: _Bins, leaves: Ints, values: Floats, chances: Floats) -> Floats | None:
    logits = a_minus_b(values[leaves])
    by_logit, hessian = expit(logits) - chances, expit(logits) * expit(-logits)
    side_gradients, side_hessians = np.concatenate([by_logit, -by_logit]), np.tile(hessian, 2)
    together = a_minus_b(leaves.astype(float)) == 0

    def above(cells: Ints, weights: Floats) -> Floats:
        """For each leaf and threshold, the weight of the recourses that exceed it."""
        table = np.bincount(cells, weights, len(values) * (BINS + 1)).reshape(len(values), -1)
        return table[:, ::-1].cumsum(axis=1)[:, -2::-1]

    best, most = None, 1e-3
    for column, (thresholds, ranks) in enumerate(zip(bins.thresholds, bins.ranks, strict=True)):
        if not len(thresholds):
            continue
        cells = leaves * (BINS + 1) + ranks
        # A pair whose two sides both move to the new leaf keeps its logit.
        both = np.minimum(*np.split(cells, 2))[together]
        curvature = above(cells, side_hessians) - 2 * above(both, hessian[together])
        divides = above(cells, np.ones(len(cells))) < np.bincount(leaves)[:, None]
        gains = divides * above(cells, side_gradients) ** 2 / (curvature + RIDGE)
        if gains.max() > most:
            leaf, cut = np.unravel_index(gains.argmax(), gains.shape)
            best, most = np.array([leaf, column, thresholds[cut]]), gains.max()
    return best


def _leaf_values(leaves: Ints, chances: Floats, start: Floats) -> Floats:
    def objective(values: Floats) -> tuple[float, Floats]:
        losses, by_logit = bradley_terry(a_minus_b(values[leaves]), chances)
        gradient = np.bincount(leaves, np.concatenate([by_logit, -by_logit]), len(values))
        return losses.sum() + RIDGE / 2 * values @ values, gradient + RIDGE * values

    return scipy.optimize.minimize(
        objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}
    ).x
