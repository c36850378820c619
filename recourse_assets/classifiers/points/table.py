"""Reading a table of bins and points against a dataset's features."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.points import notation
from recourse_assets.classifiers.points.bins import Bin, Span, characteristic, only
from recourse_assets.classifiers.points.card import PointsCard
from recourse_assets.classifiers.points.doubts import doubts
from recourse_assets.classifiers.points.notation import Stretch
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.reading.files import read_table, table_from_frame
from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.reading.numbers import read_numbers, readings
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.spelling import folded, listed, matcher, unspaced
from recourse_assets.errors import RecourseError

MOST_BINS = 10_000
_HEADERS = {
    "variable": ("variable", "feature", "characteristic"),
    "bin": ("bin", "attribute", "level", "levels", "value"),
    "lower": ("lower", "lower bound", "min", "from"),
    "upper": ("upper", "upper bound", "max", "to"),
    "closed": ("closed",),
    "points": ("points", "score"),
}
_WANTED = Wanted((), [header for headers in _HEADERS.values() for header in headers])
_BASE = ("base", "basepoints", "basescore", "intercept", "constant", "offset")
_HOLDS_ENDS = {"left": (True, False), "right": (False, True), "both": (True, True)}


def read_card(source: Path | pd.DataFrame, data: Dataset) -> PointsCard:
    data = data.with_derived
    table = _by_role(_open(source, data))
    rows = table.cells.astype("str").fillna("").apply(lambda column: column.str.strip())
    points = _points(table)
    names = _feature_names(table, rows, data)
    bins: dict[str, list[Bin]] = defaultdict(list)
    written: list[tuple[Bin, Feature, Stretch, int]] = []
    for name in names.dropna().unique():
        feature, own = data.features[name], rows[names == name]
        # Where lists are in brackets, a bare "Missing" is the blank even if a level is so named.
        bare_levels = not own["bin"].map(notation.is_printed_list).any()
        for number, row in own.iterrows():
            shown = row["bin"] or " to ".join(filter(None, (row["lower"], row["upper"])))
            place = f"{table.unit} {number} ({shown[:60]!r})"
            entry = Bin(str(table.path), place, points[number])
            stretches = _read_bin(entry, row, feature, bare_levels)
            written += [(entry, feature, each, number) for each in stretches]
            bins[name].append(entry)
    ends = _ends(table, [each for _, _, each, _ in written], [number for *_, number in written])
    for (entry, feature, each, _), (low, high) in zip(written, ends, strict=True):
        _cover(entry, feature, each, low, high)
    found = [characteristic(name, data.features[name], own) for name, own in bins.items()]
    for doubt in doubts(rows.assign(variable=names, points=points), data):
        warnings.warn(f"{table.path} {doubt}", stacklevel=2)
    return PointsCard(float(points[names.isna()].sum()), found)


def _open(source: Path | pd.DataFrame, data: Dataset) -> Table:
    if isinstance(source, Path):
        return read_table(source, data.config.format, _WANTED, first_rows=MOST_BINS + 1)
    frame = source.head(MOST_BINS + 1).map(
        lambda cell: repr(list(map(str, cell))) if pd.api.types.is_list_like(cell) else cell
    )
    return table_from_frame(frame, Path("The scorecard"), data.config.format, _WANTED)


def _by_role(table: Table) -> Table:
    """With one column a role, under the role's name. One that the file lacks is empty."""
    found = {
        role: next((table.cells[header] for header in headers if header in table.cells), None)
        for role, headers in _HEADERS.items()
    }
    given = {role for role, column in found.items() if column is not None}
    has_bins = "bin" in given or {"lower", "upper"} <= given
    if not (has_bins and {"variable", "points"} <= given):
        raise RecourseError(
            f"{table.path}: a table of points needs the columns variable, bin and points, or lower "
            f"and upper in the place of bin. Of these it has {listed(sorted(given)) or 'none'}."
        )
    if not 0 < len(table.cells) <= MOST_BINS:
        raise RecourseError(f"{table.path}: a table of points needs from 1 to {MOST_BINS:,} bins.")
    return replace(table, cells=pd.DataFrame(found, index=table.cells.index))


def _points(table: Table) -> pd.Series:
    read = readings(table, "points")
    advice = "is not a number. Give every bin its points, or leave the bin out."
    table.refuse("points", (read.blank | read.unreadable)[read.codes], advice)
    return pd.Series(read_numbers(table, {"points": ()})["points"], index=table.cells.index)


