"""What the papers report and prescribe, which is held as data."""

import tomllib
from typing import Any

import pandas as pd

from recourse_assets.config.project import BUNDLED

FOLDER = BUNDLED / "studies"
FIGURES = ["measure", "value", "error"]
QUOTED = ["quoted", "quoted_error", "quoted_from"]


def setup_of(study: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / f"{study}.toml").read_text(encoding="utf-8"))


def with_quotes(study: str, ours: pd.DataFrame) -> pd.DataFrame:
    """Our rows with the paper's number beside each, then the paper's numbers that have no row.

    A quote goes with the rows that match all of its filled cells.
    """
    path = FOLDER / "quoted" / f"{study}.csv"
    quotes = pd.read_csv(path) if path.exists() else pd.DataFrame(columns=QUOTED)
    about = [name for name in dict.fromkeys([*ours, *quotes]) if name not in FIGURES + QUOTED]
    columns = [*about, *FIGURES]
    ours, chosen = ours.reindex(columns=columns), pd.Series(-1, index=ours.index)
    for number, keys in quotes.drop(columns=QUOTED).iterrows():
        keys = keys.dropna()
        chosen[(ours[keys.index] == keys).all(axis="columns")] = number
    beside = ours.join(quotes[QUOTED].reindex(chosen).set_axis(ours.index))
    alone = quotes[~quotes.index.isin(chosen)]
    table = pd.concat([beside, alone], ignore_index=True)
    return table.astype(dict.fromkeys(["value", "error", "quoted", "quoted_error"], float))
