"""What `recourse run` prints when it has finished."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from recourse_assets.labelling.accounts import former_names, spending_of
from recourse_assets.pipeline.allocations import scores_past_cutoff
from recourse_assets.pipeline.graph import assets_per, learns_its_cost
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.project import RECORDED, Project
from recourse_assets.planning.statuses import WITH_PLAN
from recourse_assets.planning.unproven import unproven_note
from recourse_assets.report.files import PAGE
from recourse_assets.report.records import Facts
from recourse_assets.report.wording import INFORMED, amount, cutoff_text, score_text

if TYPE_CHECKING:
    import pandas as pd

    from recourse_assets.defs.launching import RunSummary

LEARN_A_COST = (
    "plans are priced by a plain distance. To learn a cost, fill in the file from `recourse pairs "
    "--dataset {} --out pairs.xlsx`, or add a labeller that asks a language model. To give "
    'prices yourself, add one of kind "stated".'
)


def print_summary(project: Project, outcomes: Sequence["RunSummary"]) -> None:
    ended = [Partition(project, run.dataset, run.labeller) for run in outcomes if not run.faults]
    labelled = [partition for partition in ended if partition.labeller]
    planned = [partition for partition in labelled if not partition.get("recourse_plans").skipped]
    paragraphs = ["\n".join(_table(planned)), *_example(planned)] if planned else []
    notes = [
        note for partition in ended if partition.dataset for note in _notes(partition, planned)
    ]
    paragraphs.append("\n".join(dict.fromkeys(notes)))
    if not outcomes[-1].faults:
        paragraphs.append(f"Report: {project.locations.home / PAGE}")
    print("\n" + "\n\n".join(filter(None, paragraphs)))


def unreviewed_note(partition: Partition) -> str:
    return (
        f"The rules of {partition.dataset} are unreviewed guesses. Check them in "
        f"{partition.project.config.path}, then remove `unreviewed = true`."
    )


def _table(planned: list[Partition]) -> Iterator[str]:
    rows = [
        [
            "dataset / labeller",
            "AUC",
            "people",
            "rejected",
            "with a plan",
            "funded",
            "gap",
            "group-blind",
        ]
    ]
    for partition in planned:
        auc, figures = (
            partition.get("classifier").facts["auc"],
            partition.get("fairness_allocation").facts,
        )
        before, after = figures["gap_before"], figures["gap_after"]
        counts = [
            f"{partition.get('recourse_plans').facts[n]:,}"
            for n in ("people", "rejected", "with_plan")
        ]
        gap = "no groups" if before is None else f"{before:.1%} -> {after:.1%}"
        blind = (
            "-" if before is None else f"{figures['blind_funded']:,} at {figures['blind_gap']:.1%}"
        )
        rows.append(
            [
                str(partition),
                f"{auc:.3f}" if auc else "-",
                *counts,
                f"{figures['funded']:,}",
                gap,
                blind,
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _example(planned: list[Partition]) -> Iterator[str]:
    """The plan of median cost in the first partition that has any, with stated prices first."""
    for partition in sorted(planned, key=lambda each: each.labeller_settings.kind != "stated"):
        stored = partition.get("recourse_plans")
        columns = ["id", "status", "cost", "plan", "reason_1", "score_before", "score_after"]
        plans = stored.table("plans", columns).assign(past_cutoff=scores_past_cutoff(stored))
        plans = plans[plans["status"].isin(WITH_PLAN)].sort_values("cost", kind="stable")
        if len(plans):
            person = plans.iloc[len(plans) // 2]
            who = person["id"] if isinstance(person["id"], str) else f"row {person.name + 1}"
            proof = "proven cheapest" if person["status"] == "optimal" else "the best found"
            if margin := stored.facts.get("margin"):
                proof += f" under a margin of {cutoff_text(margin)}"
            if unit := stored.facts.get("unit"):
                proof += f", at {amount(person['cost'])} {unit}"
            yield (
                f"One rejected person's plan ({partition}, {who}; {proof}):\n  {person['plan']}\n"
                f"  {_outcome(person, stored.facts)}"
            )
            return


def _outcome(person: "pd.Series", facts: Facts) -> str:
    before, after = (score_text(person[f"score_{when}"]) for when in ("before", "after"))
    needed = f"{facts['approve']} {cutoff_text(facts['cutoff'])}"
    if person["past_cutoff"] > 0:
        return (
            f"Their score of {before} was already {needed}. The policy declined them: "
            f"{person['reason_1']}."
        )
    policy = " if the policy is met, as it then is" * bool(facts["declined"])
    return f"That takes their score from {before} to {after}; {needed} is approved{policy}."


def _notes(partition: Partition, planned: list[Partition]) -> Iterator[str]:
    for asset in assets_per("labeller" if partition.labeller else "dataset"):
        if artifact := partition.find(asset):
            if asset == "cost_models" and not (artifact.skipped or learns_its_cost(partition)):
                continue  # Its notes are about a cost that prices no plan.
            yield from (f"Note: {note}" for note in artifact.facts.get("notes", ()))
            failed = [verdict for verdict in artifact.checks.values() if not verdict.passed]
            yield from (f"Warning: {partition}: {verdict.message}" for verdict in failed)
    if partition.labeller:
        yield from _labeller_notes(partition, planned)
        return
    if partition.settings.unreviewed:
        yield f"Warning: {unreviewed_note(partition)}"
    costs = {
        p.get("recourse_plans").facts["cost"] for p in planned if p.dataset == partition.dataset
    }
    if costs and not costs & set(INFORMED):
        yield f"Note: {partition}: {LEARN_A_COST.format(partition.dataset)}"


def _labeller_notes(partition: Partition, planned: list[Partition]) -> Iterator[str]:
    if partition not in planned:
        # That the recorded labels are not about a user's own table is no news.
        if partition.labeller != RECORDED or not planned:
            yield f"Note: {partition} was skipped: {partition.get('recourse_plans').skipped}"
        return
    if rising := partition.get("recourse_plans").facts["tier_plans"]:
        yield f"Note: {partition}: {rising:,} of the approved have a plan to their next tier."
    plans = partition.get("recourse_plans").table("plans", ["status", "cost", "bound"])
    if unproven := unproven_note(plans):
        yield f"Note: {partition}: {unproven}"
    past = partition.get("history").facts
    if past["issued_plans"]:
        count = f"{past['still_pass']:,} of {past['issued_plans']:,}"
        yield f"Note: {partition}: {count} plans issued so far still pass."
    if partition.labeller in partition.project.paid_labellers:
        with partition.project.label_store() as store:
            spent = spending_of(partition.labeller, store).spent
            former = ", ".join(former_names(partition.labeller, store))
        counting = f", counting what it spent as {former}" if former else ""
        yield f"Note: {partition.labeller} has spent ${spent:,.2f} in all{counting}."
