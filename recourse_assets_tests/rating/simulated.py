"""Raters who are simulated from a known cost: paying off a debt is as hard as saving 20."""

import re

PRICES = {"savings": 1, "debts": 20}
MARKUP = '<img src="x"> & {{ 7 * 7 }}'


def add_raters(workspace, **settings):
    workspace.set("datasets.loans.comparisons.focus", "plans")
    workspace.set("datasets.loans.features.savings.unit", "k")
    workspace.set("datasets.loans.features.housing.description", MARKUP)
    workspace.set("labellers.staff", {"kind": "raters", "raters": ["one", "two"]} | settings)
    return workspace


def links_in(printed):
    return dict(re.findall(r"^(.+): (http://\S+)$", printed, re.MULTILINE))


def verdict_on(*texts):
    """From the words that are shown for A and for B, and from nothing else."""

    def effort(text):
        changes = re.findall(r"(Savings|Open debts)[^:]*: from (\d+)\D+(\d+)", text)
        assert changes
        return sum(
            PRICES[name.split()[-1].lower()] * abs(int(new) - int(old))
            for name, old, new in changes
        )

    a, b = map(effort, texts)
    return "tie" if a == b else "a" if a > b else "b"


def by_the_known_cost(pairs):
    a, b = (
        sum(
            k * abs(pairs[f"{who}_to.{name}"] - pairs[f"{who}_from.{name}"])
            for name, k in PRICES.items()
        )
        for who in "ab"
    )
    return ["tie" if x == y else "a" if x > y else "b" for x, y in zip(a, b, strict=True)]
