"""How the fake API answers: from the prompt alone, and always the same."""

import hashlib
import json
import re


def effort(recourse):
    """The fake's opinion: each feature has a weight, and a longer step from higher up is harder."""
    total = 0.0
    for name, change in recourse["changes"].items():
        weight = 1 + hashlib.sha256(name.encode()).digest()[0] / 64
        old, new = change["from"], change["to"]
        if isinstance(old, int | float) and isinstance(new, int | float):
            weight *= (abs(new - old) / (1 + abs(old)) ** 0.25) ** 0.5 / 2
        total += weight
    return total


def judge(case):
    if "changes" in case:
        return round(10 * effort(case) / (3 + effort(case)), 1)
    first, second = effort(case["1"]), effort(case["2"])
    return 0 if abs(first - second) < 1e-9 else 1 if first > second else 2


def cases_in(request):
    prompt = request["messages"][0]["content"]
    return [json.loads(text) for text in re.findall(r"<case [^>]*>(.*?)</case>", prompt, re.S)]
