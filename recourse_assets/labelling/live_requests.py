"""Buying answers one request at a time, many at once.

Threads only talk to the API. The calling thread claims and stores, so replies that arrive
together share a transaction, and a request keeps its place until its reply is safe.
"""

import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass

from recourse_assets.labelling.backlog import Backlog
from recourse_assets.labelling.prices import price_of
from recourse_assets.labelling.providers.interface import ApiFault, Connection
from recourse_assets.labelling.replies import error_receipt, receipt_for
from recourse_assets.labelling.store.records import Grant, Order, Receipt

LONGEST_WAIT = 1.0


@dataclass(frozen=True)
class _Attempt:
    order: Order
    sent_at: float
    receipt: Receipt | None
    fault: ApiFault | None = None


def send_live(api: Connection, pool: Executor, backlog: Backlog, orders: list[Order]) -> Grant:
    """Offer each order once. Returns the store's last word on the cap."""
    ledger, throttle = backlog.store.ledger, backlog.sending
    queue = deque(orders)
    in_flight: set[Future[_Attempt]] = set()
    grant = Grant()
    with ledger.lease() as holder:
        try:
            while in_flight or (queue and not throttle.gave_up):
                limit = min(throttle.limit, max(1, backlog.room))
                room = 0 if throttle.pause or throttle.gave_up else limit - len(in_flight)
                if queue and room > 0:
                    offered = [queue.popleft() for _ in range(min(room, len(queue)))]
                    grant = ledger.claim(backlog.account, holder, offered)
                    in_flight.update(pool.submit(_ask, api, backlog, o) for o in grant.orders)
                    backlog.usage.requests += len(grant.orders)
                    queue.extendleft(reversed(grant.deferred))
                    if grant.deferred and not in_flight:
                        break
                    if not grant.deferred and len(grant.orders) < len(offered):
                        continue  # another process has some of these, so there is room left
                if not in_flight:
                    time.sleep(min(throttle.pause, LONGEST_WAIT))
                    continue
                finished, _ = wait(in_flight, throttle.pause or LONGEST_WAIT, FIRST_COMPLETED)
                attempts = _store(backlog, finished)
                in_flight -= finished
                _learn_from(backlog, attempts)
        finally:
            # Whatever ended the loop, the requests in flight are paid for.
            _store(backlog, wait(in_flight).done)
    return grant


def _ask(api: Connection, backlog: Backlog, order: Order) -> _Attempt:
    request, sent_at = backlog.questions.request(list(order.questions)), time.monotonic()
    try:
        body, request_id = api.send(request)
    except ApiFault as fault:
        rejection = error_receipt(order.id, "invalid_request_error", fault.explanation)
        return _Attempt(order, sent_at, rejection if fault.kind == "rejected" else None, fault)
    price = price_of(backlog.name, backlog.labeller)
    return _Attempt(order, sent_at, receipt_for(order.id, body, price, request_id))


def _store(backlog: Backlog, finished: set[Future[_Attempt]]) -> list[_Attempt]:
    attempts = [future.result() for future in finished]
    unanswered = [(o.order, o.fault.kind) for o in attempts if o.fault and not o.receipt]
    if attempts:
        backlog.settle(
            [attempt.receipt for attempt in attempts if attempt.receipt],
            unbilled=[order for order, kind in unanswered if kind != "lost"],
            lost=[order for order, kind in unanswered if kind == "lost"],
        )
    return attempts


def _learn_from(backlog: Backlog, attempts: list[_Attempt]) -> None:
    for attempt in attempts:
        if attempt.receipt:
            backlog.note(attempt.order, attempt.receipt)
            backlog.sending.succeeded()
        elif attempt.fault and attempt.fault.kind == "fatal":
            raise backlog.error(attempt.fault.explanation)
        elif attempt.fault:
            backlog.last_fault = attempt.fault.explanation
            backlog.sending.failed(attempt.sent_at, attempt.fault.retry_after)
    backlog.stop_if_hopeless()
    backlog.report()
