import pytest

from recourse_assets import RecourseError
from recourse_assets.studies.request import Request
from recourse_assets.studies.running import unpaid
from recourse_assets_tests.fake_anthropic import judge
from recourse_assets_tests.pipeline.steps import label
from recourse_assets_tests.studies.conftest import figure, rows

ASK = {"datasets": ("loans",), "labellers": ("claude",)}
EXPERTS = {
    "ranking": {"hardest_first": ["savings", "debts", "housing"]},
    "trends": [{"feature": "savings", "cost": "falls"}],
}


@pytest.fixture
def api(workspace, loopback_api):
    workspace.add_claude(loopback_api, pairs_per_request=20)
    return loopback_api


def test_the_benchmark_buys_what_it_estimated_and_reuses_the_pipelines_labels(
    workspace, api, shrink, study, monkeypatch
):
    monkeypatch.setattr("recourse_assets.studies.benchmark.DISTANCES", ())
    workspace.set("datasets.loans.experts", EXPERTS)
    shrink("benchmark", seeds=1, people=5, people_scored=2, students=("effort",))

    def price():
        return unpaid(workspace.partition().project, Request("benchmark", **ASK))["claude"].requests

    at_first = price()
    label(workspace.partition("claude"))
    assert at_first - price() == api.count == 3
    table = study("benchmark", buy=True, **ASK)
    assert api.count == at_first
    # The server finds a step easier from higher up, as the statement does.
    for prompt in ("full", "ablated"):
        assert (
            figure(table, prompt=prompt, use="direct", dataset="loans", measure="relative_cost")
            == 1
        )
    assert table.dropna(subset="value")["quoted"].isna().all()  # Table 1 is about other tables
    assert set(rows(table, labeller="claude")["use"]) == {"direct", "effort"}


def test_full_asks_for_the_papers_sizes(workspace, loopback_api):
    workspace.add_claude(loopback_api)
    request = Request("synthetic", full=True, labellers=("claude",))
    # A few generated people are alike, and their question is asked once.
    assert (
        0.9
        < unpaid(workspace.partition().project, request)["claude"].requests / (3 * 2 * 300 * 8)
        <= 1
    )


@pytest.mark.quick
def test_robustness_counts_the_answers_that_a_rewording_changes(api, shrink, study):
    shrink("robustness", pairs=20, votes=1)
    answers = iter([1] * 20 + [1] * 15 + [0] * 5)
    api.judge = lambda case: next(answers)
    table = study("robustness", buy=True, **ASK)
    assert figure(table, measure="modal_agreement") == 0.75
    assert len({request["system"] for request in api.requests}) == 2


def test_the_cap_stops_a_study_and_a_higher_one_goes_on(workspace, loopback_api, shrink, study):
    workspace.add_claude(loopback_api, max_usd=0.003, max_tokens=300)
    shrink("robustness", pairs=20, votes=1)
    with pytest.raises(RecourseError, match="raise max_usd"):
        study("robustness", buy=True, **ASK)
    assert 0 < loopback_api.count < 40
    workspace.set("labellers.claude.max_usd", 5)
    assert figure(study("robustness", buy=True, **ASK), measure="modal_agreement") == 1
    assert loopback_api.count == 40


def test_a_result_with_missing_answers_says_so_and_is_not_reused(
    workspace, loopback_api, shrink, study
):
    workspace.add_claude(loopback_api, attempts=1, max_failures=0.5)
    shrink("robustness", pairs=5, votes=1)
    loopback_api.script("no_answer")
    table = study("robustness", buy=True, **ASK)
    assert figure(table, "pairs", measure="modal_agreement") == 4
    assert "no usable answer to 1 of 5" in table.attrs["notes"][0]
    assert not study("robustness", **ASK).attrs["reused"]


def test_synthetic_scores_a_model_against_the_known_answers(api, shrink, study):
    shrink("synthetic", pairs=6, pairs_bought=6, votes=2, samples=10)

    def higher_start(case):
        first, second = (next(iter(case[who]["changes"].values()))["from"] for who in "12")
        return 0 if first == second else 1 if first > second else 2

    api.judge = higher_start
    table = rows(study("synthetic", buy=True, labellers=("claude",)), measure="accuracy")
    assert rows(table, labeller="claude", test="relative_cost")["value"].tolist() == [1, 1]
    assert rows(table, labeller="claude", test="dependent_cost")["value"].tolist() == [0, 0]
    assert api.count == 3 * 2 * 2  # tables, prompts, votes


def test_convergence_asks_a_model_at_both_temperatures(workspace, api, shrink, study):
    older = {"model": "claude-haiku-4-5", "price": {"input": 1, "output": 5}}
    workspace.add_claude(api, temperature=0.5, pairs_per_request=50, **older)
    shrink("convergence", recourses_bought=12, connectivities=(1.0,), seeds=1, people=3)
    table = study("convergence", buy=True, **ASK)
    assert {request["temperature"] for request in api.requests} == {0, 1}
    assert set(table["labels"]) == {"temperature 0", "temperature 1", "all"}
    assert (rows(table, measure="feature_cost")["value"] == 0).all()
    assert not table.attrs["left_out"]


def test_fairness_finds_a_planted_bias_that_the_fair_prompt_removes(workspace, api, shrink, study):
    workspace.add_claude(api, pairs_per_request=50, max_pairs=500, concurrency=1)
    shrink("fairness", seeds=1, people=30, students=("effort", "effort, unprotected"))

    def prejudiced(case):
        first, second = (case[who]["now"]["is_male"] for who in "12")
        if first == second or "demographic" in api.requests[-1]["system"]:
            return judge(case)
        return 1 if first == "no" else 2

    api.judge = prejudiced
    table = study("fairness", buy=True, labellers=("claude",))
    seeing = rows(table, model="effort, unprotected")
    full, fair = (figure(seeing, prompt=each, measure="bias_sex") for each in ("full", "fair"))
    assert full > 5 * abs(fair)
    assert figure(seeing, prompt="fair", measure="d_sex") < 0
    assert figure(table, model="effort", prompt="full", measure="bias_sex") == 0
