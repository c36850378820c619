"""What `recourse run` prints when it has finished."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from recourse_assets.pipeline.partition import DATASET_ASSETS, LABELLER_ASSETS, Partition
from recourse_assets.pipeline.pricing import learns_its_cost
from recourse_assets.pipeline.project import RECORDED, Project
from recourse_assets.pipeline.reports import report_path
from recourse_assets.planning.plan_table import WITH_PLAN

if TYPE_CHECKING:
    from recourse_assets.defs.launching import Outcome

LEARN_A_COST = (
    "plans are priced by a plain distance. To learn a cost, fill in the file from `recourse pairs "
    '--dataset {} --out pairs.xlsx`, or add a labeller of kind "anthropic" to the config.'
)


def print_summary(project: Project, outcomes: Sequence["Outcome"]) -> None:
    ended = [Partition(project, run.dataset, run.labeller) for run in outcomes if not run.faults]
    labelled = [at for at in ended if at.labeller]
    planned = [at for at in labelled if not at.get("recourse_plans").skipped]
    paragraphs = ["\n".join(_table(planned)), *_example(planned)] if planned else []
    notes = [note for at in ended if at.dataset for note in _notes(at, planned)]
    paragraphs.append("\n".join(dict.fromkeys(notes)))
    if not outcomes[-1].faults:
        paragraphs.append(f"Report: {report_path(project)}")
    print("\n" + "\n\n".join(filter(None, paragraphs)))


def unreviewed_note(at: Partition) -> str:
    return (
        f"The rules of {at.dataset} are unreviewed guesses. Check them in "
        f"{at.project.config.path}, then remove `unreviewed = true`."
    )


def _table(planned: list[Partition]) -> Iterator[str]:
    rows = [("dataset / labeller", "AUC", "people", "rejected", "with a plan", "funded", "gap")]
    for at in planned:
        auc, figures = at.get("classifier").facts["auc"], at.get("fairness_allocation").facts
        before, after = figures["gap_before"], figures["gap_after"]
        counts = [
            f"{at.get('recourse_plans').facts[n]:,}" for n in ("people", "rejected", "with_plan")
        ]
        gap = "no groups" if before is None else f"{before:.1%} -> {after:.1%}"
        rows.append((str(at), f"{auc:.3f}" if auc else "-", *counts, f"{figures['funded']:,}", gap))  # type: ignore[arg-type]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _example(planned: list[Partition]) -> Iterator[str]:
    """The plan of median cost in the first partition that has any: a typical one."""
    for at in planned:
        columns = ["id", "status", "cost", "plan", "score_before", "score_after"]
        plans = at.get("recourse_plans").table("plans", columns)
        plans = plans[plans["status"].isin(WITH_PLAN)].sort_values("cost", kind="stable")
        if len(plans):
            person = plans.iloc[len(plans) // 2]
            who = person["id"] if isinstance(person["id"], str) else f"row {person.name + 1}"
            proof = "proven cheapest" if person["status"] == "optimal" else "the best found"
            yield (
                f"One rejected person's plan ({at}, {who}; {proof}):\n  {person['plan']}\n"
                f"  That takes their score from {person['score_before']:.2f} to "
                f"{person['score_after']:.2f}; above {at.settings.fixed_cutoff:g} is approved."
            )
            return


def _notes(at: Partition, planned: list[Partition]) -> Iterator[str]:
    for asset in LABELLER_ASSETS if at.labeller else DATASET_ASSETS:
        if asset == "cost_models" and not learns_its_cost(at):
            continue  # Its notes are about a cost that prices no plan.
        if artifact := at.find(asset):
            yield from (f"Note: {note}" for note in artifact.facts.get("notes", ()))
            failed = [verdict for verdict in artifact.checks.values() if not verdict.passed]
            yield from (f"Warning: {at}: {verdict.message}" for verdict in failed)
    if at.labeller:
        yield from _labeller_notes(at, planned)
        return
    if at.settings.unreviewed:
        yield f"Warning: {unreviewed_note(at)}"
    costs = {p.get("recourse_plans").facts["cost"] for p in planned if p.dataset == at.dataset}
    if costs and not costs & {"effort", "pinned"}:
        yield f"Note: {at}: {LEARN_A_COST.format(at.dataset)}"


def _labeller_notes(at: Partition, planned: list[Partition]) -> Iterator[str]:
    if at not in planned:
        # That the recorded labels are not about a user's own table is no news.
        if at.labeller != RECORDED or not planned:
            yield f"Note: {at} was skipped: {at.get('recourse_plans').skipped}"
        return
    past = at.get("history").facts
    if past["issued_plans"] > at.get("recourse_plans").facts["with_plan"]:
        count = f"{past['still_pass']:,} of {past['issued_plans']:,}"
        yield f"Note: {at}: {count} plans issued so far still pass."
    if at.labeller in at.project.paid_labellers:
        with at.project.label_store() as store:
            spent = store.ledger.spending(at.labeller).spent
        yield f"Note: {at.labeller} has spent ${spent:,.2f} in all."
