"""The chapter on what the cost believes, beside the experts and the plain distances."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.report import cost_charts
from recourse_assets.report.cost_charts import BARRED, rows_of, shown_features
from recourse_assets.report.records import Evidence, Result
from recourse_assets.report.wording import (
    BLANK,
    COSTS,
    LEARNED,
    Glossary,
    amount,
    clip,
    cost_name,
    count,
    decimal,
    quoted,
    share,
)

MOST_ROWS = 40
HEAT_ROWS, HEAT_COLUMNS = 8, 6
VISIBLE_EFFECT = 0.005
FULL_COLOUR = np.log(2)
CONSTRAINED = " †"


@dataclass(frozen=True)
class Cell:
    text: str
    colour: str = ""


@dataclass(frozen=True)
class HeatMap:
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


def chapter(evidence: Evidence) -> dict[str, Any]:
    audit, learning, glossary = evidence.audit, evidence.learning, Glossary(evidence.features)
    assert audit is not None
    statements, scores = rows_of(audit, "statements"), _scores(audit)
    metrics = audit.tables["metrics"]
    main = metrics["cost"].isin(_compared(audit)) | (metrics["source"] == "learned")
    believes = learning and audit.facts["cost"] == "effort" and "beliefs" in learning.tables
    return {
        "cost": audit.facts["cost"],
        "feature_chart": cost_charts.feature_chart(audit, glossary),
        "trend_charts": cost_charts.trend_charts(audit, glossary),
        "learning_chart": learning and cost_charts.learning_chart(learning, audit),
        "ranks": _table(_ranks(audit, evidence, glossary)),
        "heat_map": _heat_map(audit, glossary),
        "fairness": _fairness(audit, glossary),
        "scores": _table(scores[main]),
        "other_scores": _table(scores[~main]),
        "constrained": audit.tables["statements"]["constrained"].any(),
        "statements": _table(_statements(audit, glossary)),
        "held": (int(statements["holds"].sum()), len(statements)),
        "beliefs": _beliefs(learning.tables["beliefs"], glossary) if learning and believes else {},
    }


def _table(frame: pd.DataFrame) -> dict[str, list[Any]]:
    return {"head": list(frame.columns), "rows": frame.to_numpy().tolist()}


def _compared(audit: Result) -> list[str]:
    return list(dict.fromkeys([audit.facts["cost"], "l1"]))


def _ranks(audit: Result, evidence: Evidence, glossary: Glossary) -> pd.DataFrame:
    """Tied features share the higher place."""
    shown = shown_features(audit, glossary)
    table = pd.DataFrame({"Feature": list(shown.values())})
    if stated := evidence.settings.experts.ranking:
        places = {name: str(place) for place, name in enumerate(stated.hardest_first, start=1)}
        table["Experts"] = [places.get(name, BLANK) for name in shown]
    for cost in dict.fromkeys([*_compared(audit), "mad"]):
        ranks = rows_of(audit, "ranking", cost).set_index("feature")["rank"].rank(method="min")
        table[cost_name(cost).split()[0]] = [count(ranks.get(name)) for name in shown]
    return table


def _heat_map(audit: Result, glossary: Glossary) -> HeatMap | None:
    found = rows_of(audit, "dependencies")
    found = found[np.isfinite(found["ratio"]) & (found["ratio"] > 0)]
    strongest = found.assign(size=np.log(found["ratio"]).abs()).query("size >= @VISIBLE_EFFECT")
    if strongest.empty:
        return None
    strongest = strongest.sort_values("size", ascending=False, kind="stable")
    down, across = ["feature", "direction"], ["given", "at", "versus"]
    moves = strongest[down].drop_duplicates()
    barred = [not glossary.allows(*move) for move in moves.to_numpy()]
    moves = moves.iloc[np.argsort(barred, kind="stable")[:HEAT_ROWS]]
    givens = strongest.merge(moves)[across].drop_duplicates().head(HEAT_COLUMNS).to_numpy()
    ratios = found.merge(moves).set_index(down + across)["ratio"].to_dict()
    return HeatMap(
        [
            f"{glossary.name(g)}: {clip(high, 60)} against {clip(low, 60)}"
            for g, high, low in givens
        ],
        [
            (
                glossary.move(*move) + ("" if glossary.allows(*move) else BARRED),
                [_cell(ratios.get((*move, *given))) for given in givens],
            )
            for move in moves.to_numpy()
        ],
    )


def _cell(ratio: float | None) -> Cell:
    if ratio is None:
        return Cell("")
    strength = min(1, abs(np.log(ratio)) / FULL_COLOUR) ** 0.6
    colour = f"{'#e68a2e' if ratio > 1 else '#4b9fd5'}{round(255 * strength):02x}"
    text = f"×{ratio:.0f}" if ratio >= 10 else f"{ratio - 1:+z.0%}".replace("-", "−")
    return Cell("0%" if text == "+0%" else text, colour)


def _fairness(audit: Result, glossary: Glossary) -> list[list[str]]:
    """For each protected trait or grouping, the widest difference in the cost of one change."""
    alone, real = rows_of(audit, "protected"), rows_of(audit, "groups")
    rows = []
    for trait in dict.fromkeys([*real["attribute"], *alone["given"]]):
        ratios = alone.loc[alone["given"] == trait, "ratio"].dropna()
        members = real[real["attribute"] == trait].dropna(subset="ratio")
        row = [glossary.name(trait), _times(np.fmax(ratios, 1 / ratios).max()), BLANK, BLANK]
        if len(members):
            worst = members.loc[members["ratio"].idxmax()]
            row[2] = _times(worst["ratio"])
            if worst["ratio"] >= 1 + VISIBLE_EFFECT:
                move = glossary.move(worst["feature"], worst["direction"])
                row[3] = f"{move} costs more where {quoted(row[0])} is {clip(worst['group'])}."
        rows.append(row)
    return rows[:MOST_ROWS]


def _times(ratio: float) -> str:
    if np.isnan(ratio):
        return BLANK
    return "none" if ratio < 1 + VISIBLE_EFFECT else f"{ratio:,.2f} times"


def _scores(audit: Result) -> pd.DataFrame:
    """A column that no cost has a figure for is left out."""
    metrics = audit.tables["metrics"]
    table = pd.DataFrame({"Cost": [_described(name, audit) for name in metrics["cost"]]})
    if "agreement" in metrics and metrics["agreement"].notna().any():
        table["Agreement with unseen labels"] = [
            BLANK if np.isnan(agreement) else f"{share(agreement)} ± {196 * error:.1f}"
            for agreement, error in zip(metrics["agreement"], metrics["error"], strict=True)
        ]
    for name, title, words in (
        ("feature_cost", "Experts’ order", decimal),
        ("relative_cost", "Experts’ trends", share),
        ("dependent_cost", "Experts’ links", decimal),
        ("fair_cost", "Effect of protected traits", decimal),
    ):
        if metrics[name].notna().any():
            forced = metrics.get(f"{name}_constrained", False)
            table[title] = metrics[name].map(words) + np.where(forced, CONSTRAINED, "")
    return table


def _described(cost: str, audit: Result) -> tuple[str, str]:
    name, meaning = COSTS[cost]
    student = cost in ("effort", "mlp", "tree") and audit.facts["cost"] not in LEARNED
    return name, "a student of the distance" if student else meaning


def _statements(audit: Result, glossary: Glossary) -> pd.DataFrame:
    own = rows_of(audit, "statements").head(MOST_ROWS)
    texts = [
        clip(glossary.sentence(row.statement), 500) + ("." if row.strong else " (a weak link).")
        for row in own.itertuples()
    ]
    table = pd.DataFrame({"The experts say": texts})
    for cost in _compared(audit):
        tested = rows_of(audit, "statements", cost)
        shown = tested[tested["statement"].isin(own["statement"])].head(len(own))
        table[cost_name(cost)] = [
            ("holds" if row.holds else "fails") + CONSTRAINED * bool(row.constrained)
            for row in shown.itertuples()
        ]
    return table


def _beliefs(beliefs: pd.DataFrame, glossary: Glossary) -> dict[str, Any]:
    moves = zip(beliefs["feature"], beliefs["direction"], strict=True)
    allowed = np.array([glossary.allows(*move) for move in moves], dtype=bool)
    return {
        kind: {"rows": _strongest(rows, glossary), "all": len(rows)}
        for kind, rows in (("allowed", beliefs[allowed]), ("barred", beliefs[~allowed]))
        if len(rows)
    }


def _strongest(beliefs: pd.DataFrame, glossary: Glossary) -> list[list[str]]:
    """Those furthest from "the same", in the model's own order."""
    furthest = np.log(beliefs["ratio"]).abs().nlargest(MOST_ROWS).index
    return [
        [
            clip(glossary.sentence(row.belief), 500),
            f"{amount(row.low)} to {amount(row.high)}",
            "yes" if row.clear else "no",
        ]
        for row in beliefs.loc[furthest.sort_values()].itertuples()
    ]
