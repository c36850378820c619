"""The columns that are computed rather than read."""

from collections.abc import Mapping

import pandas as pd

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.datasets.derivation import Derivation
from recourse_assets.datasets.encoding import decode, encode
from recourse_assets.datasets.reading.numbers import differs_from
from recourse_assets.datasets.reading.table import Table


def with_derived_columns(
    X: pd.DataFrame, features: Mapping[str, Feature], config: DatasetConfig, table: Table
) -> pd.DataFrame:
    """`X` and its derived values. A column of the same name in `table` is only compared."""
    if not config.derived:
        return X
    values = Derivation.of(config, features)(encode(X, features))[:, len(features) :]
    derived = decode(values, config.derived_features, X.index)
    for name in derived:
        table.tally("kept rows with blanks", name, derived[name].isna().to_numpy())
        if name in table.cells:
            differs = differs_from(table, name, derived[name].to_numpy(float))
            table.note_rows(differs, f"{name!r} is computed, and differs from its column in {{}}.")
    return pd.concat([X, derived], axis="columns")
