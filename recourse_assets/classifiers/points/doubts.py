"""Signs that a table of points leaves out something of the scorecard that it was made from."""

from collections.abc import Iterator

import pandas as pd

from recourse_assets.classifiers.points import notation
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.spelling import folded, listed

_USUAL_CODES = (99, 999, 9999, 99999, 999999, 9999999)
_TWO_DECIMALS = r"\.\d\d[,)]"


def doubts(rows: pd.DataFrame, data: Dataset) -> Iterator[str]:
    """`rows` have `bin` as written, `points`, and `variable`, which is blank for base points."""

    def variables(chosen: pd.Series) -> list[str]:
        return list(rows["variable"][chosen].dropna().unique())

    special = variables(rows["bin"].map(folded).isin(notation.SPECIAL))
    if names := [name for name in special if _may_hide_codes(name, data)]:
        yield (
            f"has a Special bin for {listed(names)}, with no codes. If there are any, list them in "
            "the feature's `special`; until then they are plain numbers."
        )
    by_variable = rows.groupby("variable")
    is_optbinnings = by_variable["bin"].last().eq("Missing").all() and len(special) == len(
        by_variable
    )
    if not is_optbinnings:
        return
    if rows["variable"].notna().all() and by_variable["points"].min().eq(0).all():
        yield (
            "has no base points, and optbinning leaves them out of an intercept-based table. Add "
            'a row "base points" with the scorecard\'s `intercept_`, or with 0 if it has none.'
        )
    short = variables(rows["bin"].str.contains(_TWO_DECIMALS))
    if names := [name for name in short if _has_hundredths(name, data)]:
        yield (
            f"has two decimals in the bins of {listed(names)}. optbinning rounds them so, and "
            "people near an edge then get other points than from its Scorecard. Fit that with "
            "show_digits=8, or give the Scorecard itself."
        )


def _may_hide_codes(name: str, data: Dataset) -> bool:
    """optbinning lists a Special bin whether or not there are codes, so most mean nothing."""
    feature, column = data.features[name], data.reference.columns[name]
    return (
        feature.is_number
        and not feature.special
        and (column.low < 0 or column.high in _USUAL_CODES)
    )


def _has_hundredths(name: str, data: Dataset) -> bool:
    values = data.X[name]
    return data.features[name].kind == "real" and bool(
        (values - values.round(1)).abs().max() > 1e-6
    )
