"""Labels for a run that must not spend."""

from dataclasses import replace

from recourse_assets.labelling.estimates import Estimate
from recourse_assets.pipeline.estimates import unpaid
from recourse_assets.pipeline.graph import labels_the_graph
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.recipes import materialise
from recourse_assets.pipeline.step import Step
from recourse_assets.storage.artifacts import Artifact, Contents, Verdict

LABELS = "labelled_pairs"


def free_labels_due(partition: Partition, step: Step) -> Artifact | None:
    """A pair file's labels, read now if the step needs them and they never were."""
    if LABELS not in step.sources or labels_the_graph(partition):
        return None
    stored = partition.find(LABELS)
    if stored and not stored.skipped:
        return None
    labels = materialise(partition, LABELS, buy=False)
    return None if labels.reused else labels


def labels_without_buying(partition: Partition) -> Artifact:
    """Those that are stored, or else none. Their check gives the price of the rest."""
    price = unpaid(partition)
    if not price.requests:
        return materialise(partition, LABELS, buy=False)
    reason, labels = _left_out(partition, price), partition.find(LABELS)
    if labels is None or labels.skipped:
        empty = Contents(skipped=reason, complete=False)
        labels = partition.project.artifacts.write(partition.key(LABELS), "", empty)
    checks = labels.checks | {"labels_complete": Verdict(False, reason)}
    return replace(labels, manifest=labels.manifest.model_copy(update={"checks": checks}))


def _left_out(partition: Partition, price: Estimate) -> str:
    dataset, labeller = partition.dataset, partition.labeller
    return (
        f"Nothing was bought from {labeller}, because the launch covered every labeller. Its "
        f"{price.requests:,} unpaid requests for {dataset} would cost about "
        f"${max(price.dollars, 0.01):,.2f}. To buy them, launch again and pick {labeller} alone, "
        f"or use `recourse run --dataset {dataset} --labeller {labeller}`."
    )
