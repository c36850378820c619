"""Whether a model's modal answer survives a rewording of the prompt."""

from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recourse_assets.labelling.agreement import agreement
from recourse_assets.pipeline.comparisons import stored_pairs
from recourse_assets.studies import drawing
from recourse_assets.studies.context import StudyContext
from recourse_assets.studies.orders import Comparisons
from recourse_assets.studies.result_rows import grid
from recourse_assets.studies.study import Row, Study, StudyResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WORDINGS = ("standard", "reworded")


@dataclass(frozen=True)
class Size:
    pairs: int = 100
    votes: int = 5


def orders(context: StudyContext, size: Size) -> list[Comparisons]:
    """The standard wording, then the reworded one, for each dataset and model."""
    models = [judge.asking(votes=size.votes) for judge in context.judges() if judge.paid]
    return [
        Comparisons(
            judge.asking(wording=wording),
            data,
            stored_pairs(context.partition_with_graph(data), size.pairs),
        )
        for data, judge, wording in product(context.datasets, models, WORDINGS)
    ]


def run(context: StudyContext, size: Size) -> StudyResult:
    context.leave_out_unless_live("Both wordings")
    context.left_out += [
        f"{judge.name} has no prompt." for judge in context.judges() if not judge.paid
    ]
    asked = orders(context, size)
    rows: list[Row] = []
    for standard, reworded in zip(asked[::2], asked[1::2], strict=True):
        first, second = context.labels(standard), context.labels(reworded)
        if first is None or second is None or not (both := agreement(first, second)).pairs:
            continue
        about = {**standard.judge.keys, "dataset": standard.data.name, "pairs": both.pairs}
        error = np.sqrt(both.share * (1 - both.share) / both.pairs)
        rows.append(about | {"measure": "modal_agreement", "value": both.share, "error": error})
        rows.append(about | {"measure": "cohen_kappa", "value": both.kappa})
    return StudyResult(rows)


def summarise(table: pd.DataFrame) -> str:
    return grid(table, ["labeller", "dataset"], ["measure"])


def draw(figure: "Figure", table: pd.DataFrame) -> None:
    panels = drawing.sheet(figure, 1, 1, width=7)
    rows = table[table["measure"] == "modal_agreement"]
    drawing.bars(panels[0, 0], rows, ["dataset"], ["labeller"], "Same modal answer once reworded")
    drawing.add_legend(figure)


STUDY = Study(
    "A prompt against a reworded one (cost paper, Appendix M)",
    Size(),
    Size(pairs=500, votes=30),
    run,
    summarise,
    draw,
    orders,
)
