"""Claims, replies and spending.

A request is written down before it is sent. That one row claims its questions and reserves its
worst-case price, until a reply replaces it with the true price. Both happen under the
database's write lock, so no two senders buy the same answer or pass the cap together.
"""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import TypeVar

import sqlalchemy as sa

from recourse_assets.labelling.store.database import Database, StoreError
from recourse_assets.labelling.store.records import (
    NANO,
    Account,
    Grant,
    Order,
    Receipt,
    Spending,
    StoredReply,
    new_id,
)
from recourse_assets.labelling.store.tables import (
    ANSWERED,
    LOST,
    OPEN,
    accounts,
    batches,
    leases,
    questions,
    requests,
)

T = TypeVar("T")
KEYS_A_QUERY = 500
RENEWALS_A_LEASE = 5

# Built once, because these run for every few replies.
_ASKED = questions.join(requests, questions.c.request == requests.c.id)
_OF_KEYS = questions.c.key.in_(sa.bindparam("keys", expanding=True))
_OF_IDS = requests.c.id.in_(sa.bindparam("ids", expanding=True))
_STATES = sa.select(questions.c.key, requests.c.state).select_from(_ASKED).where(_OF_KEYS)
_REPLIES = (
    sa.select(
        *questions.c["key", "slot"],
        *requests.c["id", "body", "nanodollars", "input_tokens", "output_tokens"],
        # Early requests don't record it. It matters only for a reply that used all of it.
        sa.func.coalesce(requests.c.max_tokens, requests.c.output_tokens),
    )
    .select_from(_ASKED)
    .where(_OF_KEYS, requests.c.body.is_not(None))
    .order_by(requests.c.settled_at, requests.c.id)
)
_UNSETTLED = sa.select(*requests.c["id", "account", "nanodollars"]).where(
    _OF_IDS, requests.c.body.is_(None)
)
_TOTALS = sa.union_all(
    sa.select(requests.c.state, sa.func.sum(requests.c.nanodollars))
    .where(sa.or_(requests.c.state == OPEN, requests.c.state == LOST))
    .where(requests.c.account == sa.bindparam("name"))
    .group_by(requests.c.state),
    sa.select(sa.literal(ANSWERED), accounts.c.billed).where(
        accounts.c.name == sa.bindparam("name")
    ),
)
_BILL = (
    accounts.update()
    .where(accounts.c.name == sa.bindparam("payer"))
    .values(billed=accounts.c.billed + sa.bindparam("amount"))
)


