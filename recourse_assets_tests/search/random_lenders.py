"""Random decisions, each stated twice: as a config, and in numpy from the manual's words."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from recourse_assets_tests.builders import make_dataset

CODE = -9
HOMES = ["rent", "own", "family"]
FEATURES = {
    "amount": {"kind": "integer", "step": 2, "range": [2, 12]},
    "term": {"kind": "integer", "values": [2, 3, 6]},
    "income": {"kind": "real", "step": 1.5, "action": "up", "max_step": 3, "range": [0, 9]},
    "late": {"kind": "integer", "special": [CODE], "action": "down", "max_step": 1},
    "months": {"kind": "integer", "action": "fixed"},
    "home": {"kind": "category", "levels": HOMES},
}
NUMBERS = ["amount", "term", "income", "late", "months"]


def blank_unless_finite(values):
    return np.where(np.isfinite(values), values, np.nan)


def at_most(a, b):
    holds = (a <= b) | np.isclose(a, b, rtol=1e-12, atol=0)
    return np.where(np.isnan(a) | np.isnan(b), np.nan, holds)


def choose(condition, a, b):
    return np.where(np.isnan(condition), np.nan, np.where(condition == 1, a, b))


SHAPES = {
    "({} + {})": np.add,
    "({} - {})": np.subtract,
    "({} * {})": np.multiply,
    "({} / {})": np.divide,
    "({} / ({} - 3))": lambda a, b: a / (b - 3),
    "min({}, {})": np.minimum,
    "max({}, {})": np.maximum,
    "abs({} - {})": lambda a, b: np.abs(a - b),
    "floor({} / 2 + {})": lambda a, b: np.floor(a / 2 + b),
    "(sqrt({}) - {})": lambda a, b: np.sqrt(a) - b,
    "({0} if {1} <= 3 else -{0})": lambda a, b: choose(at_most(b, 3.0), a, -a),
}


def random_formula(rng, names, depth=2):
    """Its text, and its function of a mapping from names to values."""
    if depth == 0:
        name = rng.choice([*names, "own"])
        if name == "own":
            return '(4 if home == "own" else 1)', lambda v: choose(v["own"], 4.0, 1.0)
        return name, lambda v: v[name]
    shape = rng.choice(list(SHAPES))
    (a, first), (b, second) = (random_formula(rng, names, rng.integers(depth)) for _ in "ab")
    return shape.format(a, b), lambda v: blank_unless_finite(SHAPES[shape](first(v), second(v)))


def as_formulas_read(frame):
    values = {name: frame[name].to_numpy(float) for name in frame if name != "home"}
    values["late"] = np.where(values["late"] == CODE, np.nan, values["late"])
    return values | {"own": np.where(frame["home"].isna(), np.nan, frame["home"] == "own")}


@dataclass
class Lender:
    table: pd.DataFrame
    derived: dict
    actions: dict
    policy: list
    cutoff: tuple

    def dataset(self, **settings):
        stated = {
            "derived": {name: {"formula": text} for name, (text, _) in self.derived.items()},
            "actions": {
                name: {"max": 2, "effects": {key: text for key, (text, _) in effects.items()}}
                for name, effects in self.actions.items()
            },
            "policy": [rule for rule, _ in self.policy],
            "cutoff": self.cutoff[0],
        }
        return make_dataset(self.table, FEATURES, **stated | settings)

    def with_derived(self, frame):
        for name, (_, function) in self.derived.items():
            frame = frame.assign(**{name: function(as_formulas_read(frame))})
        return frame

    def every_plan(self, person):
        """Each set of a person's own changes, and where it leads."""
        late, income = person["late"], person["income"]
        options = {
            "amount": [] if np.isnan(person["amount"]) else range(2, 13, 2),
            "term": [2, 3, 6],
            "income": [value for value in np.arange(7) * 1.5 if 0 < value - income <= 3],
            "late": [late - 1] * bool(late >= 1),
            "months": [],
            "home": HOMES,
        }
        axes = {name: dict.fromkeys([person[name], *options[name]]) for name in options}
        axes |= dict.fromkeys(self.actions, (0, 1, 2))
        own = pd.DataFrame(product(*axes.values()), columns=list(axes))
        after, allowed = own.astype(dict.fromkeys(NUMBERS, float)), np.ones(len(own), dtype=bool)
        for action, effects in self.actions.items():
            before = as_formulas_read(after)
            for name, (_, function) in effects.items():
                new = function(before)
                new = new if name == "income" else new.round()
                applies = (own[action] > 0) & ~np.isnan(before[name]) & ~np.isnan(new)
                after[name] = np.where(applies, new, after[name])
            allowed &= (after["late"] != CODE) | (late == CODE)
        return own[allowed], self.with_derived(after[allowed])

    def kept_rules(self, frame):
        values, kept = as_formulas_read(frame), np.ones((len(frame), len(self.policy)), dtype=bool)
        for column, (rule, function) in enumerate(self.policy):
            kept[:, column] = np.nan_to_num(function(values), nan=rule["blank"] == "pass") == 1
        return kept

    def cutoffs(self, frame):
        return np.broadcast_to(self.cutoff[1](as_formulas_read(frame)), len(frame))


