"""Taking a plan in words apart again."""

import re
from collections.abc import Iterable

from recourse_assets.config.features import Feature

BY_THEN, AS_A_RESULT = "By then", "As a result"
_SEPARATOR = re.compile(rf"; |\. ({BY_THEN}|{AS_A_RESULT}): ")


def plan_parts(plan: str, features: Iterable[Feature]) -> dict[str, list[str]]:
    """A plan's phrases, under "" for the person's own changes and else under their heading.

    It is never cut inside the words that `features` bring, whatever those hold.
    """
    texts = {
        piece
        for each in features
        for text in (each.description, each.unit, each.wording, *each.levels, *each.labels.values())
        for piece in re.split(r"\{(?:from|to|change)\}", text)
        if _SEPARATOR.search(piece)
    }
    masked = plan
    for text in sorted(texts, key=len, reverse=True):
        masked = re.sub(re.escape(text), "_" * len(text), masked, flags=re.IGNORECASE)
    parts: dict[str, list[str]] = {}
    heading, start = "", 0
    for cut in _SEPARATOR.finditer(masked + "; "):
        parts.setdefault(heading, []).append(plan[start : cut.start()])
        heading, start = cut[1] or heading, cut.end()
    return parts
