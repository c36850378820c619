"""Labellers against people's answers, and experts' answers turned into statements."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import pandas as pd

from recourse_assets.comparisons.pair_files import pair_file_fits, read_pairs
from recourse_assets.comparisons.pairs import labelled, side
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.agreement import agreement, fleiss_kappa
from recourse_assets.labelling.labellers import read_votes
from recourse_assets.labelling.prompts import recourses_as_json
from recourse_assets.pipeline.project import PLAIN
from recourse_assets.studies import drawing
from recourse_assets.studies.consensus import as_toml, consensus
from recourse_assets.studies.context import StudyContext
from recourse_assets.studies.expert_files import read_expert_answers
from recourse_assets.studies.orders import Comparisons, Judge
from recourse_assets.studies.panels import ballots, panel_accuracy, sizes_up_to
from recourse_assets.studies.result_rows import grid, measured
from recourse_assets.studies.study import Row, Study, StudyResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PEOPLE = {"labeller": "people", "origin": "answer file", "prompt": ""}
EXPERTS = PEOPLE | {"labeller": "experts"}
_BLANK: Row = dict.fromkeys([*PEOPLE, "dataset", "feature"], "") | {"voters": float("nan")}


@dataclass(frozen=True)
class Size:
    votes: int = 5
    samples: int = 1000


def orders(context: StudyContext, size: Size) -> list[Comparisons]:
    return [
        order for data, people in _answers(context) for order in _asked(context, data, people, size)
    ]


def run(context: StudyContext, size: Size) -> StudyResult:
    rows: list[Row] = []
    who = PEOPLE if context.request.answers else PEOPLE | {"origin": "rating page"}
    for data, people in _answers(context):
        context.leave_out_unless_live("A model against people")
        counts = {"raters": people["rater"].nunique(), "pairs": people["id"].nunique()}
        rows += _rows(who, data, counts | {"fleiss_kappa": fleiss_kappa(people)})
        for order in context.with_progress(_asked(context, data, people, size)):
            rows += _against_people(context, order, people, size)
    if not (context.request.answers or _raters(context)):
        context.left_out.append(
            "Labellers against people: hand out `recourse pairs --dataset D --out FILE`, then run "
            f"`{context.request.command('--answers', 'FILE')}`. Or collect answers with "
            "`recourse rate`, and name its --labeller here."
        )
    experts = _from_experts(context)
    return StudyResult([_BLANK | row for row in rows + experts.rows], experts.files)


def _raters(context: StudyContext) -> list[Judge]:
    """The chosen labellers that are the people themselves."""
    return [judge for judge in context.judges() if judge.settings.kind == "raters"]


def _answers(context: StudyContext) -> Iterator[tuple[Dataset, pd.DataFrame]]:
    """Each dataset's answers from all files and rating pages. A file without raters has one."""
    found: dict[Dataset, list[pd.DataFrame]] = {}
    for path in dict.fromkeys(context.request.answers):
        data = next((each for each in context.datasets if pair_file_fits(path, each)), None)
        if data is None:
            names = ", ".join(each.name for each in context.datasets)
            raise RecourseError(f"{path} has other features than {names}. Name its --dataset.")
        pairs = read_pairs(path, data)
        context.notes += pairs.attrs["notes"]
        if (pairs := labelled(pairs)).empty:
            raise RecourseError(f"{path} holds no answer. Put a, b or tie under `harder`.")
        found.setdefault(data, []).append(pairs.assign(rater=pairs.get("rater", str(path))))
    for data, judge in product(context.datasets, _raters(context)):
        if (rated := context.labels(Comparisons(judge, data, None))) is not None:
            found.setdefault(data, []).append(rated.assign(rater=f"{judge.name}/" + rated["rater"]))
    for data, parts in found.items():
        people = _by_content(pd.concat(parts, ignore_index=True), data)
        yield data, people.drop_duplicates(["id", "rater"], keep="last")


def _by_content(pairs: pd.DataFrame, data: Dataset, known: Iterable[str] = ()) -> pd.DataFrame:
    """With one id a pair, whichever file it comes from, and its sides as they were first seen."""
    a, b = (
        recourses_as_json(side(pairs, f"{who}_from"), side(pairs, f"{who}_to"), data)
        for who in "ab"
    )
    seen, ids = set(known), []
    for first, second in zip(a, b, strict=True):
        ids.append(second + first if second + first in seen else first + second)
        seen.add(ids[-1])
    pairs, other = pairs.reset_index(drop=True).assign(id=ids), {"a": "b", "b": "a"}
    turned = pairs["id"] != pd.Series(a) + pd.Series(b)
    mirrored = pairs.rename(columns=lambda c: other[c[0]] + c[1:] if c[:2] in ("a_", "b_") else c)
    mirrored["harder"] = pairs["harder"].replace(other)
    return pd.concat([pairs[~turned], mirrored[turned]]).sort_index()


