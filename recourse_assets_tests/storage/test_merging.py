import pytest

from recourse_assets.errors import RecourseError
from recourse_assets.labelling.store import LabelStore
from recourse_assets.labelling.store.copying import Merged, merge
from recourse_assets.labelling.store.records import Account, Order, Receipt, Spending
from recourse_assets_tests import servers

ACCOUNT = Account("claude", "model", cap=10)
LEASE_SECONDS = 0.2


@pytest.fixture
def home(tmp_path):
    with LabelStore(f"sqlite:///{tmp_path}/home.db", lease_seconds=LEASE_SECONDS) as store:
        yield store


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.system)])
def away(request, tmp_path):
    if request.param == "sqlite":
        with LabelStore(f"sqlite:///{tmp_path}/away.db", lease_seconds=LEASE_SECONDS) as store:
            yield store
    else:
        with servers.postgres() as url, LabelStore(url, lease_seconds=LEASE_SECONDS) as store:
            yield store


def send(store, question, holder="gone", batch_prices=None):
    order = Order({question: 0}, worst_case=2)
    assert store.ledger.claim(ACCOUNT, holder, [order], batch_prices).orders == [order]
    return order


def answer(store, order, body=b"\x00yes"):
    store.ledger.settle([Receipt(order.id, body, dollars=1)])


def bodies(store, *questions):
    return [reply.body for reply in store.ledger.replies(questions)]


def test_there_and_back_keeps_every_answer_and_counts_each_dollar_once(home, away):
    answer(home, send(home, "a"), b"\x00a")
    send(home, "never answered")
    assert merge(home, away) == Merged(requests=2, documents=0)
    answer(away, send(away, "b"), b"b")
    answer(home, send(home, "c"), b"c")
    for _ in range(2):
        merge(away, home)
        merge(home, away)
    for store in (home, away):
        assert sorted(bodies(store, "a", "b", "c")) == [b"\x00a", b"b", b"c"]
        assert store.ledger.spending("claude") == Spending(billed=3, unconfirmed=2, reserved=0)
        assert store.ledger.claim(ACCOUNT, "next", [Order({"d": 0}, worst_case=5.1)]).at_cap
    assert merge(away, home) == merge(home, home) == Merged(0, 0)


def test_a_batch_sent_from_one_store_can_be_collected_in_the_other(home, away):
    order = send(home, "a", holder="batch", batch_prices=(1, 2))
    merge(home, away)
    assert away.ledger.spending("claude").reserved == 2
    away.batches.confirm("batch", "msgbatch_1")
    assert [batch.provider_id for batch in away.batches.unfinished(["a"])] == ["msgbatch_1"]
    answer(away, order)
    merge(home, away)
    merge(away, home)
    for store in (home, away):
        assert store.ledger.spending("claude") == Spending(billed=1, unconfirmed=0, reserved=0)
        assert store.batches.known_ids() == {"msgbatch_1"}
        assert len(bodies(store, "a")) == 1


def test_a_resampled_reference_travels_and_an_older_one_never_displaces_it(home, away):
    home.freeze("reference", "first")
    answer(home, send(home, "a"))
    merge(home, away)
    away.replace_frozen("reference", "second")
    merge(home, away)
    merge(away, home)
    for store in (home, away):
        assert store.frozen_history("reference") == ["second", "first"]


def test_a_reference_with_paid_answers_is_replaced_only_on_request(home, away):
    home.freeze("reference", "home's")
    answer(home, send(home, "a"))
    away.freeze("reference", "away's")
    answer(away, send(away, "b"))
    with pytest.raises(RecourseError, match="--replace-references"):
        merge(away, home)
    assert (home.frozen("reference"), bodies(home, "b")) == ("home's", [])
    merge(away, home, replace_frozen=True)
    merge(home, away)
    for store in (home, away):
        assert store.frozen_history("reference") == ["away's", "home's"]


def test_a_reference_that_cost_nothing_gives_way(home, away):
    home.freeze("reference", "paid for")
    away.freeze("reference", "free")
    merge(home, away)
    assert away.frozen("reference") == "paid for"


def test_a_store_that_is_being_bought_into_is_not_copied(home, away):
    with home.ledger.lease(), pytest.raises(RecourseError, match="A run is buying"):
        merge(home, away)


def test_the_command_merges_either_way_and_refuses_a_file_that_is_not_there(workspace, home):
    answer(home, send(home, "a"))
    assert "gained 1 requests" in workspace.recourse("merge-labels", "--from", "home.db").err
    assert workspace.recourse("merge-labels", "--to", "copy.db").code == 0
    with LabelStore(f"sqlite:///{workspace.folder}/copy.db") as copy:
        assert len(bodies(copy, "a")) == 1
    assert workspace.recourse("merge-labels", "--from", "typo.db").code == 2
    assert not (workspace.folder / "typo.db").exists()
    assert workspace.recourse("merge-labels").code == 2


def test_raters_answers_travel_and_one_that_was_undone_stays_undone(home, away):
    here, there = (store.ratings("loans", "staff") for store in (home, away))
    for pair in "xyz":
        here.give("simulated", pair, "a", f"shown {pair}")
    assert merge(home, away).ratings == 3
    there.withdraw("simulated", "x")
    there.give("simulated", "y", "b", "shown y")
    assert merge(home, away).ratings == 0
    merge(away, home)
    assert [(each.pair, each.harder) for each in here.standing()] == [("z", "a"), ("y", "b")]
    assert (here.standing(), here.shown()) == (there.standing(), there.shown())
