"""What a study works with: the pipeline's tables and pairs, the labellers, and its notes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import pandas as pd

from recourse_assets.comparisons.pairs import labelled
from recourse_assets.config.labellers import FileLabeller, RatersLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.labelling.labellers import read_labels
from recourse_assets.labelling.store import LabelStore
from recourse_assets.pipeline.comparisons import stored_pairs
from recourse_assets.pipeline.direct import up_to_date
from recourse_assets.pipeline.partition import Partition, Progress
from recourse_assets.pipeline.project import Project
from recourse_assets.pipeline.recipes import materialise
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets.studies.orders import Comparisons, Judge
from recourse_assets.studies.request import Request

T = TypeVar("T")


@dataclass(eq=False)
class StudyContext:
    project: Project
    request: Request
    default_datasets: tuple[str, ...]
    default_labellers: tuple[str, ...]
    store: LabelStore
    progress: Progress
    left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    complete: bool = True
    """False once a paid answer is missing, which a later run may get."""

    @cached_property
    def datasets(self) -> list[Dataset]:
        """With the reference that the pipeline froze, so that questions match its own."""
        names = dict.fromkeys(self.request.datasets or self.default_datasets)
        partitions = [Partition(self.project, name) for name in names]
        for partition in partitions:
            materialise(partition, "raw_dataset")
        return [stored_dataset(partition) for partition in partitions]

    def judges(self, prompts: Sequence[str] = (), baselines: Sequence[str] = ()) -> list[Judge]:
        """The baselines and the chosen labellers; a model comes once for each of `prompts`."""
        names = dict.fromkeys([*baselines, *(self.request.labellers or self.default_labellers)])
        judges = [Judge(name, self.project.config.labeller(name)) for name in names]
        return [
            variant
            for judge in judges
            for variant in (
                [judge.asking(prompt=each) for each in prompts]
                if judge.paid and prompts
                else [judge]
            )
        ]

    def training_pairs(self, judge: Judge, data: Dataset, limit: int | None) -> Comparisons:
        """The first pairs of the stored graph, as `labelled_pairs` takes them; None takes all."""
        if isinstance(judge.settings, FileLabeller | RatersLabeller):
            return Comparisons(judge, data, None)
        if limit is not None:
            limit = min(limit, judge.settings.max_pairs)
        return Comparisons(judge, data, stored_pairs(self.partition_with_graph(data), limit))

    def partition_with_graph(self, data: Dataset) -> Partition:
        partition = Partition(self.project, data.name)
        up_to_date(partition, "comparison_graph")
        return partition

    def labels(self, order: Comparisons) -> pd.DataFrame | None:
        """The pairs that have an answer. If there is nothing to use, it notes why."""
        labels = read_labels(*order.arguments, self.store)
        if order.judge.paid and labels.unanswered:
            self.complete = False
            self.notes.append(
                f"{order.judge.name} gave no usable answer to {labels.unanswered:,} of "
                f"{len(labels.pairs):,} pairs of {order.data.name}."
            )
        if labels.skipped or not labels.usable:
            too_many = f"{order.judge.name} on {order.data.name}: too many answers were unusable."
            self.left_out.append(labels.skipped or too_many)
            return None
        return labelled(labels.pairs)

    def leave_out_unless_live(self, part: str) -> None:
        """Unless a model was chosen, lists `part` as left out, with the command that runs it."""
        if any(judge.paid for judge in self.judges()):
            return
        name = next(iter(self.project.paid_labellers), None)
        first = "Run" if name else 'Add [labellers.claude] with kind = "anthropic", then run'
        names = (*(self.request.labellers or self.default_labellers), name or "claude")
        command = replace(self.request, labellers=names).command()
        self.left_out.append(f"{part}: this needs a live model. {first} `{command}`.")

    def with_progress(self, work: Sequence[T]) -> Iterator[T]:
        """The items of `work`, with progress reported between them."""
        for done, item in enumerate(work):
            self.progress(done, len(work))
            yield item
        self.progress(len(work), len(work))
