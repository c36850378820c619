"""Real processes, racing and being killed."""

import multiprocessing
import os
import time
from contextlib import contextmanager

import pytest

from recourse_assets.labelling.backlog import USELESS_REPLIES_TO_STOP
from recourse_assets.labelling.labellers import buy_labels, read_labels
from recourse_assets.labelling.store import LabelStore
from recourse_assets_tests.labelling.conftest import LEASE_SECONDS

# Children come from a clean server that has imported the SDK once.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["anthropic", "alembic.command", __name__])


def buy_everything(url, lease_seconds, labeller, data, pairs, key, barrier):
    os.environ.update(ANTHROPIC_API_KEY=key, no_proxy="127.0.0.1", NO_PROXY="127.0.0.1")
    barrier.wait()
    with LabelStore(url, lease_seconds=lease_seconds) as store:
        buy_labels("claude", labeller, data, pairs, store)
        assert read_labels("claude", labeller, data, pairs, store).unanswered == 0


@contextmanager
def buyers(claude, url, count, lease_seconds=LEASE_SECONDS, **settings):
    labeller, barrier = claude.settings(**settings), processes.Barrier(count)
    job = url, lease_seconds, labeller, claude.data, claude.pairs.head(100), claude.api.key, barrier
    children = [processes.Process(target=buy_everything, args=job) for _ in range(count)]
    try:
        for child in children:
            child.start()
        yield children
    finally:
        for child in children:
            child.kill()
            child.join()


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("store", [None])  # the children race to create it, too
@pytest.mark.parametrize("batch", [False, True])
def test_runs_at_once_all_end_with_every_label_bought_once(claude, api, url, batch):
    api.latency = api.batch_seconds = 0.05
    with buyers(claude, url, 3, lease_seconds=10, batch=batch) as children:
        wait_until(lambda: not any(child.is_alive() for child in children))
        assert [child.exitcode for child in children] == [0, 0, 0]
    assert api.count == 100
    with LabelStore(url) as store:
        spent = store.ledger.spending("claude").spent
    assert spent == pytest.approx(claude.invoice / (2 if batch else 1))


def test_after_kill_9_only_the_requests_in_flight_are_bought_again(claude, api, url):
    api.script(*[None] * 30, *["hang"] * 4)
    with buyers(claude, url, 1):
        wait_until(lambda: api.count == 34)
    assert claude.buy(100).cache_hits == 30
    assert claude.read(100).unanswered == 0
    assert api.repeats == 4
    assert claude.spending.spent >= claude.invoice
    assert claude.spending.reserved == 0


def test_after_kill_9_before_a_batchs_id_is_known_nothing_is_bought_again(claude, api, url):
    api.script_batches("create", "hang")
    with buyers(claude, url, 1, batch=True):
        wait_until(lambda: api.batches)
    assert claude.buy(100, batch=True).requests == 100 - USELESS_REPLIES_TO_STOP
    assert claude.read(100).unanswered == 0
