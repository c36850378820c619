"""Money that would buy nothing is not spent, and rows go nowhere else."""

import json

import pytest

from recourse_assets import RecourseError
from recourse_assets.config.size_limits import MAX_PAIRS
from recourse_assets.labelling.backlog import Backlog
from recourse_assets.labelling.labellers import buy_labels
from recourse_assets.labelling.store.records import Receipt
from recourse_assets.labelling.votes import ballots_for
from recourse_assets.pipeline.labelled_pairs import MOST_BUYERS, PAIRS_A_CHUNK
from recourse_assets.pipeline.recipes import cut
from recourse_assets_tests.fake_anthropic import FakeAnthropic, Fault

pytestmark = pytest.mark.parametrize("url", ["sqlite"], indirect=True)


@pytest.mark.parametrize(
    ("fault", "way", "advice"),
    [
        ("refusal", {"reply": "reasoning"}, r'reasoning_extraction: Not shared.*"explanation"'),
        ("refusal", {"batch": True}, "Not shared.*another model"),
        ("max_tokens", {"pairs_per_request": 3}, "Raise max_tokens above 2,000"),
        ("no_answer", {"batch": True, "pairs_per_request": 3}, "doesn't answer as it is asked"),
    ],
)
def test_nothing_but_useless_replies_stops_the_run_with_the_reason(claude, api, fault, way, advice):
    api.fault_for = lambda request: fault
    with pytest.raises(RecourseError, match=advice):
        claude.buy(300, concurrency=50, **way)
    assert len(api.billed) == 20


def test_the_buyers_of_the_largest_cluster_run_share_one_trial(claude, api, data, pairs, store):
    api.fault_for = lambda request: "refusal"
    buyers = len(cut(MAX_PAIRS, PAIRS_A_CHUNK, MOST_BUYERS))
    with pytest.raises(RecourseError, match="refused"):
        buy_labels("claude", claude.settings(), data, pairs, store, buyers=buyers)
    assert buyers * len(api.billed) == 40


def test_a_model_that_starts_refusing_is_stopped_too(claude, api):
    api.script(*[None] * 5)
    api.fault_for = lambda request: "refusal"
    with pytest.raises(RecourseError, match="refused"):
        claude.buy(300)
    assert len(api.billed) < 30


def test_a_batch_that_adds_to_good_answers_is_on_trial_too(claude, api):
    claude.buy(5, batch=True)
    api.fault_for = lambda request: "refusal"
    with pytest.raises(RecourseError, match="refused"):
        claude.buy(300, batch=True)
    assert len(api.billed) == 5 + 20


def test_a_useless_reply_makes_no_room_for_another_request(claude, data, pairs, store):
    questions, _ = ballots_for(claude.settings(concurrency=50), data, pairs)
    backlog = Backlog("claude", questions, store, lambda done, total: None, buyers=1)
    rooms = [backlog.room]
    for end in ("end_turn", "refusal", "refusal", "end_turn"):
        order = backlog.orders()[0]
        reply = {"content": [{"type": "text", "text": "<answer>1</answer>"}], "stop_reason": end}
        backlog.note(order, Receipt(order.id, json.dumps(reply).encode()))
        rooms.append(backlog.room)
    assert rooms == [20, 50, 49, 48, 50]


def test_the_few_pairs_that_always_fail_stop_nothing(claude, api):
    api.script(*[None] * 12)
    api.fault_for = lambda request: "refusal"
    assert claude.buy(20, max_failures=0.4).requests == 12 + 3 * 8
    assert claude.read(20).stats["api_explanation"] == "reasoning_extraction: Not shared."


def test_only_more_room_gives_a_cut_off_question_new_tries(claude):
    assert [claude.buy(2, max_tokens=n).requests for n in (50, 50, 40, 60, 500)] == [6, 0, 0, 6, 2]
    assert claude.read(2, max_tokens=500).unanswered == 0


def test_more_effort_gets_more_room_and_time(claude, api):
    for effort in ("low", "high", "max"):
        claude.buy(1, effort=effort)
    assert [request["max_tokens"] for request in api.requests] == [2000, 8000, 32_000]
    assert claude.settings(effort="max").seconds_to_wait > claude.settings().seconds_to_wait == 300


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    "fault",
    [
        Fault(400, "You have reached your specified workspace API usage limits."),
        Fault(429, code="enforced_spend_limit_reached"),
    ],
    ids=["400", "429"],
)
def test_a_spend_limit_stops_at_once_and_fails_no_pair(claude, api, fault, batch):
    api.script(None)
    api.fault_for = lambda request: fault
    with pytest.raises(RecourseError, match="reached a spend limit"):
        claude.buy(3, batch=batch, concurrency=1)
    assert api.count == (3 if batch else 2)
    assert claude.read(3).stats["unpaid"] == 2


@pytest.mark.parametrize("batch", [False, True])
def test_inference_in_the_us_costs_a_tenth_more_and_stays_within_the_cap(claude, api, batch):
    api.default_geo, api.fault_for = "us", lambda request: "max_tokens"
    factor = 1.1 / (2 if batch else 1)
    cap = 1.05 * claude.estimate(3, batch=batch, inference_geo="global").most_dollars
    assert claude.buy(9, batch=batch, max_usd=cap).stopped
    assert claude.spending.spent == pytest.approx(factor * claude.invoice)
    assert claude.spending.spent <= cap


def test_the_place_of_inference_is_sent_and_priced_and_asks_nothing_new(claude, api):
    anywhere, here = (claude.estimate(2, inference_geo=place).dollars for place in ("global", "us"))
    assert here == pytest.approx(1.1 * anywhere)
    assert claude.buy(2, inference_geo="us").dollars == pytest.approx(1.1 * claude.invoice)
    assert claude.buy(2).requests == 0


def test_results_come_from_base_url_whatever_the_batch_says(claude, api):
    with FakeAnthropic() as elsewhere:
        api.results_host = elsewhere.url
        claude.buy(3, batch=True)
    assert claude.read(3).unanswered == 0
    assert elsewhere.last_headers is None


def test_a_batch_is_deleted_once_collected_or_else_by_the_next_purchase(claude, api):
    api.script_batches("results", "torn")
    claude.buy(2, batch=True)
    assert api.deleted == {"msgbatch_0"}
    api.script_batches("delete", Fault(529))
    with pytest.warns(UserWarning, match="msgbatch_1 could not be deleted"):
        claude.buy(4, batch=True)
    assert claude.read(4).unanswered == 0
    claude.buy(5)
    assert api.deleted == api.batches.keys()
