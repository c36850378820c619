"""Derived values, actions, menus, special codes and dummy columns, from config to dataset."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.datasets.encoding import encode
from recourse_assets.datasets.loading import read_people, with_reference
from recourse_assets.decision.program import DecisionProgram
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.references import schema_digest
from recourse_assets_tests.datasets.lending import DERIVED, FEATURES, WAIT, lending, table


@pytest.fixture(scope="module")
def data():
    return lending()


def homes(people):
    return np.select([people.home_own == 1, people.home_rent == 1], ["own", "rent"], "family")


def test_actions_are_features_and_derived_values_are_columns(data):
    assert list(data.features) == [*FEATURES, "wait"]
    assert list(data.X) == [*FEATURES, *DERIVED]
    assert list(data.with_derived.features) == list(data.variables) == [*FEATURES, "wait", *DERIVED]
    wait = data.features["wait"]
    assert (wait.kind, wait.action, wait.range, wait.step) == ("integer", "up", (0, 12), 2)
    for columns in (data.features, data.reference.columns):
        assert not encode(data.X, columns)[:, -1].any()
        assert (encode(data.X.assign(wait=4), columns)[:, -1] == 4).all()


def test_derived_values_are_what_pandas_computes(data):
    people = table()
    dti, coded = 100 * people.debt / people.income, people.clear.isin([-9, 12, 999])
    settled = (people.home_own & (people.clear > 6)).astype(float).mask(people.home_own & coded)
    np.testing.assert_allclose(data.X[["dti", "settled"]], np.column_stack([dti, settled]))
    assert data.derived["dti"].range == pytest.approx((dti.min(), dti.max()))
    assert data.derived["settled"].kind == "binary"
    np.testing.assert_array_equal(
        data.derive(encode(data.X, data.features)), encode(data.X, data.with_derived.features)
    )


def test_derived_values_follow_the_table_under_a_frozen_reference(data):
    richer = with_reference(lending(table().assign(income=lambda t: t.income * 2)), data.reference)
    reference = richer.with_derived.reference
    assert reference.columns["income"] == data.reference.columns["income"]
    assert reference.columns["dti"].high == pytest.approx(data.X.dti.max() / 2)
    rows = reference.rows
    np.testing.assert_allclose(rows.dti, 100 * rows.debt / rows.income)


def test_derived_values_and_policy_change_neither_reference_nor_split(data):
    other = lending(derived={}, policy=[{"require": "debt < 50"}], cutoff="0.5 + term / 1000")
    assert other.reference.model_dump_json() == data.reference.model_dump_json()
    assert other.holdout.equals(data.holdout)


def test_a_column_named_like_a_derived_value_is_only_compared(data):
    written = data.X.dti.round(1)
    assert not any("differs" in note for note in lending(table().assign(dti=written)).notes)
    written[[3, 7]] += 1
    stale = lending(table().assign(dti=written))
    assert stale.X.equals(data.X)
    assert any("'dti' is computed, and differs from its column in 2 rows" in n for n in stale.notes)


def test_what_reads_a_protected_value_is_protected():
    derived = {"old": {"formula": "age >= 62"}, "spare": {"formula": "income - 5 * old"}} | DERIVED
    found = lending(derived=derived).derived
    assert [name for name, value in found.items() if value.protected] == ["old", "spare"]


def test_special_codes_stay_in_the_rows_and_out_of_the_statistics(data):
    clear, column = table().clear, data.reference.columns["clear"]
    assert data.X.clear.equals(clear)
    assert {-9, 999} <= set(data.reference.rows.clear)
    assert data.features["clear"].range == (column.low, column.high) == (0, 24)
    assert column.mean == pytest.approx(clear[~clear.isin([-9, 12, 999])].mean())


def test_a_menu_may_reach_beyond_the_table():
    term = lending(features={"term": {"kind": "integer", "values": [84, 36]}}).features["term"]
    assert (term.values, term.range) == ((36, 84), (36, 84))


def test_a_category_is_the_same_as_dummies_or_as_one_column(data, tmp_path):
    people = table()
    named = people.drop(columns=["home_own", "home_rent"]).assign(home=homes(people))
    assert list(data.X.home) == list(named.home)
    for frame in (people, named):
        np.testing.assert_array_equal(encode(frame, data.features), encode(data.X, data.features))
        frame.to_csv(tmp_path / "people.csv", index=False)
        pd.testing.assert_frame_equal(read_people(tmp_path / "people.csv", data).X, data.X)


def test_no_dummy_on_is_blank_unless_a_level_is_dropped():
    home = {"kind": "category", "columns": FEATURES["home"]["columns"]}
    data = lending(features={"home": home})
    assert list(data.X.home.isna()) == list(homes(table()) == "family")


def test_dummies_that_name_no_single_level_are_refused(data):
    people = table()
    people.loc[5, ["home_own", "home_rent"]] = [True, 1]
    with pytest.raises(RecourseError, match=r"row 5, column 'home_own'.*so is 'home_rent'"):
        lending(people)
    with pytest.raises(RecourseError, match="Row 5 has no single level of 'home'"):
        encode(people, data.features)
    with pytest.raises(RecourseError, match="there is no column 'home_rent'"):
        lending(people.drop(columns="home_rent"))


def test_formulas_are_written_as_their_text():
    config = lending(policy=[{"require": "dti < 43"}], cutoff="0.8 if term == 36 else 0.9").config
    written = config.model_dump(mode="json", exclude_unset=True)
    assert written["cutoff"] == "0.8 if term == 36 else 0.9"
    assert written["policy"] == [{"require": "dti < 43"}]
    assert DatasetConfig.model_validate(written) == config


def test_a_level_in_a_formula_is_checked_once_the_table_is_read():
    people = table().assign(home=homes(table()))
    with pytest.raises(RecourseError, match=r"policy\.1\.require: There is no level 'owns'"):
        lending(people, {"home": {"kind": "category"}}, policy=[{"require": 'home == "owns"'}])


def term(**keys):
    return {"features": {"term": {"kind": "integer"} | keys}}


def wait(**keys):
    return {"actions": {"wait": WAIT | keys}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"derived": {"a": {"formula": "incme"}}}, "derived.a.formula: The name 'incme'"),
        ({"derived": {"a": {"formula": "1 +"}}}, "derived.a.formula: The formula can't be read"),
        ({"derived": {"a": {"formula": "dti"}} | DERIVED}, "'dti' is not derived before this"),
        ({"derived": {"a": {"formula": "a + 1"}}}, "'a' is not derived before this"),
        ({"derived": {"a": {"formula": "wait"}}}, "'wait' is an action"),
        ({"derived": {"a": {"formula": "log(-debt)"}}}, "derived.a is blank in every row"),
        ({"derived": {"debt": {"formula": "1"}}}, "'debt' is both a feature and a derived value"),
        ({"derived": {"y": {"formula": "1"}}}, "'y' is both the target and a derived value"),
        ({"features": {"home_own": {"kind": "binary"}}}, "a feature and a dummy column of 'home'"),
        ({"policy": [{"require": "dti"}]}, "policy.1.require: give a condition"),
        ({"policy": [{"require": "wait < 3"}]}, "policy.1.require: 'wait' is an action"),
        ({"cutoff": "dti < 3"}, "cutoff: this gives true or false"),
        ({"cutoff": "trm / 100"}, "cutoff: The name 'trm'"),
        ({"cutoff": float("nan")}, "cutoff: should be a finite number"),
        ({"tiers": {"prime": 0.4}}, "tiers.prime must be above the cutoff"),
        ({"tiers": {"prime": 0.6}, "approve": "below"}, "tiers.prime must be below the cutoff"),
        ({"tiers": {"prime": 1.2}}, "between 0 and 1"),
        ({"inputs": ["wait"]}, "inputs names 'wait'"),
        ({"missing": [-9]}, "features.clear.special holds -9, which `missing` reads as blank"),
        (wait(effects={"dti": "1"}), "actions.wait.effects.dti: only a feature"),
        (wait(effects={"debt": "dti"}), "'dti' is derived after the effects"),
        (wait(effects={"home": "3 * debt"}), "a level is needed here"),
        (wait(step=5), "actions.wait: max 12 is no multiple of step 5"),
        (wait(max=1e9), "the limit is 100,000"),
        (wait(wording="Wait {months}"), "actions.wait.wording: {months} can't be filled in"),
        (term(is_action=True), "features.term.is_action: unknown key"),
        (term(values=[36, 60], step=12), "features.term: values already says"),
        (term(values=[36, 60], range=[0, 48]), "values holds 60, outside range"),
        (term(values=[36, 60], special=[60]), "60 is in both values and special"),
        (term(values=[1.5]), "values holds 1.5"),
        (term(special=[36, 48, 60]), "blank or a special code in every row"),
        (term(labels={"short": "Short"}), "labels names 'short', which is not a number"),
        (term(kind="category", levels=["a", "b", "c"], columns={"a": "x"}), "lacks both 'b' and"),
    ],
)
def test_a_mistake_is_named_with_its_place(keys, message):
    with pytest.raises(RecourseError, match=re.escape(message)):
        lending(**keys)


@pytest.mark.parametrize(
    ("keys", "same"),
    [
        ({"derived": {}, "policy": [{"require": "debt < 9"}]}, True),
        (term(values=[36], unit="months", labels={36: "short"}) | wait(max=24), True),
        ({"actions": {}}, False),
        (term(values=[36, 60], special=[48]), False),
    ],
)
def test_only_actions_and_codes_unfreeze_a_reference(data, keys, same):
    def digest(config):
        project = SimpleNamespace(config=SimpleNamespace(dataset=lambda name: config))
        return schema_digest(SimpleNamespace(project=project, dataset="made"))

    assert (digest(lending(**keys).config) == digest(data.config)) == same


def test_an_effect_leaves_a_yes_or_no_at_0_or_1():
    wait = WAIT | {"effects": {"late": "late - wait / 6"}}
    people = table().assign(late=lambda rows: rows.age % 2)
    data = lending(people, {"late": {"kind": "binary"}}, actions={"wait": wait})
    program = DecisionProgram.of(data, 0.5, np.ones(len(data.variables), bool), moving=True)
    start = data.X.head(4).assign(late=1)
    chosen, start = (encode(x, data.features) for x in (start.assign(wait=[0, 2, 4, 12]), start))
    late = program.values[list(data.features).index("late")]
    results = program.program.evaluate(np.hstack([chosen, start, start, start]), [late])
    assert results.ravel().tolist() == [1, 1, 0, 0]


def test_wording_that_hides_the_direction_is_refused():
    term = FEATURES["term"] | {"wording": "Shorten the term by {change}"}
    with pytest.raises(RecourseError, match="a rise and a fall alike"):
        lending(features={"term": term})
    assert lending(features={"term": term | {"action": "down"}}).features["term"].wording


def test_special_codes_bring_no_warning_about_the_logistic_model():
    assert lending(classifier="logistic").notes == lending().notes


def test_a_cutoff_formula_must_give_chances():
    with pytest.raises(RecourseError, match="between 0 and 1 in no row"):
        lending(cutoff="8 if term == 36 else 10", approve="below")
    (note,) = set(lending(cutoff="0.8 if term == 36 else 85").notes) - set(lending().notes)
    assert f"{(table().term != 36).sum()} rows" in note
    assert lending(cutoff="600 + dti", score="points").notes == lending().notes
