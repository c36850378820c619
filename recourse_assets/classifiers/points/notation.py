"""The ways in which scorecards write a bin. Numbers stay text, to be read like any file's."""

import re
from ast import literal_eval
from dataclasses import dataclass

from recourse_assets.datasets.spelling import folded

BLANK = ("missing", "blank", "nan", "na", "n/a", "null", "<na>")
SPECIAL = ("special",)
OTHER = ("other", "others", "all other", "all others", "else", "otherwise")

_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "∞": "inf", "\u2014": "-"})
_INFINITE = r"[-+]?inf(?:inity)?"
_NUMBER = r"[-+]?[$€£¥₹]? ?[-+]?\.?\d(?:[\d.,']| (?=\d{3}\b))*?(?:e[-+]?\d+)?(?: ?[%$€£¥₹])?"
_EDGE = rf"{_INFINITE}|{_NUMBER}"
_LOW, _HIGH = rf"(?P<low>{_EDGE})", rf"(?P<high>{_EDGE})"
_NAME = r"[^\W\d][\w .]*?"
# `after` and `before` match where that end is open.
_STRETCHES = [
    re.compile(pattern)
    for pattern in (
        *(
            rf"(?:\[|(?P<after>[(\]])) ?{_LOW}{between}{_HIGH} ?(?:\]|(?P<before>[)\[]))"
            for between in (" ?; ?", " ?, ", ",")
        ),
        rf"(?:{_LOW} ?(?:<=|(?P<after><)) ?)?(?:{_NAME} ?)?(?:<=|(?P<before><)) ?{_HIGH}",
        rf"(?:{_NAME} ?)?(?:>=|(?P<after>>)) ?{_LOW}",
        rf"{_LOW} ?(?:<=|(?P<after><)) ?{_NAME}",
        rf"{_LOW}(?: ?\+| or more| and over)",
        rf"(?P<after>> ?)?{_LOW} ?(?:-|to) ?(?P<before>< ?)?{_HIGH}",
    )
]
# How pandas prints an array, which is what a saved `Scorecard.table()` holds for levels.
_PRINTED = re.compile(r"(?:<\w+>\s*)?\[(.*?)\](?:\s*(?:Length:|Categories \().*)?", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\"""")


@dataclass(frozen=True)
class Stretch:
    """An end that is "" is infinite."""

    low: str
    high: str
    holds_low: bool = True
    holds_high: bool = True


def stretch(text: str) -> Stretch | None:
    """Of "[10, 20)", "<= 5", "10 <= x < 20", "10 to 19" or "20+". None for anything else."""
    text = folded(text).translate(_SIGNS)
    if re.fullmatch(r"[(\[][^ ;]*,[^ ;]*,[^ ;]*", text):
        return None  # In "[1,000,2,000)", any comma may be the one between the ends.
    for pattern in _STRETCHES:
        if match := pattern.fullmatch(text):
            parts = match.groupdict()
            low, high = (edge(parts.get(end) or "") for end in ("low", "high"))
            return Stretch(low, high, not parts.get("after"), not parts.get("before"))
    return None


def edge(text: str) -> str:
    return "" if re.fullmatch(_INFINITE, folded(text).translate(_SIGNS)) else text


def is_number(text: str) -> bool:
    return bool(re.fullmatch(_NUMBER, folded(text)))


def is_printed_list(text: str) -> bool:
    return bool(_PRINTED.fullmatch(text))


def members(text: str) -> list[str]:
    """Of "['own', 'rent']", "[1 2]" or "own, rent". A comma between two digits parts nothing."""
    printed = _PRINTED.fullmatch(text)
    if printed and (quoted := _QUOTED.findall(printed[1])):
        return [literal_eval(each) for each in quoted]
    inside = printed[1] if printed else text
    parts = re.split(r"%,%|[;|]|,(?!\d)|(?<!\d),", inside)
    if printed and len(parts) == 1 and all(map(is_number, inside.split())):
        parts = inside.split()
    return [part.strip() for part in parts if part.strip()]
