import pytest

from recourse_assets.config.features import Feature
from recourse_assets.datasets.wording import (
    change_for_applicant,
    changes_in_words,
    value_for_applicant,
)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (45.74394906, 43.6, ["Debt: from 45.7439 to 43.6"]),
        (12_345_678.25, 12_000_000, ["Debt: from 12,345,678.25 to 12,000,000"]),
        (43.60000004, 43.6, ["Debt: from 43.60000004 to 43.6"]),
        (43.6, 43.6, []),
    ],
)
def test_numbers_are_short_but_never_hide_a_change(before, after, words):
    features = {"x": Feature(kind="real", description="Debt")}
    assert changes_in_words({"x": before}, {"x": after}, features) == words


@pytest.mark.parametrize(
    ("value", "keys", "digits", "words"),
    [
        (1250, {"unit": "$"}, None, "$1,250"),
        (-1250.5, {"unit": "$ a month"}, None, "-$1,250.50 a month"),
        (1250.4321, {"unit": "€"}, 3, "€1,250"),
        (4, {"unit": "months"}, None, "4 months"),
        (1, {"unit": "months"}, None, "1 month"),
        (1, {"unit": "late inquiries"}, None, "1 late inquiry"),
        (1, {"unit": "credit searches"}, None, "1 credit search"),
        (1, {"unit": "hours a week"}, None, "1 hour a week"),
        (38.2371, {"unit": "%"}, 3, "38.2%"),
        (13, {"labels": {13: "Bachelor's"}, "unit": "years"}, None, "Bachelor's"),
        (-7, {"special": [-7], "unit": "months"}, None, "no value (code -7)"),
        (-7, {"special": [-7], "labels": {-7: "never"}}, None, "never"),
        ("own", {"kind": "category", "labels": {"own": "Owner"}}, None, "Owner"),
    ],
)
def test_an_applicant_sees_units_and_labels(value, keys, digits, words):
    assert value_for_applicant(value, Feature(**{"kind": "real"} | keys), digits) == words


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "Wait: from 0 months to 4 months"),
        ({"is_action": True}, "Wait 4 months"),
        ({"wording": "{change} more, up to {to}"}, "4 months more, up to 4 months"),
        ({"wording": "{change} more", "action": "up"}, "4 months more"),
        ({"wording": "{change} less", "action": "down"}, "Wait: from 0 months to 4 months"),
        ({"wording": "Leave {from}", "labels": {0: "{to}"}}, "Leave {to}"),
    ],
)
def test_a_plan_words_a_change_as_the_config_says(keys, words):
    feature = Feature(kind="integer", description="Wait", unit="months", **keys)
    assert change_for_applicant(0, 4, feature) == words


def test_raters_see_no_units_or_labels():
    feature = Feature(kind="integer", description="Debt", unit="$", labels={1: "little"})
    assert changes_in_words({"x": 2}, {"x": 1}, {"x": feature}) == ["Debt: from 2 to 1"]