class Ledger:
    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database = database
        self.lease_seconds = lease_seconds
        self._store_reply = (
            requests.update()
            .where(requests.c.id == sa.bindparam("order"))
            .values(state=ANSWERED, settled_at=database.now)
        )

    def replies(self, keys: Sequence[str]) -> Iterator[StoredReply]:
        """The stored replies to these questions; each question's come oldest first."""
        for part in in_parts(list(dict.fromkeys(keys))):
            with self._database.reading() as connection:
                rows = connection.execute(_REPLIES, {"keys": part}).all()
            yield from map(StoredReply._make, rows)

    def spending(self, *names: str) -> Spending:
        with self._database.reading() as connection:
            totals = _totals(connection, *names)
        return Spending(*(totals[state] / NANO for state in (ANSWERED, LOST, OPEN)))

    def accounts(self) -> list[str]:
        """Every name that has tried to send a request."""
        with self._database.reading() as connection:
            return list(connection.scalars(sa.select(accounts.c.name).order_by(accounts.c.name)))

    def has_asked(self, account: str, model: str) -> bool:
        asked = requests.c.state.in_((ANSWERED, LOST, OPEN)), requests.c.account == account
        with self._database.reading() as connection:
            found = sa.exists().where(*asked, requests.c.model == model)
            return bool(connection.scalar(sa.select(found)))

    def holds_answers(self) -> bool:
        """Or will, once those in flight arrive. A request that was turned away has none."""
        served = (requests.c.nanodollars > 0) | (requests.c.output_tokens > 0)
        with self._database.reading() as connection:
            return bool(connection.scalar(sa.select(sa.exists().where(served))))

    @contextmanager
    def lease(self) -> Iterator[str]:
        """A name to claim under, kept alive until the block ends or the process dies."""
        holder, ended = new_id(), threading.Event()

        def keep_alive() -> None:
            while not ended.wait(self.lease_seconds / RENEWALS_A_LEASE):
                with suppress(StoreError):  # the sender meets the same fault, and reports it
                    self._renew(holder)

        self._renew(holder)
        heartbeat = threading.Thread(target=keep_alive, name="label-store-lease", daemon=True)
        heartbeat.start()
        try:
            yield holder
        finally:
            ended.set()
            heartbeat.join()

    def recover(self) -> None:
        """Free the claims of dead senders. What they had in flight may have been billed."""
        with self._database.writing() as connection:
            connection.execute(leases.delete().where(leases.c.expires_at < self._database.now))
            orphaned = requests.update().where(
                requests.c.state == OPEN,
                requests.c.holder.not_in(sa.select(leases.c.holder)),
                requests.c.holder.not_in(sa.select(batches.c.holder)),
            )
            connection.execute(orphaned.values(state=LOST))

    def claim(
        self,
        account: Account,
        holder: str,
        orders: Sequence[Order],
        batch_prices: tuple[float, float] | None = None,
    ) -> Grant:
        """Reserve the orders that the cap has room for, and that nobody else has touched.

        With `batch_prices` they form a batch, whose claims outlive the holder's lease.
        """
        with self._database.writing() as connection:
            totals = _totals(connection, account.name)
            if ANSWERED not in totals:
                connection.execute(accounts.insert(), {"name": account.name, "billed": 0})
            totals.update(_totals(connection, *account.former_names))
            room = max(0, round(account.cap * NANO) - sum(totals.values()))  # what is free fits
            free = _untouched(connection, orders)
            needed = accumulate(round(order.worst_case * NANO) for order in free)
            fitting = sum(total <= room for total in needed)
            granted, deferred = free[:fitting], free[fitting:]
            if granted:
                _write_down(connection, account, holder, granted)
            if granted and batch_prices:
                prices = dict(zip(("input_price", "output_price"), batch_prices, strict=True))
                batch = {"holder": holder, "size": len(granted), "created_at": self._database.now}
                connection.execute(batches.insert().values(batch | prices))
        return Grant(
            granted, deferred, at_cap=bool(deferred) and not granted and OPEN not in totals
        )

    def settle(
        self,
        receipts: Sequence[Receipt] = (),
        *,
        unbilled: Sequence[Order] = (),
        lost: Sequence[Order] = (),
    ) -> list[Receipt]:
        """Store replies and end their claims. Returns the receipts that were not stored before.

        `unbilled` orders were turned away for free; `lost` ones got no reply and may be billed.
        """
        with self._database.writing() as connection:
            stored = [r for part in in_parts(receipts) for r in self._store(connection, part)]
            for part in in_parts([order.id for order in lost]):
                connection.execute(
                    requests.update().where(_OF_IDS).values(state=LOST), {"ids": part}
                )
            for order in unbilled:
                asked = _OF_KEYS & (questions.c.request == order.id)
                connection.execute(questions.delete().where(asked), {"keys": [*order.questions]})
                connection.execute(requests.delete().where(requests.c.id == order.id))
        return stored

    def _store(self, connection: sa.Connection, receipts: Sequence[Receipt]) -> list[Receipt]:
        by_order = {receipt.order: receipt for receipt in receipts}
        bills: Counter[str] = Counter()
        stored, rows = [], []
        for order, account, worst_case in connection.execute(_UNSETTLED, {"ids": [*by_order]}):
            row = vars(by_order[order]).copy()
            dollars = row.pop("dollars")
            row["nanodollars"] = worst_case if dollars is None else round(dollars * NANO)
            bills[account] += row["nanodollars"]
            rows.append(row)
            stored.append(by_order[order])
        if rows:
            connection.execute(self._store_reply, rows)
            connection.execute(_BILL, [{"payer": k, "amount": v} for k, v in bills.items()])
        return stored

    def _renew(self, holder: str) -> None:
        expires_at = self._database.now + self.lease_seconds
        with self._database.writing() as connection:
            connection.execute(leases.delete().where(leases.c.holder == holder))
            connection.execute(leases.insert().values(holder=holder, expires_at=expires_at))


def in_parts(items: Sequence[T], size: int = KEYS_A_QUERY) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _totals(connection: sa.Connection, *names: str) -> Counter[str]:
    totals: Counter[str] = Counter()
    for name in names:
        for state, total in connection.execute(_TOTALS, {"name": name}):
            totals[state] += int(total)
    return totals


def _untouched(connection: sa.Connection, orders: Sequence[Order]) -> list[Order]:
    """Orders with no question in flight, and no reply that their sender has not yet read."""
    states: Counter[tuple[str, str]] = Counter()
    for part in in_parts([key for order in orders for key in order.questions]):
        states.update((key, state) for key, state in connection.execute(_STATES, {"keys": part}))
    return [
        order
        for order in orders
        if all(
            not states[key, OPEN] and states[key, ANSWERED] == seen
            for key, seen in order.questions.items()
        )
    ]


def _write_down(
    connection: sa.Connection, account: Account, holder: str, orders: Sequence[Order]
) -> None:
    shared = {"account": account.name, "model": account.model, "holder": holder, "state": OPEN}
    connection.execute(
        requests.insert(),
        [
            {"id": o.id, "nanodollars": round(o.worst_case * NANO), "max_tokens": o.max_tokens}
            | shared
            for o in orders
        ],
    )
    connection.execute(
        questions.insert(),
        [
            {"key": key, "request": order.id, "slot": slot}
            for order in orders
            for slot, key in enumerate(order.questions)
        ],
    )
