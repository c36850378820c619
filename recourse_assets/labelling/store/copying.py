"""Merging one label store into another, so that moving between databases loses nothing.

A request keeps its id wherever it is copied, and only moves on: open, perhaps lost, answered. So
a merge takes the further state of each, and can be repeated or reversed without counting twice.
A rater's answer likewise only moves on, from given to withdrawn.
"""

import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from recourse_assets.errors import RecourseError
from recourse_assets.labelling.store.ledger import in_parts
from recourse_assets.labelling.store.store import LabelStore
from recourse_assets.labelling.store.tables import (
    ANSWERED,
    LOST,
    OPEN,
    accounts,
    batches,
    documents,
    leases,
    questions,
    ratings,
    requests,
)

_PROGRESS = {None: 0, OPEN: 1, LOST: 2, ANSWERED: 3}
LEASES_OF_PATIENCE = 1.5

Edition = tuple[float, str]
"""When a document was stored, and its text."""


@dataclass(frozen=True)
class Merged:
    requests: int
    documents: int
    ratings: int = 0


def merge(source: LabelStore, target: LabelStore, *, replace_frozen: bool = False) -> Merged:
    """Give `target` all that `source` holds, in one transaction.

    Where each has frozen a document of its own under one key, the source's becomes current. A
    target that has paid for answers needs `replace_frozen` for that.
    """
    _wait_for_senders(source)
    with source.database.reading() as theirs, target.database.writing() as ours:
        paid = ours.scalar(sa.select(sa.exists().select_from(requests)))
        changed = _merge_documents(theirs, ours, may_replace=replace_frozen or not paid)
        copied = _merge_requests(theirs, ours)
        _merge_batches(theirs, ours)
        _add_up_bills(ours)
        rated = _merge_ratings(theirs, ours)
    return Merged(copied, changed, rated)


def _wait_for_senders(store: LabelStore) -> None:
    """Until the claims of those that died have lapsed. Live ones would outdate the copy."""
    deadline = time.monotonic() + LEASES_OF_PATIENCE * store.ledger.lease_seconds
    while True:
        store.ledger.recover()
        with store.database.reading() as connection:
            if not connection.scalar(sa.select(sa.exists().select_from(leases))):
                return
        if time.monotonic() > deadline:
            raise RecourseError(
                f"A run is buying answers into {store.database.place}. Let it end or stop it, "
                "then try again."
            )
        time.sleep(store.ledger.lease_seconds / 20)


def _merge_documents(theirs: sa.Connection, ours: sa.Connection, *, may_replace: bool) -> int:
    held, changed = _histories(ours), 0
    for key, incoming in _histories(theirs).items():
        if set(incoming) <= set(held[key]):
            continue
        only_ours = [edition for edition in held[key] if edition not in incoming]
        displaced = only_ours and only_ours[-1] == held[key][-1]
        if displaced and held[key][-1][1] != incoming[-1][1] and not may_replace:
            raise RecourseError(
                f"Each store has its own {key}, and the target's answers may have been bought "
                "for the pairs drawn from its own. Nothing was merged. To use the source's pairs "
                "from now on, add --replace-references."
            )
        rows = [
            {"key": key, "edition": number, "stored_at": stored_at, "text": text}
            for number, (stored_at, text) in enumerate(only_ours + incoming)
        ]
        ours.execute(documents.delete().where(documents.c.key == key))
        ours.execute(documents.insert(), rows)
        changed += 1
    return changed


def _histories(connection: sa.Connection) -> dict[str, list[Edition]]:
    histories = defaultdict(list)
    for row in connection.execute(documents.select().order_by(documents.c.edition)):
        histories[row.key].append((row.stored_at, row.text))
    return histories


def _merge_requests(theirs: sa.Connection, ours: sa.Connection) -> int:
    states = sa.select(requests.c.id, requests.c.state)
    held = {row.id: row.state for row in ours.execute(states)}
    ahead = [
        order
        for order, state in theirs.execute(states)
        if _PROGRESS[state] > _PROGRESS[held.get(order)]
    ]
    for part in in_parts(ahead):
        chosen = requests.c.id.in_(part)
        ours.execute(requests.delete().where(chosen))
        _insert(ours, requests, _rows(theirs, requests.select().where(chosen)))
    if new := set(ahead) - set(held):
        # One pass, since questions have no index by request.
        for asked in theirs.execute(questions.select()).mappings().partitions(10_000):
            _insert(ours, questions, [dict(row) for row in asked if row["request"] in new])
    return len(ahead)


def _merge_ratings(theirs: sa.Connection, ours: sa.Connection) -> int:
    states = sa.select(ratings.c.id, ratings.c.withdrawn)
    held = {row.id: row.withdrawn for row in ours.execute(states)}
    ahead = [row.id for row in theirs.execute(states) if row.withdrawn > held.get(row.id, -1)]
    for part in in_parts(ahead):
        chosen = ratings.c.id.in_(part)
        ours.execute(ratings.delete().where(chosen))
        _insert(ours, ratings, _rows(theirs, ratings.select().where(chosen)))
    return len(ahead)


def _merge_batches(theirs: sa.Connection, ours: sa.Connection) -> None:
    held = {row["holder"]: row["provider_id"] for row in _rows(ours, batches.select())}
    for row in _rows(theirs, batches.select()):
        if not held.get(row["holder"]):
            ours.execute(batches.delete().where(batches.c.holder == row["holder"]))
            ours.execute(batches.insert(), row)


def _add_up_bills(connection: sa.Connection) -> None:
    billed = sa.case((requests.c.body.is_not(None), requests.c.nanodollars), else_=0)
    totals = sa.select(requests.c.account, sa.func.sum(billed)).group_by(requests.c.account)
    connection.execute(accounts.delete())
    connection.execute(accounts.insert().from_select(["name", "billed"], totals))


def _rows(connection: sa.Connection, query: sa.Executable) -> list[dict[str, Any]]:
    return [dict(row) for row in connection.execute(query).mappings()]


def _insert(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    if rows:
        connection.execute(table.insert(), rows)
