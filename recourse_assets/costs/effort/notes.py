"""Where a model rests on its prior, in words for a reviewer."""

from collections.abc import Collection

import numpy as np

from recourse_assets.costs.judgements import EncodedLabels
from recourse_assets.costs.probes import directions, varies
from recourse_assets.datasets.dataset import Dataset

FEW = 10


def gaps_in_labels(
    data: Dataset, labels: EncodedLabels, priced: Collection[str]
) -> tuple[str, ...]:
    """`priced` are the features whose stated prices are the prior."""
    notes = ["It starts from the stated prices, which the labels adjust."] if priced else []
    changed = labels.changed()
    for position, (name, column) in enumerate(data.reference.columns.items()):
        rows = changed[:, position]
        starts, ends = labels.starts[rows, position], labels.ends[rows, position]
        if not rows.any() and name in priced:
            notes.append(f"No label changes {name}, so its cost follows its stated price.")
        elif not rows.any():
            like = "several times a" if data.features[name].protected else "about a"
            notes.append(
                f"No label changes {name}, so its cost is the prior's: {like} typical change."
            )
        elif rows.sum() < FEW:
            notes.append(f"Few labels change {name} ({rows.sum()}), so it leans on the prior.")
        elif column.kind == "category":
            unreached = np.delete(column.levels, ends[ends >= 0].astype(int))
            if len(unreached):
                notes.append(
                    f"No label moves {name} to {', '.join(unreached)}, "
                    "so those moves are priced like its others."
                )
        elif varies(column):
            seen = {"up": (ends > starts).any(), "down": (ends < starts).any()}
            notes += [
                f"No label moves {name} {way}, so that is priced much like the other way."
                for way in directions(data, name)
                if not seen[way]
            ]
    return tuple(notes)
