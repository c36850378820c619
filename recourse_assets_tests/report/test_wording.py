import pandas as pd
import pytest

from recourse_assets.config.features import Feature
from recourse_assets.datasets.wording import change_for_applicant
from recourse_assets.report import plan_section, style, wording

pytestmark = pytest.mark.quick

GLOSSARY = wording.Glossary(
    {
        "is": Feature(kind="binary", description="Married"),
        "costs": Feature(kind="real", description="Rent"),
        "costs (net)": Feature(kind="category", description="Band \\1"),
    }
)


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ("is is harder to change than costs", "“Married” is harder to change than “Rent”"),
        (
            "Raising costs costs less from a higher start",
            "Raising “Rent” costs less from a higher start",
        ),
        (
            "Raising is is harder when costs (net) is costs than when it is is",
            "Changing “Married” to yes is harder when “Band \\1” is costs than when it is is",
        ),
        (
            "Lowering costs is harder when is is low than when it is high",
            "Lowering “Rent” is harder when “Married” is no",
        ),
        (
            "Changing is to no costs 1.10 times as much when costs is 9 as when it is 2.",
            "Changing “Married” to no costs 1.10 times as much when “Rent” is 9 as when it is 2.",
        ),
        (
            "The widest gap: changing costs (up) costs 2 times as much depending on is alone.",
            "The widest gap: raising “Rent” costs 2 times as much depending on “Married” alone.",
        ),
    ],
)
def test_columns_become_descriptions_and_other_words_stay(raw, words):
    assert GLOSSARY.sentence(raw) == words


def test_a_share_is_never_rounded_to_none_or_all():
    shares = [wording.share(value) for value in (0, 1e-6, 0.25, 1 - 1e-6, 1, None)]
    assert shares == ["0%", "under 0.1%", "25.0%", "over 99.9%", "100%", "–"]


def test_a_plan_is_never_split_inside_the_users_words():
    features = [
        Feature(kind="integer", description="Debts; all kinds"),
        Feature(kind="category", description="Job", levels=("none", "clerk. By then: boss")),
        Feature(kind="integer", wording="Save {change}; keep it"),
    ]
    parts = {
        "": ["Save $5; keep it", "Job: from none to clerk. By then: boss", "Wait 4 months"],
        "By then": ["2 debts; all kinds instead of 3"],
        "As a result": ["Ratio: from 4.5 to 3", "Share: from 2% to 1%"],
    }
    plan = "{}. By then: {}. As a result: {}".format(*map("; ".join, parts.values()))
    assert plan_section.shown_parts(plan, features) == parts


def test_a_long_plan_is_shortened():
    assert plan_section.shown_parts("; ".join(["Wait"] * 12), [])[""][-1] == "and 2 more"
    long = plan_section.shown_parts("x" * 999 + ": from 1 to 2", [])[""][0]
    assert len(long) < 300 and long.endswith("x: from 1 to 2")


def test_ticks_share_a_unit():
    ticks = [style.plain_number(value, largest=15_000) for value in (0, 5000, 12_500)]
    assert ticks == ["0", "5k", "12.5k"]
    assert style.plain_number(1500) == "1,500"


def test_labels_are_cut_by_their_width():
    assert style.label("a" * 10, 10) == "a" * 10
    assert style.label("a" * 11, 10) == "a" * 9 + "…"
    assert style.label("貯" * 11, 10) == "貯" * 4 + "…"


@pytest.mark.parametrize("width", [24, 54])
def test_long_names_stay_apart(width):
    start = "Number of times that any payment on any account in the last ten years was "
    names = [start + end for end in ("30 days late", "60 days late", "60 days early", "")]
    names += ["x" * 200 + "a", "x" * 200 + "b", "Rent", "Rent", "Age"]
    shown = style.labels(names, width)
    assert len(set(shown)) == len(names)
    assert max(map(len, shown)) <= width
    assert "30" in shown[0] and "late" in shown[1] and "early" in shown[2]
    assert shown[-1] == "Age"


def test_features_that_are_described_alike_are_told_apart():
    glossary = wording.Glossary(dict.fromkeys("ab", Feature(kind="real", description="Rent")))
    assert [glossary.name(column) for column in "ab"] == ["Rent (a)", "Rent (b)"]


def test_a_tally_adds_up():
    counts = pd.Series({f"Reason {n}": 10 - n for n in range(8)} | {"": 20})
    assert plan_section.tally(counts)[-2:] == [("Reason 5", 5), ("All others", 4 + 3 + 20)]
    assert plan_section.tally(counts[[""]]) == []


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("below 0 DM", "0 to 200 DM", "from “below 0 DM” to “0 to 200 DM”"),
        ("< 1", "1", "from “< 1” to “1”"),
        ("Toronto", "a stop", "from Toronto to a stop"),
    ],
)
def test_a_level_that_is_a_range_is_quoted_in_a_plan(old, new, words):
    feature = Feature(kind="category", description="Band", levels=(old, new))
    assert change_for_applicant(old, new, feature) == f"Band: {words}"
