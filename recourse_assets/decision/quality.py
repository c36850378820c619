"""How well a classifier tells the held-out rows apart."""

from typing import Any

import numpy as np

from recourse_assets.datasets.encoding import encode
from recourse_assets.datasets.separation import separation
from recourse_assets.decision.approval import Decision


def holdout_quality(decision: Decision) -> dict[str, Any]:
    """`accuracy` at each row's own cutoff, `auc` and `rows`; None where rows are too few.

    These judge the score, so the policy plays no part. Rows with no score are left out.
    """
    data = decision.data
    assessed = decision.assess(encode(data.X[data.holdout], data.features))
    scored = ~np.isnan(assessed.score)
    score, favourable = assessed.score[scored], data.y[data.holdout].to_numpy(dtype=bool)[scored]
    right = (score > assessed.cutoff[scored]) == favourable
    good, bad = score[favourable], score[~favourable]
    return {
        "accuracy": float(right.mean()) if len(right) else None,
        "auc": separation(good, bad)[0] if len(good) and len(bad) else None,
        "rows": len(right),
    }
