import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from recourse_assets import RecourseError
from recourse_assets.labelling.store import LabelStore, database, tables
from recourse_assets.labelling.store.records import Account, Order, Receipt, Spending
from recourse_assets_tests.labelling.conftest import Claude
from recourse_assets_tests.servers import free_port

ACCOUNT = Account("claude", "model", cap=1.0)
NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{}"

def upgrade():
    op.add_column("recourse_documents", sa.Column("extra", sa.Integer))
    op.execute("{}")
"""


def test_a_frozen_document_stays_until_it_is_replaced(store):
    assert store.frozen("key") is None
    with ThreadPoolExecutor(4) as pool:
        (first,) = set(pool.map(lambda text: store.freeze("key", text), "abcd"))
    store.replace_frozen("key", "'; -- é")
    assert store.freeze("key", "ignored") == "'; -- é"
    assert store.frozen_history("key") == ["'; -- é", first]


def test_the_migrations_build_the_declared_schema(store):
    assert ScriptDirectory(str(database.MIGRATIONS)).get_current_head() == tables.VERSION
    with store.database.reading() as connection:
        options = {"version_table": tables.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, tables.metadata) == []


def test_an_upgrade_is_all_or_nothing_and_older_code_refuses_it(store, url, tmp_path, monkeypatch):
    store.freeze("key", "kept")
    scripts = shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
    script = scripts / "versions" / "v9000.py"
    with monkeypatch.context() as newer:
        newer.setattr(database, "MIGRATIONS", scripts)
        newer.setattr(database, "VERSION", "9000")
        script.write_text(NEXT_MIGRATION.format(tables.VERSION, "SELECT * FROM nowhere"))
        with pytest.raises(RecourseError, match="nowhere"):
            LabelStore(url)
        script.write_text(NEXT_MIGRATION.format(tables.VERSION, "SELECT 1"))
        with LabelStore(url) as upgraded:
            assert upgraded.frozen("key") == "kept"
    with pytest.raises(RecourseError, match=r"version 9000.*Upgrade recourse-assets"):
        LabelStore(url)


@pytest.mark.parametrize("text", ["labels.db", "sqlite://", "mysql://me:secret@127.0.0.1/db"])
def test_other_urls_are_refused(text):
    with pytest.raises(RecourseError, match="Use sqlite:///FILE or postgresql"):
        LabelStore(text)


def test_an_unreachable_store_is_named_without_its_password():
    with pytest.raises(RecourseError, match=r"me:\*\*\*@127.0.0.1") as raised:
        LabelStore(f"postgresql://me:secret@127.0.0.1:{free_port()}/labels")
    assert "secret" not in str(raised.value)


def test_a_damaged_file_is_reported_and_left_alone(tmp_path):
    path = tmp_path / "labels.db"
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(RecourseError, match="not a database"):
        LabelStore(f"sqlite:///{path}")
    assert path.read_bytes() == b"not a database" * 100


def test_a_question_is_granted_once_and_only_to_who_has_read_its_replies(store):
    ledger, first = store.ledger, Order({"q": 0}, 0.6)
    with ledger.lease() as holder:
        assert ledger.claim(ACCOUNT, holder, [first]).orders == [first]
        grant = ledger.claim(ACCOUNT, holder, [Order({"q": 0}, 0.1), Order({"r": 0}, 0.6)])
        assert (len(grant.orders), len(grant.deferred), grant.at_cap) == (0, 1, False)
        receipt = Receipt(first.id, b"\x00raw", dollars=0.25)
        assert ledger.settle([receipt]) == [receipt]
        assert ledger.settle([receipt]) == []
        assert not ledger.claim(ACCOUNT, holder, [Order({"q": 0}, 0.1)]).orders
        assert ledger.claim(ACCOUNT, holder, [Order({"q": 1}, 0.76)]).at_cap
        assert ledger.claim(ACCOUNT, holder, [Order({"q": 1}, 0.75)]).orders
    assert [reply.body for reply in ledger.replies(["q", "r"])] == [b"\x00raw"]


def test_claims_last_as_long_as_their_holder_and_a_late_reply_still_counts(store):
    ledger, order = store.ledger, Order({"q": 0}, 0.5)
    with ledger.lease() as holder:
        ledger.claim(ACCOUNT, holder, [order])
        time.sleep(1.3 * ledger.lease_seconds)
        ledger.recover()
        assert ledger.spending("claude") == Spending(0, 0, reserved=0.5)
    time.sleep(1.1 * ledger.lease_seconds)
    ledger.recover()
    assert ledger.spending("claude") == Spending(0, unconfirmed=0.5, reserved=0)
    ledger.settle([Receipt(order.id, b"late", dollars=0.125)])
    assert ledger.spending("claude") == Spending(0.125, 0, 0)


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_a_full_disk_stops_the_spending_and_loses_no_stored_label(claude, api, store):
    def limit_size(connection, _):
        connection.execute("PRAGMA max_page_count = 25")

    store.ledger.lease_seconds = 0.2
    sa.event.listen(store.database.engine, "connect", limit_size)
    store.close()
    with pytest.raises(RecourseError, match=r"disk is full.*has room"):
        claude.buy(100)
    sa.event.remove(store.database.engine, "connect", limit_size)
    store.close()
    stored = claude.read(100).stats["labelled"]
    assert 0 < api.count - 4 <= stored < 100
    assert claude.buy(100).cache_hits == stored
    assert claude.read(100).unanswered == 0
    assert api.repeats <= 4


@pytest.mark.parametrize(("bought", "words"), [(True, "step by step"), (False, "Explain your")])
def test_a_store_that_was_bought_into_keeps_its_wording(
    data, pairs, api, url, monkeypatch, bought, words
):
    with monkeypatch.context() as released:
        released.setattr(database, "VERSION", "0001")
        with LabelStore(url) as store, store.database.writing() as connection:
            if bought:
                old = {"account": "claude", "model": "any", "holder": "gone", "nanodollars": 1}
                connection.execute(tables.requests.insert(), {"id": "old", "state": "lost", **old})
    with LabelStore(url) as store:
        claude = Claude(data, pairs, store, api)
        claude.buy(1)
        assert words in api.requests[0]["system"]
        claude.buy(1, reply="explanation")
        assert "Explain your" in api.requests[-1]["system"]


def test_replies_wait_for_a_store_that_is_briefly_down(claude, api, store, monkeypatch):
    settle, faults = store.ledger.settle, iter(range(3))

    def flaky(*arguments, **keywords):
        if next(faults, None) is not None:
            raise database.StoreError("restarting")
        return settle(*arguments, **keywords)

    monkeypatch.setattr(store.ledger, "settle", flaky)
    claude.buy(6)
    assert claude.read(6).stats["labelled"] == api.count == 6
