"""Small datasets made in memory."""

from functools import partial

import recourse_assets as ra

_dataset = partial(ra.dataset, name="made", target="y", favourable=1)


def make_dataset(table, features, **settings):
    """`table` has the outcome in a column `y`; `features` and `settings` are as in the TOML."""
    return _dataset(table, features=features, **settings)
