"""An action is priced like any feature, and a special code is never taken for an amount."""

import json

import numpy as np
import pandas as pd
import pytest

import recourse_assets as ra
from recourse_assets.comparisons.graph import comparison_graph, pairs_of
from recourse_assets.comparisons.pair_files import write_pairs
from recourse_assets.comparisons.pairs import side
from recourse_assets.comparisons.synthetic import synthetic_recourses
from recourse_assets.config.labellers import AnthropicLabeller
from recourse_assets.evaluation.beliefs import beliefs
from recourse_assets.labelling.prompts import recourses_as_json, system_prompt
from recourse_assets_tests.datasets.lending import lending


@pytest.fixture(scope="module")
def data():
    return lending(comparisons={"recourses": 600, "min_degree": 4})


@pytest.fixture(scope="module")
def recourses(data):
    return synthetic_recourses(data)


@pytest.fixture(scope="module")
def pairs(data, recourses):
    return pairs_of(recourses, comparison_graph(recourses, data.config.comparisons, 0, None))


def labelled(pairs, a_month):
    def cost(who):
        before, after = side(pairs, f"{who}_from"), side(pairs, f"{who}_to")
        steps = (after.drop(columns="home") - before.drop(columns="home")).abs()
        prices = {"income": 0.05, "debt": 0.05, "term": 0.05, "clear": 0.1, "age": 0.3}
        return steps @ pd.Series(prices | {"wait": a_month}) + (after.home != before.home)

    odds = (cost("a") / cost("b")) ** 3
    draws = np.random.default_rng(0).random(len(pairs))
    return pairs.assign(harder=np.where(draws < odds / (1 + odds), "a", "b"))


@pytest.fixture(scope="module")
def effort(data, pairs):
    return ra.fit_cost(data, labelled(pairs, 0.2))


def test_recourses_keep_to_steps_and_menus_and_away_from_codes(recourses):
    def moves(name):
        before, after = recourses[f"from.{name}"], recourses[f"to.{name}"]
        return set(before[before != after]), set(after[before != after])

    assert moves("wait") == ({0}, {2, 4, 6, 8, 10, 12})
    assert moves("term") == ({36, 48, 60}, {36, 60})
    assert {11, 13} < set.union(*moves("clear")) <= set(range(25)) - {12}


@pytest.mark.parametrize("a_month", [0.05, 0.5])
def test_effort_learns_the_price_of_waiting(data, pairs, a_month, tmp_path):
    ra.fit_cost(data, labelled(pairs, a_month)).save(tmp_path / "cost")
    cost, people = ra.load_cost(tmp_path / "cost", data), data.X.head(100)
    earning = cost(people, people.assign(income=people.income + 20)).mean()
    short, long = (cost(people, people.assign(wait=months)).mean() for months in (2, 6))
    assert 1 / 1.5 < long / earning / (6 * a_month) < 1.5
    assert long > 1.8 * short


def test_a_code_costs_what_a_blank_does(data, effort):
    person = data.X.iloc[[0, 0, 0]].assign(clear=[-9, 999, np.nan])
    for cost in (effort, ra.distance("l1", data)):
        prices = cost(person, person.assign(debt=0, wait=2))
        assert prices[0] == prices[1] == prices[2] > 0
        assert not cost.price_list(person)("clear", np.array([5.0])).any()


def test_the_audit_ranks_an_action_but_never_varies_its_start(data, pairs, effort):
    audit = ra.audit(effort, data, people=20)
    stated = beliefs(effort, data, labelled(pairs, 0.2), replicates=2)
    assert "wait" in set(audit.ranking.feature) & set(audit.dependencies.feature)
    assert "wait" not in {*audit.trends.feature, *audit.dependencies.given, *stated.given}
    assert set(stated.kind[stated.feature == "wait"]) == {"cost", "dependency"}


def test_a_prompt_gives_an_actions_unit_and_no_code(data):
    person = data.X.head(1).assign(clear=999)
    case = json.loads(recourses_as_json(person, person.assign(wait=4), data)[0])
    assert case["changes"] == {"wait": {"from": 0, "to": 4}}
    assert case["now"]["clear"] is None
    prompt = system_prompt(
        "compare", AnthropicLabeller(kind="anthropic", model="any", max_usd=1), data
    )
    assert '{"name": "wait", "meaning": "Wait (months)", "lowest": 0, "highest": 12}' in prompt
    assert "dti" not in prompt


def test_pair_files_hold_actions_and_may_leave_them_out(data, pairs, tmp_path):
    write_pairs(pairs.head(100), data, tmp_path / "pairs.csv")
    read = ra.read_pairs(tmp_path / "pairs.csv", data)
    assert read["a_to.wait"].any()
    pd.testing.assert_frame_equal(side(read, "a_to"), side(pairs.head(100), "a_to"))
    sheet = pd.read_csv(tmp_path / "pairs.csv")
    sheet.drop(columns=sheet.filter(like=".wait")).to_csv(tmp_path / "older.csv", index=False)
    assert not ra.read_pairs(tmp_path / "older.csv", data)["a_to.wait"].any()
