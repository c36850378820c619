"""Right answers, paid for once, within the cap."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from recourse_assets import RecourseError
from recourse_assets.comparisons.pairs import side
from recourse_assets.labelling.direct_cost import DirectCost
from recourse_assets.labelling.labellers import estimate_scores
from recourse_assets.labelling.providers import messages
from recourse_assets_tests.fake_judge import cases_in

WAYS = [{}, {"batch": True}, {"pairs_per_request": 7}, {"pairs_per_request": 7, "batch": True}]


def older_is_harder(case):
    first, second = (case[who]["now"]["to.age"] for who in "12")
    return 0 if first == second else 1 if first > second else 2


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_each_answer_reaches_its_own_pair(claude, api, pairs, way):
    api.judge = older_is_harder
    purchase = claude.buy(40, **way)
    labels = claude.read(40, **way)
    gap = (pairs["a_from.to.age"] - pairs["b_from.to.age"]).head(40)
    assert list(labels.pairs["harder"]) == list(np.select([gap > 0, gap < 0], ["a", "b"], "tie"))
    assert labels.pairs["reason"].str.endswith("I weighed the steps.").all()
    assert labels.usable and not labels.unanswered and not labels.skipped
    assert purchase.requests == api.count == (6 if "pairs_per_request" in way else 40)
    owed = claude.invoice / (2 if way.get("batch") else 1)
    for dollars in (purchase.dollars, labels.stats["dollars"], claude.spending.spent):
        assert dollars == pytest.approx(owed)
    assert purchase.input_tokens == labels.stats["input_tokens"] == api.input_tokens


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_more_pairs_buy_only_the_new_ones(claude, api, way):
    claude.buy(10, **way)
    assert claude.buy(25, **way).cache_hits == 10
    assert sum(len(cases_in(request)) for request in api.requests) == 25


def test_stored_answers_need_no_key_and_outlive_other_settings(claude, api, monkeypatch):
    claude.buy(10)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    changes = {"name": "renamed", "batch": True, "max_tokens": 900, "timeout": 1, "max_usd": 0}
    assert claude.buy(10, **changes).cache_hits == api.count == 10


def test_a_pair_is_the_same_question_with_its_sides_swapped(claude, api, pairs):
    claude.buy(20)
    before = claude.read(20).pairs["harder"]
    other = {"a_": "b_", "b_": "a_"}
    claude.pairs = pairs.rename(columns=lambda c: other.get(c[:2], c[:2]) + c[2:])
    assert claude.buy(20).requests == 0
    assert claude.read(20).pairs["harder"].equals(before.replace({"a": "b", "b": "a"}))


@pytest.mark.parametrize(
    "change",
    [
        {"model": "claude-sonnet-5-6"},
        {"prompt": "fair"},
        {"wording": "reworded"},
        {"reply": "reasoning"},
        {"effort": "high"},
        {"thinking": "adaptive"},
        {"instructions": "Rents are high here."},
    ],
    ids=str,
)
def test_what_shapes_an_answer_makes_a_new_question(claude, change):
    claude.buy(2)
    assert claude.buy(2, **change).requests == 2


def test_a_parser_fix_costs_nothing(claude, api, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(messages, "_text_of", lambda message: "")
        claude.buy(5, attempts=1)
        assert claude.read(5, attempts=1).unanswered == 5
    assert claude.buy(5).requests == claude.read(5).unanswered == 0


def test_reading_and_estimating_send_nothing(claude, api):
    labels = claude.read(30)
    assert labels.unanswered == claude.estimate(30).requests == 30
    assert labels.skipped
    assert api.count == 0


def test_no_pairs_need_no_requests(claude):
    assert claude.buy(0).requests == claude.estimate(0).requests == claude.read(0).unanswered == 0
    assert claude.votes(0).empty


def test_the_estimate_prices_what_is_unpaid(claude):
    guess = claude.estimate(60)
    spent = claude.buy(30).dollars
    rest = claude.estimate(60)
    assert (rest.requests, rest.spent, rest.cap) == pytest.approx((30, spent, 20))
    assert rest.dollars == pytest.approx(claude.buy(60).dollars, rel=0.05)
    assert claude.spending.spent < guess.dollars < guess.most_dollars
    assert claude.estimate(60).dollars == 0


@pytest.mark.parametrize("batch", [False, True])
def test_the_cap_holds_across_runs_and_raising_it_goes_on(claude, api, batch):
    stopped = claude.buy(60, max_usd=0.04, batch=batch).stopped
    assert "raise max_usd in [labellers.claude]" in stopped
    next_request = claude.estimate(60, batch=batch).most_dollars / (60 - api.count)
    assert 0.04 - 1.1 * next_request < claude.spending.spent <= 0.04
    labels = claude.read(60)
    assert labels.usable and 0 < labels.stats["unpaid"] == labels.unanswered == 60 - api.count
    assert claude.buy(60, max_usd=0.04, batch=batch).requests == 0
    assert claude.buy(60, batch=batch).stopped is None
    assert api.count == 60


def test_the_cap_holds_when_every_reply_is_as_long_as_it_may_be(claude, api):
    api.latency, api.fault_for = 0.02, lambda request: "max_tokens"
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: claude.buy(60, max_usd=0.3, concurrency=50), range(3)))
    assert all(run.stopped for run in runs)
    assert 0.25 < claude.invoice <= 0.3


def test_a_cap_of_zero_sends_nothing(claude, api):
    assert claude.buy(5, max_usd=0).stopped
    assert api.count == 0


def test_an_unknown_model_needs_a_price_and_may_take_a_temperature(claude, api):
    old = {"model": "claude-haiku-4-5", "temperature": 0, "effort": "unset"}
    with pytest.raises(RecourseError, match=r"no price is known.*add price"):
        claude.buy(3, **old)
    purchase = claude.buy(3, price={"input": 4, "output": 20}, **old)
    assert purchase.dollars == pytest.approx(2 * claude.invoice)
    assert api.requests[0]["temperature"] == 0
    assert "output_config" not in api.requests[0]


def test_concurrency_is_used_and_progress_counts_pairs(claude, api):
    api.latency, seen = 0.15, []
    claude.buy(8, lambda *counts: seen.append(counts), concurrency=6, votes=2)
    assert 1 < api.most_in_flight <= 6
    assert (seen[0], seen[-1]) == ((0, 8), (8, 8))
    assert seen == sorted(seen)


def test_an_interrupt_keeps_the_replies_in_flight(claude, api):
    def interrupt(done, total):
        if done >= 5:
            raise KeyboardInterrupt

    api.latency = 0.01
    with pytest.raises(KeyboardInterrupt):
        claude.buy(40, interrupt)
    assert 5 <= claude.read(40).stats["labelled"] == api.count < 40


def test_the_order_is_seeded_and_both_orders_cancel_a_bias(claude, api, data):
    api.judge = lambda case: 1
    claude.buy(60)
    labels = claude.read(60)
    assert labels.stats["position_bias"] == 0.5
    assert 20 < (labels.pairs["harder"] == "a").sum() < 40
    assert claude.buy(60, both_orders=True).requests == 60
    assert claude.read(60, both_orders=True).stats["ties"] == 60
    first = claude.votes(60)["first"]
    claude.data = replace(data, config=data.config.model_copy(update={"seed": 1}))
    assert not claude.votes(60)["first"].equals(first)


def test_the_majority_wins_and_every_vote_can_be_read(claude, api):
    answers = iter([0, 2, 2])
    api.judge = lambda case: next(answers)
    settings = {"concurrency": 1, "pairs_per_request": 5}
    claude.buy(1, **settings)
    assert claude.read(1, votes=3, **settings).unanswered == 1
    assert claude.buy(1, votes=3, **settings).requests == 2
    votes = claude.votes(1, votes=3, **settings)
    second = {"a": "b", "b": "a"}[votes["first"][0]]
    assert list(votes["harder"]) == ["tie", second, second]
    assert claude.read(1, votes=3, **settings).pairs["harder"][0] == second


def test_direct_scores_share_the_cache_and_the_cap(claude, api, data, pairs, store):
    before, after = (side(pairs, name).iloc[[0, 1, 2, 0]] for name in ("a_from", "a_to"))
    labeller = claude.settings(attempts=1, concurrency=1)
    api.judge = lambda case: case["now"]["to.age"] / 10
    api.script(None, "refusal")
    assert estimate_scores("claude", labeller, data, before, after, store).requests == 3
    cost = DirectCost("claude", labeller, data, store)
    expected = before["to.age"].to_numpy() / 10 * [1, np.nan, 1, 1]
    np.testing.assert_allclose(cost(before, after), expected)
    np.testing.assert_allclose(cost(before.astype(object).iloc[:, ::-1], after), expected)
    assert not cost(before, before).any()
    assert api.count == 3
    with pytest.raises(RecourseError, match="stopped at its cap"):
        DirectCost("claude", claude.settings(max_usd=0.01), data, store)(after, before)
