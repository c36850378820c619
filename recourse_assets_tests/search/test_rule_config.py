"""Rules that contradict each other are refused when the config loads."""

import subprocess
import sys

import pytest
from pydantic import ValidationError

from recourse_assets.config.dataset import DatasetConfig

pytestmark = pytest.mark.quick

FEATURES = {
    "a": {"kind": "integer", "range": [5, 9], "action": "up"},
    "b": {"kind": "real", "range": [0, 4], "action": "down"},
    "c": {"kind": "real"},
    "job": {"kind": "category"},
    "owner": {"kind": "binary"},
}
ORDINAL = {"kind": "ordinal", "levels": ["low", "high"]}


def load(features=FEATURES, **plans):
    entry = {"path": "t.csv", "target": "y", "favourable": 1, "features": features, "plans": plans}
    return DatasetConfig.model_validate(entry)


def link(feature, moves, by=1):
    return {"feature": feature, "moves": moves, "by": by}


def rule(feature, at_most, **keys):
    return {"feature": feature, "at_most": at_most, **keys}


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ({"kind": "real", "range": [2, 1]}, "is empty"),
        ({"kind": "real", "range": [1, 4], "step": 5}, "no multiple"),
        ({"kind": "real", "step": 5, "max_step": 4}, "less than one step"),
        ({"kind": "integer", "max_step": 0.5}, "less than one step"),
        ({"kind": "integer", "step": 2.5}, "whole step"),
        ({"kind": "integer", "moves": {}}, "moves are for"),
        ({"kind": "binary", "step": 1}, "step is for"),
        ({"kind": "category", "action": "up"}, "no order"),
        ({"kind": "category", "levels": ["x", "x"]}, "twice"),
        (ORDINAL | {"range": [0, 1]}, "range is for numbers"),
        (ORDINAL | {"moves": {"low": ["top"]}}, "'top'"),
        (ORDINAL | {"action": "up", "moves": {"high": ["low"]}}, "but action is 'up'"),
    ],
)
def test_a_features_own_keys(feature, message):
    with pytest.raises(ValidationError, match=message):
        load({"x": feature})


@pytest.mark.parametrize(
    ("plans", "message"),
    [
        ({"links": [link("a", "z")]}, "names 'z'"),
        ({"links": [link("a", "a")]}, "to itself"),
        ({"links": [link("job", "c")]}, "category"),
        ({"links": [link("a", "owner")]}, "only an integer or a real"),
        ({"links": [link("a", "b")]}, "against its action"),
        ({"links": [link("a", "c"), link("a", "c", 2)]}, "twice"),
        ({"links": [link("a", "c"), link("c", "a")]}, "circle"),
        ({"rules": [rule("a", "b")]}, "can never hold"),
        ({"rules": [rule("a", "b", times=0.5, plus=2.9)]}, "can never hold"),
        ({"rules": [rule("a", "c", plus=-1), rule("c", "a")]}, "can never hold"),
        ({"rules": [rule("a", "c"), rule("c", "b")]}, "'c' at most 'b' can never hold"),
    ],
)
def test_ties_between_features(plans, message):
    with pytest.raises(ValidationError, match=message):
        load(**plans)


def test_ties_that_can_hold_are_kept():
    plans = load(links=[link("a", "b", -1)], rules=[rule("a", "b", plus=1)]).plans
    assert (plans.links[0].by, plans.rules[0].plus) == (-1, 1)


def test_a_chain_of_rules_that_can_hold_is_kept():
    assert len(load(rules=[rule("b", "c"), rule("c", "a")]).plans.rules) == 2


def test_the_bundled_rules_are_checked_without_a_solver():
    program = (
        "import sys; from recourse_assets.config.project import load_config; "
        "assert load_config().dataset('german').plans.rules; "
        "assert 'scipy.optimize' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
