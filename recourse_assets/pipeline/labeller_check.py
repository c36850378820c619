"""Putting pairs with certain answers to a model, under its own cap. No run does this."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from recourse_assets.config.labellers import ModelLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.estimates import Estimate
from recourse_assets.labelling.known_answers import Marks, certain_pairs, marks_for
from recourse_assets.labelling.labellers import buy_labels, estimate, read_labels, read_votes
from recourse_assets.pipeline.comparisons import stored_recourses
from recourse_assets.pipeline.direct import up_to_date
from recourse_assets.pipeline.orphans import model_of
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.tables import stored_dataset

_ONCE_IN_EACH_ORDER = {"both_orders": True, "votes": 1, "attempts": 1, "batch": False}


@dataclass(frozen=True, eq=False)
class LabellerCheck:
    partition: Partition
    asked: tuple[str, ModelLabeller, Dataset, pd.DataFrame]

    @classmethod
    def of(cls, partition: Partition, count: int) -> Self:
        labeller = model_of(partition).model_copy(update=_ONCE_IN_EACH_ORDER)
        up_to_date(partition, "synthetic_recourses")
        recourses = stored_recourses(partition)
        data = stored_dataset(partition)
        pairs = certain_pairs(recourses, data, count)
        return cls(partition, (partition.labeller, labeller, data, pairs))

    def price(self) -> Estimate:
        with self.partition.project.label_store() as store:
            return estimate(*self.asked, store)

    def marks(self) -> Marks:
        """Buys the answers that are not stored yet."""
        with self.partition.project.label_store() as store:
            if stopped := buy_labels(*self.asked, store).stopped:
                raise RecourseError(stopped)
            return marks_for(read_labels(*self.asked, store).pairs, read_votes(*self.asked, store))
