"""The two kinds of panel that studies draw. A series keeps its colour across a figure."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recourse_assets.report import style
from recourse_assets.studies.result_rows import measured, named

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

QUOTED = "quoted from the paper"
_DIAMOND: dict[str, Any] = {"marker": "D", "s": 20, "c": "white", "edgecolors": style.INK}


def as_png(draw: Callable[["Figure", pd.DataFrame], None], table: pd.DataFrame) -> bytes:
    with style.figure(1, 1, layout="constrained") as figure:
        draw(figure, table)
        return style.png(figure)


def sheet(
    figure: "Figure",
    rows: int,
    columns: int,
    width: float = 4.2,
    height: float = 3.8,
    share_y: Any = False,
) -> Any:
    """A two-dimensional array of panels, each of this size in inches."""
    figure.set_size_inches(columns * width, rows * height + 0.4)
    return figure.subplots(rows, columns, sharey=share_y, squeeze=False)


def bars(
    axes: "Axes", table: pd.DataFrame, groups: Sequence[str], series: Sequence[str], title: str
) -> None:
    """Our figures with their errors, and a diamond where the paper gives one."""
    table, axes.use_sticky_edges = measured(table), False
    place, names = pd.factorize(named(table, groups))
    kind = named(table, series)
    thickness = 0.8 / max(1, kind.nunique())
    for number, name in enumerate(kind.unique()):
        rows = table[kind == name]
        y = place[kind == name] - 0.4 + thickness * (number + 0.5)
        colour = _look(axes, name)["color"]
        axes.barh(y, rows["value"], thickness, color=colour, label=style.label(name))
        axes.errorbar(rows["value"], y, xerr=rows["error"], fmt="none", ecolor=style.INK, lw=1)
        if rows["quoted"].notna().any():
            axes.scatter(rows["quoted"], y, zorder=3, label=QUOTED, **_DIAMOND)
    axes.axvline(0, color=style.GREY, lw=0.8)
    axes.set_yticks(np.arange(len(names)), [style.label(name, 36) for name in names])
    axes.set(title=style.label(title), ylim=(max(1, len(names)) - 0.5, -0.5))
    axes.grid(axis="y", visible=False)


def lines(axes: "Axes", table: pd.DataFrame, x: str, series: Sequence[str], title: str) -> None:
    """A line for each series, in a band of one error either side."""
    for name, rows in table.groupby(named(table, series), sort=False):
        look, value, error = _look(axes, name), rows["value"], rows["error"]
        marker = "o" if len(rows) <= 10 else None
        axes.plot(rows[x], value, label=style.label(name), marker=marker, markersize=3, **look)
        axes.fill_between(rows[x], value - error, value + error, alpha=0.15, fc=look["color"])
    axes.xaxis.set_major_formatter(style.plain_number)
    axes.set_title(style.label(title))


def quoted_levels(axes: "Axes", table: pd.DataFrame) -> None:
    """A dotted line for each of the paper's numbers, with where it comes from."""
    quotes = table[["quoted", "quoted_from"]].dropna().drop_duplicates()
    for level, source in quotes.itertuples(index=False):
        axes.axhline(level, color=style.GREY, ls=":", lw=1, label=QUOTED)
        where = axes.get_yaxis_transform()
        axes.text(0.99, level + 0.01, source, transform=where, ha="right", size=7, c=style.GREY)


def add_legend(figure: "Figure") -> None:
    if entries := _entries(figure):
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=6)


def heading(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _entries(figure: Any) -> dict[str, Any]:
    return {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }


def _look(axes: "Axes", name: str) -> dict[str, Any]:
    drawn = [each for each in _entries(axes.figure) if each != QUOTED]
    number = [*drawn, style.label(name)].index(style.label(name))
    return {
        "color": style.PALETTE[number % len(style.PALETTE)],
        "linestyle": style.DASHES[number % len(style.DASHES)],
    }