def _feature_names(table: Table, rows: pd.DataFrame, data: Dataset) -> pd.Series:
    """Each row's feature, or a blank for base points. An empty cell goes on from the one above."""
    features = [name for name, spec in data.features.items() if not spec.is_action]
    spellings = {unspaced(name): name for name in features} | {name: name for name in features}
    written = rows["variable"].replace("", None)
    names = written.ffill().map(lambda text: spellings.get(text, spellings.get(unspaced(text))))
    is_base = written.fillna(rows["bin"]).map(unspaced).isin(_BASE)
    is_base &= written.isna() | names.isna()
    table.refuse(
        "variable",
        (names.isna() & ~is_base).to_numpy(),
        f"is none of the dataset's features ({listed(features, 12)}). Correct it, or declare it. "
        'A row of base points is named "base points".',
    )
    advice = "gives base points for a second time. Keep one such row."
    table.refuse("variable", (is_base & (is_base.cumsum() > 1)).to_numpy(), advice)
    if is_base.all():
        raise RecourseError(f"{table.path}: the table has only base points. Add the bins.")
    return names.mask(is_base)


def _read_bin(entry: Bin, row: pd.Series, feature: Feature, bare_levels: bool) -> list[Stretch]:
    """Notes the levels and words that a row covers in `entry`, and returns its numbers."""
    text = row["bin"]
    if _goes_by_ends(row, feature):
        return [_between(entry, row)]
    levels = feature.levels or ("0", "1") * (feature.kind == "binary")
    match, in_brackets = matcher(levels), notation.is_printed_list(text)
    whole = match(text) is not None or notation.stretch(text)
    parts = [text] if whole else text.split("%,%") if "%,%" in text else notation.members(text)
    stretches = []
    for part in parts or [""]:
        word, level = folded(part), match(_without_point(part))
        is_keyword = word in notation.BLANK + notation.SPECIAL and not (in_brackets or bare_levels)
        if level is not None and not is_keyword:
            entry.levels.append(levels.index(level))
        elif word in notation.BLANK:
            entry.blank = True
        elif word in notation.SPECIAL:
            entry.codes += feature.special
        elif levels and word in notation.OTHER:
            entry.other_levels = True
        elif stretch := notation.stretch(part):
            stretches.append(stretch)
        elif levels and part:
            entry.strangers.append(part)
        elif notation.is_number(part):
            stretches.append(Stretch(part, part))
        else:
            raise entry.fault(
                "is not a bin. Write a range such as [10, 20), <= 5 or 20+, a number, levels, "
                "Special or Missing. In the place of a special code's name, write the code."
            )
    return stretches


def _goes_by_ends(row: pd.Series, feature: Feature) -> bool:
    """Beside a bin that speaks for itself, a lower and an upper may be mere statistics."""
    text = row["bin"]
    is_word = folded(text) in notation.BLANK + notation.SPECIAL
    speaks = is_word or notation.stretch(text) or (text and not feature.is_number)
    return bool(row["lower"] or row["upper"]) and bool(row["closed"] or not speaks)


def _without_point(text: str) -> str:
    """NumPy prints 1.0 as "1."."""
    return text[:-1] if text.endswith(".") and text[:-1].isdigit() else text


def _between(entry: Bin, row: pd.Series) -> Stretch:
    ends = [notation.edge(row[end]) for end in ("lower", "upper")]
    if not all(notation.is_number(end) for end in ends if end):
        raise entry.fault(
            "needs numbers for lower and upper. Leave an end empty if it has no limit."
        )
    if (holds := _HOLDS_ENDS.get(folded(row["closed"]) or "both")) is None:
        raise entry.fault(f"is closed {row['closed']!r}. Write left, right or both.")
    return Stretch(ends[0], ends[1], *((True, True) if ends[0] == ends[1] else holds))


def _ends(table: Table, stretches: Sequence[Stretch], numbers: Sequence[int]) -> Floats:
    """One row a stretch. Their decimal mark may differ from the points', as bins are text."""
    texts = pd.Series([end for each in stretches for end in (each.low, each.high)], dtype="str")
    cells = texts.set_axis(np.repeat(numbers, 2)).to_frame("bin")
    ends = read_numbers(replace(table, cells=cells), {"bin": ()})["bin"].reshape(-1, 2)
    return np.where(np.isnan(ends), [-np.inf, np.inf], ends)


def _cover(entry: Bin, feature: Feature, stretch: Stretch, low: float, high: float) -> None:
    span: Span = (
        only(low)[0] if stretch.holds_low else low,
        high if stretch.holds_high or high == np.inf else only(high)[0],
    )
    if span[0] >= span[1]:
        raise entry.fault("holds no value. Put the lower end first, and use enough digits.")
    if low == high and low in feature.special:
        entry.codes.append(low)
    elif feature.is_number:
        entry.spans.append(span)
    else:
        values = pd.to_numeric(pd.Series(feature.levels or ("0", "1")), errors="coerce")
        if values.isna().all():
            raise entry.fault(
                f"is a range, but the levels are {listed(feature.levels)}. Name them."
            )
        entry.levels += np.flatnonzero((span[0] < values) & (values <= span[1])).tolist()
