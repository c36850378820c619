"""Small datasets made in memory."""

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.datasets.loading import dataset_from_table


def make_dataset(table, features, **settings):
    """`table` has the outcome in a column `y`; `features` and `settings` are as in the TOML."""
    entry = {"path": "memory.csv", "target": "y", "favourable": 1, "features": features}
    return dataset_from_table("made", DatasetConfig.model_validate(entry | settings), table)
