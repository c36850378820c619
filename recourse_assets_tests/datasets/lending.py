"""A small lender's decision, with one of everything that a config can declare."""

import numpy as np
import pandas as pd

from recourse_assets_tests.builders import make_dataset

FEATURES = {
    "income": {"kind": "integer", "action": "up", "unit": "$"},
    "debt": {"kind": "integer", "action": "down"},
    "term": {"kind": "integer", "values": [36, 60]},
    "clear": {"kind": "integer", "special": [-9, 12, 999], "action": "fixed"},
    "age": {"kind": "integer", "protected": True, "action": "fixed"},
    "home": {
        "kind": "category",
        "levels": ["family", "own", "rent"],
        "columns": {"own": "home_own", "rent": "home_rent"},
    },
}
DERIVED = {
    "dti": {"formula": "100 * debt / income", "unit": "%"},
    "settled": {"formula": 'home == "own" and clear > 6'},
}
WAIT = {
    "description": "Wait",
    "unit": "months",
    "max": 12,
    "step": 2,
    "effects": {"clear": "clear + wait"},
}


def table(rows=400):
    rng = np.random.default_rng(0)
    home = rng.choice(["family", "own", "rent"], rows)
    people = pd.DataFrame(
        {
            "income": rng.integers(20, 100, rows),
            "debt": rng.integers(1, 60, rows),
            "term": rng.choice([36, 48, 60], rows),
            "clear": rng.choice([-9, -9, 999, *range(25)], rows),
            "age": rng.integers(20, 70, rows),
            "home_own": home == "own",
            "home_rent": (home == "rent") * 1,
        }
    )
    return people.assign(y=(people.debt / people.income + rng.normal(0, 0.2, rows) < 0.5) * 1)


def lending(people=None, features=None, **keys):
    decision = {"derived": DERIVED, "actions": {"wait": WAIT}} | keys
    people = table() if people is None else people
    return make_dataset(people, FEATURES | (features or {}), **decision)
