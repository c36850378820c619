"""When two spellings of a header or a value mean the same."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

YES_NO = dict.fromkeys(["1", "yes", "y", "true", "t"], 1) | dict.fromkeys(
    ["0", "no", "n", "false", "f"], 0
)
_TRUTH = {"false": "0", "true": "1"}
_WHOLE_WITH_DECIMALS = re.compile(r"^(-?\d+)[.,]0{1,2}$")
_INVISIBLE = dict.fromkeys(map(ord, "\x00\u200b\u200e\u200f\ufeff"))
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2212", "''\"\"--")


def tidy(value: object) -> str:
    """Text without stray spaces, and without the decimals that a whole number picked up."""
    text = unicodedata.normalize("NFC", str(value)).translate(_INVISIBLE)
    return _WHOLE_WITH_DECIMALS.sub(r"\1", " ".join(text.split()))


def folded(value: object) -> str:
    """The same whatever the letter case, the typography and a full stop after the last word."""
    text = unicodedata.normalize("NFKC", tidy(value)).translate(_TYPOGRAPHY).casefold()
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def level_key(value: object) -> float | str:
    """The same for values that are equal but for their type: 1, 1.0, "1", True and "True"."""
    text = str(value)
    with suppress(ValueError):
        if math.isfinite(number := float(_TRUTH.get(text.lower(), text))):
            return number
    return text


def unspaced(header: object) -> str:
    """The same for "Loan amount", "loan_amount" and "LoanAmount"."""
    return re.sub(r"[ _-]", "", folded(header))


def matcher(known: Sequence[str]) -> Callable[[object], str | None]:
    """A function that gives the one level of `known` that a value spells, if there is one."""
    keys: list[Callable[[object], object]] = [str, folded, _without_leading_zeros]
    if all(folded(level) in YES_NO for level in known):
        keys.append(lambda value: YES_NO.get(folded(value)))
    indexes = [(key, grouped(known, key)) for key in keys]

    def match(value: object) -> str | None:
        for key, index in indexes:
            if len(found := index.get(key(value), [])) == 1:
                return found[0]
        return None

    return match


def grouped(spellings: Iterable[str], key: Callable[[object], object]) -> dict[object, list[str]]:
    groups = defaultdict(list)
    for spelling in spellings:
        groups[key(spelling)].append(spelling)
    return dict(groups)


def _without_leading_zeros(value: object) -> str:
    return re.sub(r"^0+(?=\d+$)", "", folded(value))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(values: Iterable[object], most: int = 6) -> str:
    """The first few values, quoted and cut short, for a message."""
    shown = [repr(str(value)[:60]) for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest
