"""Small datasets made in memory."""

import recourse_assets as ra


def make_dataset(table, features, **settings):
    """`table` has the outcome in a column `y`; `features` and `settings` are as in the TOML."""
    keys = {"name": "made", "target": "y", "favourable": 1} | settings
    return ra.dataset(table, features=features, **keys)
