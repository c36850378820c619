"""How often a cost agrees with labels that it never saw, and whether more labels would help."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.costs.base import Cost
from recourse_assets.costs.fitting import fit_labels
from recourse_assets.costs.judgements import FOLDS, EncodedLabels, a_minus_b, encode_labels
from recourse_assets.costs.learned import LearnedCost
from recourse_assets.costs.probes import Probe
from recourse_assets.costs.stated import StatedCost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.evaluation.pricing import NOISE, price_probes

CURVE_SHARES = (1 / 16, 1 / 4, 1 / 2, 1)
ENOUGH_SCORED = 2000  # a curve scores further folds only until it has this many pairs
WORTHWHILE = 0.005  # gain in agreement from doubling the labels


def scores(cost: Cost, data: Dataset, labels: EncodedLabels) -> Floats:
    """For each strict label: 1 if the cost agrees, 0 if not, and a half if it calls a tie."""
    strict = labels.take(labels.targets != 0.5)
    if not len(strict):
        return np.empty(0)
    [costs] = price_probes(cost, data, [Probe(strict.starts, strict.ends)])
    gaps = a_minus_b(costs)
    signs = np.sign(gaps) * (np.abs(gaps) > NOISE * np.abs(costs[: len(gaps)]))
    return 0.5 + signs * np.sign(strict.targets - 0.5) / 2


def held_out_agreement(
    costs: Mapping[str, Cost],
    data: Dataset,
    pairs: pd.DataFrame,
    seed: int = 0,
    prior: StatedCost | None = None,
) -> pd.DataFrame:
    """Every cost on the same fixed test share: cost, agreement, error, test_labels, refitted.

    A model that may have seen those labels is not scored itself. One of its kind is trained
    without them, and `refitted` says so.
    """
    labels = encode_labels(pairs, data.reference.columns)
    test, rest = labels.take(labels.test_share()), labels.take(~labels.test_share())
    rows = []
    for name, cost in costs.items():
        refitted, scored = False, np.empty(0)
        if not isinstance(cost, LearnedCost) or cost.card.held_out:
            scored = scores(cost, data, test)
        elif rest.changed().any():
            refitted = True
            scored = scores(fit_labels(data, rest, cost.card.model, seed, prior=prior), data, test)
        rows.append((name, *_mean_and_error(scored), len(scored), refitted))
    return pd.DataFrame(rows, columns=["cost", "agreement", "error", "test_labels", "refitted"])


def learning_curve(
    data: Dataset, pairs: pd.DataFrame, seed: int = 0, prior: StatedCost | None = None
) -> pd.DataFrame:
    """`effort`'s cross-validated agreement by labels trained on: labels, agreement, error."""
    labels = encode_labels(pairs, data.reference.columns)
    folds, rng = (labels.draws() * FOLDS).astype(int), np.random.default_rng(seed)
    splits = [
        (rng.permutation(np.flatnonzero(folds != fold)), labels.take(folds == fold))
        for fold in range(min(FOLDS, FOLDS * ENOUGH_SCORED // max(1, len(labels)) + 1))
    ]
    rows = []
    for share in CURVE_SHARES:
        parts = [(labels.take(order[: round(share * len(order))]), test) for order, test in splits]
        if all(part.changed().any() for part, _ in parts):
            scored = [
                scores(fit_labels(data, part, seed=seed, prior=prior), data, test)
                for part, test in parts
            ]
            size = round(np.mean([len(part) for part, _ in parts]))
            rows.append((size, *_mean_and_error(np.concatenate(scored))))
    types = {"labels": int, "agreement": float, "error": float}
    return pd.DataFrame(rows, columns=list(types)).astype(types).dropna(ignore_index=True)


def curve_verdict(curve: pd.DataFrame) -> str:
    """One sentence, from the gain over the curve's last two doublings."""
    if len(curve) < 3 or curve["labels"].iloc[-1] < 50:
        return "More labels would help: there are too few even to draw a learning curve."
    earlier, last = curve.iloc[-3], curve.iloc[-1]
    gain = (last.agreement - earlier.agreement) / np.log2(last.labels / earlier.labels)
    advice = "would probably help" if gain >= WORTHWHILE else "would add little"
    return (
        f"More labels {advice}: agreement is {last.agreement:.1%} from {last.labels:,.0f} "
        f"labels, and each of the last two doublings changed it by {100 * gain:+.1f} points."
    )


def _mean_and_error(scored: Floats) -> tuple[float, float]:
    if not len(scored):
        return np.nan, np.nan
    return float(scored.mean()), float(scored.std() / np.sqrt(len(scored)))
