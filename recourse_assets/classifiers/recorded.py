"""Whether the scores here are those that production recorded."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.causes import ScoredRows, likely_cause
from recourse_assets.classifiers.forms import Scorer
from recourse_assets.datasets.dataset import Dataset, People
from recourse_assets.datasets.encoding import encode
from recourse_assets.datasets.recorded import LAST_PLACE, SCORE, recorded_rows
from recourse_assets.errors import RecourseError

_SHOWN_ROWS = 3
_STUDIED_ROWS = 200
_ARITHMETIC = 1e-5  # Production may add a model's terms up in another order, or in float32.


@dataclass(frozen=True)
class ScoreCheck:
    agrees: bool
    message: str


def unchecked(data: Dataset) -> ScoreCheck:
    column = data.config.recorded_score
    why = f"{column!r} holds no score" if column else "`recorded_score` is not set"
    return ScoreCheck(True, f"Its scores were not checked against production's: {why}.")


def compare_recorded(scorer: Scorer, rows: pd.DataFrame, data: Dataset) -> ScoreCheck:
    """`rows` come from `recorded_rows`. A score may be off by as much as the column is rounded."""
    column = data.config.recorded_score
    if rows.empty:
        return unchecked(data)
    recorded = rows[SCORE].to_numpy()
    place = rows[LAST_PLACE].to_numpy()
    encoded = data.derive(encode(rows, data.features))
    ours = scorer.sign * scorer.score_encoded(encoded)
    tolerance = place / 2 + _ARITHMETIC * np.maximum(1, np.abs(recorded))
    differs = ~(np.abs(ours - recorded) <= tolerance)
    if not differs.any():
        match = f"Its scores match all {len(rows):,} in {column!r}, to the nearest {place.max():f}"
        return ScoreCheck(True, match.rstrip("0").rstrip(".") + ".")
    # Rows of the same file that agree count too, as they can rule a cause out.
    alike = rows.index.isin(rows.index[differs].unique(level=0), level=0)
    studied = np.concatenate([_some(differs), _some(alike & ~differs)])
    evidence = ScoredRows(*(part[studied] for part in (encoded, ours, recorded, tolerance)))
    return ScoreCheck(
        False,
        f"The classifier's scores differ from {column!r} in {differs.sum():,} of {len(rows):,} "
        f"rows ({_examples(rows.index[differs], ours[differs], recorded[differs])}). "
        + likely_cause(evidence, scorer, data),
    )


def require_recorded(scorer: Scorer, people: People, source: str, data: Dataset) -> None:
    if people.recorded is not None:
        comparison = compare_recorded(scorer, recorded_rows(people, source), data)
        if not comparison.agrees:
            raise RecourseError(comparison.message)


def _some(rows: Mask) -> Ints:
    positions = np.flatnonzero(rows)
    return positions[:: 1 + len(positions) // _STUDIED_ROWS]


def _examples(names: pd.Index, ours: Floats, recorded: Floats) -> str:
    worst = np.argsort(-np.abs(ours - recorded), kind="stable")[:_SHOWN_ROWS]
    return "; ".join(
        f"{', '.join(names[row])[:80]}: {recorded[row]:.6g} recorded, "
        f"{'none' if np.isnan(ours[row]) else format(ours[row], '.6g')} here"
        for row in worst
    )
