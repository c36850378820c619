"""The cost paper's four desiderata, for any cost."""

from dataclasses import dataclass, field, fields

import numpy as np
import pandas as pd

from recourse_assets.costs.base import Cost
from recourse_assets.costs.learned import LearnedCost
from recourse_assets.costs.statements import TREND_SIGNS, claims
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.evaluation.measures import CostMeasurer, trend_name
from recourse_assets.evaluation.pricing import difference, ratio, rising

PEOPLE = 333  # as in the cost paper
DESIDERATA = ("feature_cost", "relative_cost", "dependent_cost", "fair_cost")


@dataclass(frozen=True, eq=False)
class Audit:
    """Four scores, each NaN where there is nothing to score, and the tables behind them."""

    feature_cost: float
    """Spearman's rho against the experts' ranking; 1 is best."""
    relative_cost: float
    """The share of the experts' trends that hold; 1 is best."""
    dependent_cost: float
    """The mean effect of strong dependencies less the mean size of weak ones; higher is better."""
    fair_cost: float
    """The largest effect of a protected feature on changing an unprotected one; 0 is best."""
    unit: float
    """The deviation of the standard changes' costs, by which effects are divided."""
    ranking: pd.DataFrame = field(repr=False)
    trends: pd.DataFrame = field(repr=False)
    curves: pd.DataFrame = field(repr=False)
    dependencies: pd.DataFrame = field(repr=False)
    protected: pd.DataFrame = field(repr=False)
    groups: pd.DataFrame = field(repr=False)
    statements: pd.DataFrame = field(repr=False)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {each.name: getattr(self, each.name) for each in fields(self) if not each.repr}

    def errors(self, truth: "Audit") -> dict[str, float]:
        """The MAE forms, with another cost's audit of the same people as real-valued truth."""
        ours, theirs = self._measured(), truth._measured()
        return {name: float((ours[name] - theirs[name]).abs().mean()) for name in DESIDERATA}

    def _measured(self) -> dict[str, pd.Series]:
        keys = ["feature", "direction", "given"]
        measured = (
            self.ranking.set_index("feature")["mean_cost"] / self.unit,
            self.trends.set_index(keys[:2])["rho"],
            self.dependencies.set_index(keys)["effect"],
            self.protected.set_index(keys)["effect"],
        )
        return dict(zip(DESIDERATA, measured, strict=True))


def audit(
    cost: Cost, data: Dataset, *, people: int = PEOPLE, seed: int = 0, explore: bool = True
) -> Audit:
    """Examine `cost` on `people` holdout rows, in a few calls of it.

    With `explore=False` only the ranking and the experts' statements are priced, which takes
    far fewer rows; `fair_cost` is then NaN and the other tables are empty.
    """
    measurer = CostMeasurer(cost, data, people, seed)
    statements, ranking = _test_statements(measurer), measurer.ranking()
    moves = measurer.moves if explore else []
    trends, curves = measurer.trends(moves)
    dependencies = measurer.dependencies(moves)
    shielded = [name for name, feature in data.features.items() if feature.protected]
    protected = dependencies[
        dependencies["given"].isin(shielded) & ~dependencies["feature"].isin(shielded)
    ].reset_index(drop=True)
    return Audit(
        feature_cost=_feature_cost(data, ranking),
        relative_cost=float(statements.loc[statements["kind"] == "trend", "holds"].mean()),
        dependent_cost=_dependent_cost(statements[statements["kind"] == "dependency"]),
        fair_cost=float(protected["effect"].abs().max()),
        unit=measurer.unit,
        ranking=ranking,
        trends=trends,
        curves=curves,
        dependencies=dependencies,
        protected=protected,
        groups=measurer.groups(moves),
        statements=statements,
    )


def _test_statements(measurer: CostMeasurer) -> pd.DataFrame:
    """`measured` is a ratio of mean costs for a ranking, rho for a trend, else the effect."""
    stated = claims(measurer.data, measurer.people)
    priced = iter(measurer.price([probe for claim in stated for probe in claim.probes]))
    obeyed = measurer.cost.card.constraints if isinstance(measurer.cost, LearnedCost) else ()
    rows = []
    for claim in stated:
        costs = [next(priced) for _ in claim.probes]
        if any(np.isnan(part).any() for part in costs):
            continue  # It is about a change that a stated cost leaves out.
        if claim.kind == "trend":
            measured = rising(np.column_stack(costs))
            holds = TREND_SIGNS[trend_name(measured)] == claim.sign
        else:
            low, high = costs
            gap = difference(high, low)
            measured = ratio(high, low) if claim.kind == "ranking" else gap / measurer.unit
            holds = gap > 0
        rows.append((claim.kind, claim.text, measured, holds, claim.strong, claim.text in obeyed))
    types = {"kind": str, "statement": str, "measured": float}
    types |= dict.fromkeys(["holds", "strong", "constrained"], bool)
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _feature_cost(data: Dataset, ranking: pd.DataFrame) -> float:
    stated = data.config.experts.ranking
    costs = ranking.set_index("feature")["mean_cost"]
    easiest_first = costs.reindex(stated.hardest_first[::-1] if stated else []).dropna()
    return rising(easiest_first.to_numpy()) if len(easiest_first) > 1 else np.nan


def _dependent_cost(dependencies: pd.DataFrame) -> float:
    strong = dependencies.loc[dependencies["strong"], "measured"]
    weak = dependencies.loc[~dependencies["strong"], "measured"]
    return float(strong.mean() - (weak.abs().mean() if len(weak) else 0))