def random_lender(seed, rows=400):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "amount": np.where(rng.random(rows) < 0.05, np.nan, rng.integers(2, 13, rows)),
            "term": rng.choice([2, 3, 4, 6], rows),
            "income": rng.integers(0, 19, rows) / 2,
            "late": rng.choice([CODE, 0, 1, 2, 3], rows),
            "months": np.where(rng.random(rows) < 0.05, np.nan, rng.integers(0, 8, rows)),
            "home": rng.choice(HOMES, rows),
        }
    )
    lender = Lender(table, {}, {}, [], (0.6, lambda v: 0.6))
    while len(lender.derived) < 3:
        formula = random_formula(rng, [*NUMBERS, *lender.derived])
        values = formula[1](as_formulas_read(lender.with_derived(table)))
        if np.isnan(values).mean() < 0.4 and np.nanstd(values) > 0.1:
            lender.derived[f"d{len(lender.derived)}"] = formula
    for action in ["wait", "train"][: rng.integers(3)]:
        lender.actions[action] = {
            name: _random_effect(rng, name, action)
            for name in rng.choice(["income", "late", "months", "amount"], 2, replace=False)
        }
    whole = lender.with_derived(table)
    names = [*NUMBERS, *lender.derived]
    lender.policy = [_random_rule(rng, names, whole, number) for number in range(rng.integers(3))]
    if rng.random() < 0.4:
        name = rng.choice(names)
        middle = float(whole[name].median())
        text = f"0.45 if {name} <= {middle} else 0.7"
        lender.cutoff = text, lambda v: choose(at_most(v[name], middle), 0.45, 0.7)
    ranks = whole[names].rank(pct=True).fillna(0.3) - 0.5
    merit = ranks @ rng.normal(0, 3, len(names)) + (table["home"] == "own")
    lender.table = table.assign(y=(merit + rng.logistic(size=rows) > 0.5) * 1)
    return lender


def _random_effect(rng, name, action):
    text, function = random_formula(rng, NUMBERS, depth=rng.integers(2))
    rate = rng.choice([-0.5, 0.25, 1])
    return (
        f"{name} + {rate} * {action} * {text}",
        lambda v: v[name] + rate * v[action] * function(v),
    )


def _random_rule(rng, names, whole, number):
    text, function = random_formula(rng, names, depth=rng.integers(2))
    limit = round(float(np.nanquantile(np.r_[function(as_formulas_read(whole)), 0], 0.7)), 2)
    blank = rng.choice(["fail", "pass"]).item()
    rule = {"require": f"{text} <= {limit}", "reason": f"Rule {number}", "blank": blank}
    return rule, lambda v: at_most(function(v), limit)
