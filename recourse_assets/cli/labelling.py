"""The commands about labels. None of them buys any."""

import json
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from recourse_assets.cli.common import (
    ConfigOption,
    DatasetOption,
    LabellerOption,
    YesOption,
    confirm,
    open_project,
    print_csv,
    say,
)
from recourse_assets.errors import RecourseError

if TYPE_CHECKING:
    import pandas as pd

    from recourse_assets.labelling.estimates import Estimate
    from recourse_assets.pipeline.project import Project


def estimate(
    dataset: DatasetOption, labeller: LabellerOption = None, config: ConfigOption = None
) -> None:
    """Price the requests that are still unpaid, without sending any."""
    from recourse_assets.pipeline.direct import partition_for
    from recourse_assets.pipeline.estimates import unpaid
    from recourse_assets.pipeline.orphans import find_orphans

    partition = partition_for(open_project(config), dataset, labeller)
    print(estimate_in_words(str(partition), unpaid(partition)))
    if partition.labeller_settings.can_spend and (orphans := find_orphans(partition)):
        say(f"Note: {orphans.in_words(partition)}\n`recourse relabel` settles which to use.")


def estimate_in_words(subject: str, price: "Estimate") -> str:
    if price.cap is None:
        return f"{subject}: 0 requests, $0. This labeller is free."
    lines = [
        f"{subject}: {price.requests:,} requests are unpaid.",
        f"  tokens   about {price.input_tokens:,} in and {price.output_tokens:,} out",
        f"  dollars  about ${_dollars(price.dollars)}, and at most ${_dollars(price.most_dollars)}",
        f"  spent    ${_dollars(price.spent)} of max_usd = {price.cap:g}",
    ]
    if price.spent + price.reserved + price.dollars > price.cap:
        lines.append("  The cap is likely to stop it early: raise max_usd or lower max_pairs.")
    return "\n".join(lines)


def _dollars(amount: float) -> str:
    return f"{amount:.4f}" if 0 < amount < 1 else f"{amount:,.2f}"


def pairs(
    dataset: DatasetOption,
    out: Annotated[Path, Option(help="An .xlsx, .csv or .tsv file.")],
    count: Annotated[int, Option(min=1, help="How many pairs.")] = 200,
    skip: Annotated[int, Option(min=0, help="How many were handed out before.")] = 0,
    labeller: Annotated[
        str | None, Option(help="Take the pairs that this labeller answered, to check it.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write a file of pairs for people to fill in with a spreadsheet."""
    from recourse_assets.comparisons.pair_files import write_pairs
    from recourse_assets.pipeline.comparisons import stored_pairs
    from recourse_assets.pipeline.direct import partition_for, up_to_date
    from recourse_assets.pipeline.project import PLAIN
    from recourse_assets.pipeline.tables import stored_dataset

    partition = partition_for(open_project(config), dataset, labeller or PLAIN)
    if labeller:
        answered = _labels(partition.project, dataset, labeller).drop_duplicates("id")
        chosen = answered.drop(columns="rater", errors="ignore").iloc[skip : skip + count]
    else:
        up_to_date(partition, "comparison_graph")
        chosen = stored_pairs(partition, limit=skip + count, start=skip)
    if chosen.empty:
        raise RecourseError(f"There are no pairs after the first {skip:,}. Lower --skip.")
    write_pairs(chosen.assign(harder=None, reason=None), stored_dataset(partition), out)
    folder = (partition.project.config.path or Path("recourse.toml")).absolute().parent
    path = out.absolute()
    if path.is_relative_to(folder):
        path = path.relative_to(folder)
    quoted = json.dumps(path.as_posix(), ensure_ascii=False)
    say(
        f"Wrote {len(chosen):,} pairs to {out}. Put a, b or tie under `harder`, then add this to "
        f'the config:\n\n[labellers.people]\nkind = "file"\npath = {quoted}'
    )


def agreement(
    dataset: DatasetOption,
    labeller: Annotated[list[str], Option(help="One, to compare its raters; or several.")],
    config: ConfigOption = None,
) -> None:
    """Print how far labellers and raters agree, with Cohen's kappa and position bias, as CSV."""
    import pandas as pd

    from recourse_assets.labelling.agreement import agreement as agreement_of
    from recourse_assets.labelling.agreement import rater_agreement
    from recourse_assets.pipeline.partition import Partition

    project = open_project(config)
    labels = {name: _labels(project, dataset, name) for name in labeller}
    rows = [
        {"first": one, "second": other, **vars(agreement_of(labels[one], labels[other]))}
        for one, other in combinations(labels, 2)
    ]
    for name, table in labels.items():
        raters = rater_agreement(table).to_dict("records")
        rows += [row | {who: f"{name}/{row[who]}" for who in ("first", "second")} for row in raters]
        facts = Partition(project, dataset, name).get("labelled_pairs").facts
        if facts.get("position_bias") is not None:
            say(f"{name}: position bias {facts['position_bias']:+.3f} (0 is none).")
        if facts.get("fleiss_kappa") is not None:
            say(f"{name}: Fleiss' kappa {facts['fleiss_kappa']:.3f} over {facts['raters']} raters.")
    print_csv(pd.DataFrame(rows, columns=["first", "second", "pairs", "share", "kappa"]).round(4))
    if any(not row["pairs"] for row in rows):
        say("Some share no pair. `recourse pairs --labeller L` hands out the pairs of L.")


def _labels(project: "Project", dataset: str, labeller: str) -> "pd.DataFrame":
    from recourse_assets.comparisons.pairs import labelled
    from recourse_assets.pipeline.direct import partition_for, up_to_date

    labels = up_to_date(partition_for(project, dataset, labeller), "labelled_pairs")
    if labels.skipped:
        raise RecourseError(labels.skipped)
    return labelled(labels.table("pairs"))


def resample(
    dataset: DatasetOption,
    yes: YesOption = False,
    config: ConfigOption = None,
) -> None:
    """Replace the frozen reference with one from today's table, which changes the pairs."""
    from recourse_assets.datasets.loading import read_dataset
    from recourse_assets.pipeline.estimates import unpaid_after_resampling
    from recourse_assets.pipeline.orphans import accept_new_questions
    from recourse_assets.pipeline.partition import Partition
    from recourse_assets.pipeline.references import replace_reference

    partition = Partition(open_project(config), dataset)
    data = read_dataset(dataset, partition.settings)
    prices = unpaid_after_resampling(partition, data)
    for name, price in prices.items():
        say(estimate_in_words(f"After resampling, {dataset} / {name}", price))
    if not yes and any(price.requests for price in prices.values()):
        confirm("Replace the reference?", otherwise="Nothing was changed.")
    replace_reference(partition, data.reference)
    for name in prices:
        accept_new_questions(Partition(partition.project, dataset, name), new_descriptions=False)
    say(f"Replaced the reference of {dataset}. Stored answers are kept. Next: `recourse run`.")
