"""Experts' constraints as least gaps between the log mean costs of standard changes."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.costs.effort.layout import Design, Layout
from recourse_assets.costs.probes import Probe
from recourse_assets.costs.statements import Claim, claims, joined
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode_amounts
from recourse_assets.errors import RecourseError

PEOPLE = 1000
# A ranking's margin is wide since it must also hold for people other than these.
MARGINS = {"ranking": np.log(1.3), "trend": np.log(1.01), "dependency": np.log(1.05)}


@dataclass(frozen=True, eq=False)
class Constraints:
    """Inequality i asks that total 2i + 1 of `design` exceed total 2i by `margins[i]`, in logs."""

    design: Design
    log_counts: Floats
    margins: Floats
    texts: list[str]

    def shortfalls(self, weights: Floats) -> tuple[Floats, Floats]:
        """How far each inequality is from its margin, and the shares that `gradient` needs."""
        totals, shares = self.design.log_totals(weights)
        means = totals - self.log_counts
        return self.margins - (means[1::2] - means[::2]), shares

    def gradient(self, shares: Floats, by_shortfall: Floats) -> Floats:
        return self.design.gradient(shares, np.outer(by_shortfall, [1, -1]).ravel())


def binding_claims(data: Dataset) -> list[Claim]:
    people = encode_amounts(data.reference.rows.head(PEOPLE), data.reference.columns)
    return [claim for claim in claims(data, people) if claim.constraint]


def flat_ways(binding: list[Claim]) -> set[tuple[str, int]]:
    """Flat trends need no inequality: the prior leaves out the weights that could tilt them."""
    return {(claim.feature, int(claim.direction == "up")) for claim in binding if claim.sign == 0}


def build_constraints(layout: Layout, binding: list[Claim]) -> Constraints | None:
    rows = [
        (claim, steps) for claim in binding if claim.sign for steps in _inequalities(layout, claim)
    ]
    if not rows:
        return None
    probes = [probe for _, steps in rows for probe in steps]
    counts = [len(probe.starts) for probe in probes]
    each = layout.design(*joined(probes))
    owners = np.repeat(np.arange(len(probes)), counts)[each.owners]
    return Constraints(
        Design(each.matrix, owners, len(probes)),
        np.log(counts),
        np.array([MARGINS[claim.kind] for claim, _ in rows]),
        [claim.text for claim, _ in rows],
    )


def _inequalities(layout: Layout, claim: Claim) -> list[tuple[Probe, Probe]]:
    """(cheaper, dearer) for each step of a claim that the model can tell apart."""
    if claim.kind == "ranking":
        return list(pairwise(claim.probes))
    # The profile multiplies a cost, so what holds for one person holds for all.
    kept = slice(None) if claim.direction == "any" else slice(1)
    probes = [Probe(p.starts[kept], p.ends[kept]) for p in claim.probes[:: claim.sign]]
    steps = [
        (low, high)
        for low, high in pairwise(probes)
        if not np.array_equal(layout.profile(low.starts), layout.profile(high.starts))
    ]
    if not steps:
        raise RecourseError(
            f'The constraint "{claim.text}" can\'t hold: it rests on a protected feature, or on '
            "values that the table doesn't tell apart. Set constraint = false on it."
        )
    return steps
