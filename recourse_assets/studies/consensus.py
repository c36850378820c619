"""From several experts' answers to one set of statements, as in the cost paper's §4.1."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import tomlkit

from recourse_assets.config.costs import Dependency, ExpertStatements, Ranking, Trend
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.agreement import fleiss_kappa

EXPERTS_FOR_STRONG = 2


@dataclass(frozen=True, eq=False)
class Consensus:
    statements: ExpertStatements
    borda: pd.Series
    """Each feature's points, most first: one for every feature that an expert put below it."""
    kendall_w: float
    trend_kappa: float
    notes: list[str]


def consensus(answers: pd.DataFrame) -> Consensus:
    """Of the rows of an expert file that are about one dataset."""
    ranks = _ranks(answers[answers["question"] == "rank"])
    borda = (ranks.shape[1] - ranks).sum().sort_values(ascending=False, kind="stable")
    trend_answers = answers[answers["question"] == "trend"]
    trends, notes = _modal_trends(trend_answers)
    if level := list(borda.index[borda.duplicated(keep=False)]):
        notes.append(
            f"Borda points are tied among {', '.join(level)}, so their order is arbitrary."
        )
    statements = ExpertStatements(
        ranking=Ranking(hardest_first=tuple(borda.index)) if len(borda) > 1 else None,
        trends=tuple(trends),
        dependencies=_dependencies(answers[answers["question"] == "dependency"]),
    )
    return Consensus(statements, borda, kendall_w(ranks), _trend_kappa(trend_answers), notes)


def kendall_w(ranks: pd.DataFrame) -> float:
    """Of a row of average ranks an expert, corrected for ties: 1 where they all agree."""
    centred = ranks.to_numpy() - (ranks.shape[1] + 1) / 2
    most = len(ranks) * (centred**2).sum()
    return float((centred.sum(axis=0) ** 2).sum() / most) if len(ranks) > 1 and most else np.nan


def as_toml(statements: Mapping[str, ExpertStatements]) -> bytes:
    sections = {
        name: {"experts": each.model_dump(mode="json", exclude_defaults=True)}
        for name, each in statements.items()
    }
    return tomlkit.dumps({"datasets": sections}).encode()


def _ranks(answers: pd.DataFrame) -> pd.DataFrame:
    places = answers.pivot(index="expert", columns="feature", values="rank")
    for row, column in np.argwhere(places.isna())[:1]:
        raise RecourseError(
            f"Expert {places.index[row]!r} gives no rank to {places.columns[column]!r} of "
            f"{answers['dataset'].iloc[0]}, though another does. Add that row to the experts' file."
        )
    return places.rank(axis="columns")


def _modal_trends(answers: pd.DataFrame) -> tuple[list[Trend], list[str]]:
    trends, notes = [], []
    for (feature, _), votes in answers.groupby(["feature", "direction"], sort=False)["statement"]:
        (winner, most), *others = Counter(votes).most_common()
        if others and others[0][1] == most:
            notes.append(f"The experts are split on the trend of {feature}, so it is left out.")
        else:
            trends.append(winner)
    return trends, notes


def _dependencies(answers: pd.DataFrame) -> tuple[Dependency, ...]:
    """Two experts name the same one if they also agree on where it is harder and easier."""
    named: dict[object, list[Dependency]] = {}
    for each in answers["statement"]:
        named.setdefault((each.feature, each.direction, each.given, each.contrast), []).append(each)
    return tuple(
        same[0].model_copy(update={"strong": len(same) >= EXPERTS_FOR_STRONG})
        for same in named.values()
    )


def _trend_kappa(answers: pd.DataFrame) -> float:
    """A trend is a comparison too: of one step from a high start (A) and from a low one (B)."""
    step = answers["feature"] + " " + answers["direction"]
    starts = {"a_from.start": "high", "b_from.start": "low"}
    harder = answers["answer"].map({"rises": "a", "falls": "b", "flat": "tie"})
    return fleiss_kappa(
        pd.DataFrame({"a_to.step": step, "b_to.step": step, "harder": harder, **starts})
    )
