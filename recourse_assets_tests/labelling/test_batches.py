"""A batch is paid for when it is sent, so it must never be sent twice."""

from datetime import UTC, datetime

import pytest

from recourse_assets import RecourseError
from recourse_assets.labelling import batch_requests
from recourse_assets_tests.fake_anthropic import Fault

pytestmark = pytest.mark.quick


def leave_running(claude, count, **settings):
    """Send a batch, and stop while it is in progress."""

    def interrupt(done, total):
        if len(claude.api.batches) > known:
            raise KeyboardInterrupt

    claude.api.batch_seconds, known = 600, len(claude.api.batches)
    with pytest.raises(KeyboardInterrupt):
        claude.buy(count, interrupt, batch=True, **settings)


@pytest.mark.parametrize("batch", [True, False])
def test_a_later_run_collects_the_batch_at_the_price_it_was_sent_at(claude, api, batch):
    leave_running(claude, 10)
    waiting = claude.estimate(12, batch=True)
    assert waiting.requests == 2
    assert waiting.reserved > 0
    api.batch_seconds = 0
    assert claude.buy(10, batch=batch).requests == 0
    assert claude.read(10).unanswered == 0
    assert claude.spending.spent == pytest.approx(claude.invoice / 2)
    assert claude.spending.reserved == 0


def test_a_forgotten_batch_is_collected_when_its_money_is_needed(claude, api):
    leave_running(claude, 8, max_usd=0.11)
    api.batch_seconds = 0
    assert claude.buy(8, prompt="fair", max_usd=0.11).stopped is None
    assert claude.read(8).unanswered == 0


def test_large_purchases_are_split(claude, api, monkeypatch):
    monkeypatch.setattr(batch_requests, "MAX_REQUESTS", 4)
    claude.buy(10, batch=True)
    assert [len(batch["results"]) for batch in api.batches.values()] == [4, 4, 2]


@pytest.mark.parametrize("fault", ["drop", "empty", "vanish", Fault(500), Fault(529)], ids=str)
def test_a_failed_submission_is_repeated_only_if_it_made_no_batch(claude, api, fault):
    results = [{"custom_id": name, "result": {"type": "expired"}} for name in "abcde"]
    api.batches["of_someone_else"] = {"created_at": datetime.now(UTC), "results": results}
    api.script_batches("create", fault)
    claude.buy(5, batch=True)
    assert claude.read(5).unanswered == 0
    assert api.count == 5
    assert claude.spending.spent == pytest.approx(claude.invoice / 2)


def test_faults_while_collecting_pass(claude, api):
    api.script_batches("retrieve", Fault(529), "drop", "html", "empty")
    api.script_batches("results", Fault(500), "torn", "empty", "html", "drop")
    claude.buy(5, batch=True)
    assert claude.read(5).unanswered == 0
    assert api.count == 5


def test_expired_errored_and_refused_requests_go_into_another_batch(claude, api):
    api.script("expired", Fault(529), "refusal")
    assert claude.buy(6, batch=True).requests == 9
    stats = claude.read(6).stats
    assert (stats["labelled"], stats["failures"]) == (6, {"refused": 1, "unserved": 2})
    assert claude.spending.spent == pytest.approx(claude.invoice / 2)


def test_fatal_errors_stop_a_batch_run_too(claude, api):
    with pytest.raises(RecourseError, match="doesn't know the model"):
        claude.buy(5, batch=True, model="claude-retired", price={"input": 1, "output": 1})
    with pytest.raises(RecourseError, match="temperature: not supported"):
        claude.buy(30, batch=True, temperature=1)
    api.script_batches("create", *[Fault(429)] * 3)
    with pytest.raises(RecourseError, match="3 times in a row"):
        claude.buy(5, batch=True, retries=2)
    api.key = "another"
    with pytest.raises(RecourseError, match="key was not accepted"):
        claude.buy(5, batch=True)
    assert len(api.batches) == 2
    assert claude.spending.spent == claude.spending.reserved == 0


def test_an_unknown_batch_is_bought_again_only_once_its_results_are_gone(claude, api, monkeypatch):
    leave_running(claude, 5)
    api.batches.clear()
    with pytest.raises(RecourseError, match="key, workspace and base_url that sent it"):
        claude.buy(5)
    monkeypatch.setattr(batch_requests, "RESULTS_KEPT_SECONDS", 0)
    assert claude.buy(5).requests == 5
    assert claude.spending.unconfirmed > 0
