"""What the API can do wrong, one request at a time."""

import time
from email.utils import formatdate

import pytest

from recourse_assets import RecourseError
from recourse_assets.labelling.throttle import Throttle
from recourse_assets_tests.fake_anthropic import Fault
from recourse_assets_tests.servers import free_port


def always_for_the_first_pair(api, fault):
    api.fault_for = lambda request: fault if request == api.requests[0] else None


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503, 529])
def test_passing_errors_are_retried_for_free(claude, api, status):
    api.script(Fault(status), None, Fault(status))
    assert claude.buy(6).requests == 8
    assert claude.read(6).unanswered == 0
    assert claude.spending.spent == pytest.approx(claude.invoice)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(claude, api, as_date):
    claude.buy(1)
    after = formatdate(time.time() + 2, usegmt=True) if as_date else 0.3
    api.script(Fault(429, retry_after=after))
    claude.buy(3, concurrency=1)
    assert api.arrivals[2] - api.arrivals[1] >= 0.3


@pytest.mark.parametrize("fault", ["drop", "hang", Fault(504)], ids=str)
def test_a_request_with_no_reply_counts_as_possibly_billed(claude, api, fault):
    api.script(fault)
    claude.buy(3, timeout=0.5)
    assert claude.read(3).unanswered == 0
    assert claude.spending.unconfirmed > 0
    assert claude.spending.spent >= claude.invoice


def test_an_outage_stops_the_run_and_the_next_goes_on(claude, api):
    api.script(*[None] * 5)
    api.fault_for = lambda request: Fault(529, "Overloaded")
    with pytest.raises(RecourseError, match=r"4 times in a row.*529: Overloaded"):
        claude.buy(100, retries=3)
    assert api.count < 25
    api.fault_for = lambda request: None
    assert claude.buy(10).requests == 5


def test_a_refused_connection_costs_nothing(claude):
    with pytest.raises(RecourseError, match="ConnectError"):
        claude.buy(3, retries=1, base_url=f"http://127.0.0.1:{free_port()}")
    assert claude.spending.spent == claude.spending.reserved == 0


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault(401), "key was not accepted"),
        (Fault(402), "no credit"),
        (Fault(400, "Your credit balance is too low"), "no credit"),
        (Fault(403), "permissions"),
        (Fault(404), "doesn't know the model"),
    ],
)
def test_fatal_errors_stop_at_once_with_the_cause(claude, api, fault, cause):
    api.fault_for = lambda request: fault
    with pytest.raises(RecourseError, match=cause):
        claude.buy(100)
    assert api.count <= 4
    assert claude.spending.spent == claude.spending.reserved == 0


@pytest.mark.parametrize("key", ["", "dummy-key\n", "dümmy-key"])
def test_a_missing_or_mangled_key_is_named_and_never_shown(claude, api, monkeypatch, key):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    with pytest.raises(RecourseError, match="Set ANTHROPIC_API_KEY") as raised:
        claude.buy(3)
    assert "mmy-key" not in str(raised.value)
    assert api.count == 0


@pytest.mark.parametrize("count", [2, 300])
def test_a_setting_that_the_model_rejects_stops_the_run(claude, api, count):
    with pytest.raises(RecourseError, match="temperature: not supported"):
        claude.buy(count, temperature=0)
    assert api.count < 30


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("refusal", "refused"),
        ("max_tokens", "cut_off"),
        *[(fault, "unreadable") for fault in ("no_answer", "html", "empty", "torn")],
    ],
)
def test_an_unusable_reply_is_retried_a_few_times_and_is_never_a_tie(claude, api, fault, cause):
    always_for_the_first_pair(api, fault)
    assert claude.buy(10).requests == 9 + 3
    labels = claude.read(10)
    assert labels.unanswered == labels.stats["failed"] == 1
    assert labels.stats["failures"] == {cause: 3}
    assert not labels.usable
    assert claude.read(10, max_failures=0.1).usable
    assert claude.spending.spent >= claude.invoice - 1e-9
    assert claude.buy(10).requests == 0
    api.fault_for = lambda request: None
    assert claude.buy(10, attempts=4).requests == 1


@pytest.mark.parametrize("status", [400, 413, 500])
def test_one_bad_pair_does_not_lose_the_rest(claude, api, status):
    always_for_the_first_pair(api, Fault(status))
    for _ in range(2):
        claude.buy(25, retries=3)
    labels = claude.read(25)
    assert labels.unanswered == 1
    assert labels.usable
    assert len(api.billed) == 24


def test_one_bad_answer_in_a_request_is_asked_again_alone(claude, api):
    answers = iter([1, 2, "maybe", 0, 1, 2])
    api.judge = lambda case: next(answers)
    assert claude.buy(5, pairs_per_request=5).requests == 2
    assert claude.read(5, pairs_per_request=5).unanswered == 0


def test_concurrency_halves_once_for_a_wave_of_faults_and_recovers():
    throttle, sent_at = Throttle(concurrency=40, retries=1), time.monotonic()
    for _ in range(40):
        throttle.failed(sent_at, retry_after=None)
    assert throttle.limit == 20
    assert throttle.pause > 0
    assert not throttle.gave_up
    throttle.failed(time.monotonic(), retry_after=None)
    assert throttle.gave_up
    for _ in range(1000):
        throttle.succeeded()
    assert throttle.limit == 40
