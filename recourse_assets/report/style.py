"""The look of every plot.

    with figure(6, 3) as fig:
        axes = fig.add_subplot()
        ...
        picture = png(fig)

Draw and save inside the block: the style holds only there. `$` never starts a formula, so give
a logarithmic axis plain labels with `axis.set_major_formatter(plain_number)`.
"""

import io
import re
import threading
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os.path import commonprefix
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
BLUE, ORANGE, GREEN, PINK, AMBER = PALETTE[:5]
INK, GREY, FAINT = "#1c2430", "#66707d", "#e4e7eb"
DASHES = ("-", "--", "-.", ":")
"""So that lines differ in black and white too."""

_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "grid.color": FAINT,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "svg.fonttype": "none",  # The browser draws the text, in any script.
    "svg.hashsalt": "recourse",
}
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def figure(width: float, height: float, **options: Any) -> Iterator["Figure"]:
    """Sizes are in inches. The user's matplotlib settings are neither used nor changed."""
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    settings = _STYLE | {"axes.prop_cycle": cycler(color=PALETTE)}
    with _ONE_AT_A_TIME, style.context(settings, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield Figure((width, height), **options)


def png(fig: "Figure", dpi: int = 130) -> bytes:
    fig.savefig(buffer := io.BytesIO(), format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()


def svg(fig: "Figure") -> bytes:
    unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    fig.savefig(buffer := io.BytesIO(), format="svg", metadata=unsigned)
    drawing = b"<svg" + buffer.getvalue().partition(b"<svg")[2]
    return re.sub(rb"\s+", b" ", drawing)


def plain_number(value: float, position: object = None, *, largest: float = 0) -> str:
    """A tick's label: 0.25, 1,500, 20k or 3M. Give an axis's `largest` to get one unit for all."""
    for size, suffix, least in ((1e9, "bn", 1e9), (1e6, "M", 1e6), (1e3, "k", 1e4)):
        if value and least <= max(largest, abs(value)) < 1e12:
            return f"{value / size:.5g}{suffix}"
    return f"{value:z,.5g}"


def label(text: str, width: int = 56) -> str:
    """A user's text as one printable line, about as wide as `width` small letters at most."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[: width + 1])
    used = 0.0
    for place, letter in enumerate(line):
        used += 2 if unicodedata.east_asian_width(letter) in "WF" else 1 + letter.isupper() / 3
        if used > width:
            return line[: place - 1].rstrip() + "…"
    return line


def labels(texts: Sequence[str], width: int) -> list[str]:
    """`label` of each, but no two alike: those that start alike show where they part."""
    cut = [label(text, width) for text in texts]
    shown = []
    for text, own in zip(texts, cut, strict=True):
        twins = [each for each, its in zip(texts, cut, strict=True) if its == own and each != text]
        if twins:
            shared = max(len(commonprefix([text, twin])) for twin in twins)  # noqa: RUF071
            start = max(text.rfind(" ", 0, shared) + 1, shared - width // 4)
            opening = label(text, width // 2)
            own = opening + label(text[start:], width - width // 2)
        shown.append(own)
    repeats = Counter(shown)
    return [
        own if repeats[own] == 1 else f"{place}. {label(own, width - 4)}"
        for place, own in enumerate(shown, start=1)
    ]
