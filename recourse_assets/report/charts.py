"""A plot with its caption, sized so that a phone can show it whole.

Margins are fixed, because matplotlib's layout engines would take longer than the drawing.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np

from recourse_assets.report import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

WIDTH = 3.9  # inches, as are all sizes here
LEGEND_ROW = 0.2
_LEFT, _BARE_LEFT, _RIGHT, _BOTTOM, _TOP, _TITLE = 0.62, 0.14, 0.2, 0.46, 0.1, 0.28


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    reading: str
    """One line on how to read it."""
    alt: str
    """What it shows, for those who can't see it."""
    draw: Callable[["Axes"], None]
    x_label: str
    y_label: str = ""
    """Empty for a chart of labelled rows."""
    height: float = 1.9
    legend_rows: int = 0

    def url(self) -> str:
        return "data:image/svg+xml," + quote(self._saved(style.svg), safe=" /:=,;()")

    def png(self) -> bytes:
        """With its title, as it is shown on its own."""
        return self._saved(style.png, self.title)

    def _saved(self, save: Callable[["Figure"], bytes], title: str = "") -> bytes:
        left = _LEFT if self.y_label else _BARE_LEFT
        drawn = _BOTTOM + self.height + _TOP + LEGEND_ROW * self.legend_rows
        tall = drawn + (_TITLE if title else 0)
        with style.figure(WIDTH, tall) as fig:
            box = (left / WIDTH, _BOTTOM / tall, 1 - (left + _RIGHT) / WIDTH, self.height / tall)
            axes = fig.add_axes(box, xlabel=self.x_label, ylabel=self.y_label)
            axes.xaxis.set_label_coords(0.5, -0.26 / self.height)
            axes.yaxis.set_label_coords(-0.46 / (WIDTH * box[2]), 0.5)
            axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter(partial(_tick, axis))
            self.draw(axes)
            if self.legend_rows:
                corner: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, drawn / tall)}
                fig.legend(**corner, ncols=2, fontsize=8.5, borderaxespad=0.1)
            if title:
                fig.text(0.02, 1 - 0.07 / tall, style.label(title, 44), weight="bold", va="top")
            return save(fig)


def _tick(axis: "Axis", value: float, position: object) -> str:
    return style.plain_number(value, largest=max(map(abs, axis.get_view_interval())))


def label_rows(axes: "Axes", names: Sequence[str]) -> None:
    """Row i lies at y = i, from the top. Its name goes above it, where a long one has room."""
    axes.set(ylim=(len(names) - 0.6, -0.7), yticks=[])
    axes.spines["left"].set_visible(False)
    for row, name in enumerate(style.labels(names, 54)):
        place = axes.get_yaxis_transform()
        axes.text(0, row - 0.3, name, transform=place, fontsize=8.5, va="baseline")


def bars(
    axes: "Axes", names: Sequence[str], series: Mapping[str, Any], words: Callable[[float], str]
) -> None:
    """One or two bars a name; the first has its value in words at its end."""
    rows, (first, *others) = np.arange(len(names)), series
    values = np.asarray(series[first], dtype=float)
    axes.barh(rows - 0.05, values, 0.3, color=style.BLUE, label=first)
    for other in others:
        axes.barh(rows + 0.2, series[other], 0.13, color=style.AMBER, label=other)
    longest = max(np.max(each, initial=0) for each in map(np.asarray, series.values())) or 1
    for row, value in enumerate(values):
        axes.text(value + 0.015 * longest, row - 0.03, words(value), fontsize=8, va="center")
    axes.set_xlim(0, 1.22 * longest)
    label_rows(axes, names)


def whole_numbers(axes: "Axes", axis: Any) -> None:
    axes.locator_params(axis, integer=True, min_n_ticks=1)