def _asked(
    context: StudyContext, data: Dataset, people: pd.DataFrame, size: Size
) -> list[Comparisons]:
    questions = people.drop_duplicates("id").drop(columns="rater")

    def order(judge: Judge) -> Comparisons:
        pairs = None if judge.brings_pairs else questions
        return Comparisons(judge.asking(votes=size.votes), data, pairs)

    judges = context.judges(("full", "ablated"), [PLAIN])
    return [order(judge) for judge in judges if judge not in _raters(context)]


def _against_people(
    context: StudyContext, order: Comparisons, people: pd.DataFrame, size: Size
) -> list[Row]:
    judge, data = order.judge, order.data
    if (labels := context.labels(order)) is None:
        return []
    if not (modal := agreement(people, labels)).pairs:
        context.left_out.append(
            f"{judge.name} answered none of the people's pairs of {data.name}. `recourse pairs "
            f"--dataset {data.name} --labeller {judge.name} --out FILE` hands out its own."
        )
        return []
    if judge.paid:
        votes = read_votes(judge.name, judge.model, data, labels, context.store)
    else:
        votes = _by_content(labels, data, people["id"])
    ids = people["id"].drop_duplicates()
    theirs, ours = ballots(people, ids), ballots(votes, ids)
    figures = {"pairs": modal.pairs, "accuracy": modal.share, "cohen_kappa": modal.kappa}
    about = {**judge.keys, "dataset": data.name, "measure": "bootstrap_accuracy"}
    curve = [
        about | {"voters": voters} | panel_accuracy(theirs, ours, voters, size.samples)
        for voters in sizes_up_to(len(theirs))
    ]
    return [*_rows(judge.keys, data, figures), curve[-1] | {"measure": "panel_accuracy"}, *curve]


def _from_experts(context: StudyContext) -> StudyResult:
    if (path := context.request.experts) is None:
        command = context.request.command("--experts", "FILE")
        context.left_out.append(f"Ground truth from experts' answers: run `{command}`.")
        return StudyResult([])
    answers = read_expert_answers(path, {data.name: data.features for data in context.datasets})
    rows, statements = [], {}
    for data in context.datasets:
        if len(own := answers[answers["dataset"] == data.name]):
            agreed = consensus(own)
            statements[data.name] = agreed.statements
            context.notes += [f"{data.name}: {note}" for note in agreed.notes]
            figures = {"kendall_w": agreed.kendall_w, "trend_fleiss_kappa": agreed.trend_kappa}
            rows += _rows(EXPERTS, data, {"raters": own["expert"].nunique(), **figures})
            for feature, points in agreed.borda.items():
                rows += _rows(EXPERTS | {"feature": feature}, data, {"borda_points": points})
    return StudyResult(rows, {".toml": as_toml(statements)})


def _rows(keys: dict[str, str], data: Dataset, figures: dict[str, float]) -> list[Row]:
    about = {**keys, "dataset": data.name}
    return [about | {"measure": name, "value": value} for name, value in figures.items()]


def summarise(table: pd.DataFrame) -> str:
    headline = table[~table["measure"].isin(["bootstrap_accuracy", "borda_points"])]
    return grid(headline, ["dataset", "measure"], ["labeller", "prompt"])


def draw(figure: "Figure", table: pd.DataFrame) -> None:
    drawn = measured(table[table["measure"].isin(["bootstrap_accuracy", "borda_points"])])
    parts = drawn.groupby(["measure", "dataset"], sort=False)
    panels = drawing.sheet(figure, 1, max(1, len(parts)), width=5.5)
    for axes, ((measure, dataset), rows) in zip(panels.flat, parts, strict=False):
        if measure == "borda_points":
            drawing.bars(axes, rows, ["feature"], ["labeller"], f"{dataset}: Borda points")
        else:
            title = f"{dataset}: agreement with the modal answer"
            drawing.lines(axes, rows, "voters", ["labeller", "prompt"], title)
            drawing.quoted_levels(axes, table[table["measure"] == "panel_accuracy"])
            axes.set(xlabel="People in a bootstrap panel", ylim=(-0.05, 1.05))
            axes.locator_params("x", integer=True)
    if drawn.empty:
        kappas = table[table["measure"] == "trend_fleiss_kappa"]
        drawing.bars(panels[0, 0], kappas, ["dataset"], ["labeller"], "Fleiss' kappa on trends")
    drawing.add_legend(figure)


STUDY = Study(
    "Labellers against people, and experts' ground truth (cost paper, §4.5 and §4.1)",
    Size(),
    Size(votes=54),
    run,
    summarise,
    draw,
    orders,
    takes=("datasets", "labellers", "answers", "experts"),
)
