"""Buying answers one request at a time, many at once.

Threads only talk to the API. The calling thread claims and stores, so replies that arrive
together share a transaction, and a request keeps its place until its reply is safe.
"""

import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass

from anthropic import Anthropic

from recourse_assets.labelling.api import API_ERRORS, ClientPerThread, Fault, fault_of
from recourse_assets.labelling.backlog import Backlog
from recourse_assets.labelling.prices import price_of
from recourse_assets.labelling.replies import error_receipt, receipt_for
from recourse_assets.labelling.store.records import Grant, Order, Receipt

LONGEST_WAIT = 1.0


@dataclass(frozen=True)
class _Outcome:
    order: Order
    sent_at: float
    receipt: Receipt | None
    fault: Fault | None = None


def send_live(client: Anthropic, backlog: Backlog, orders: list[Order]) -> Grant:
    """Offer each order once. Returns the store's last word on the cap."""
    ledger, throttle = backlog.store.ledger, backlog.sending
    queue = deque(orders)
    flying: set[Future[_Outcome]] = set()
    grant = Grant()
    with (
        closing(ClientPerThread(client)) as clients,
        ledger.lease() as holder,
        ThreadPoolExecutor(backlog.labeller.concurrency) as pool,
    ):
        try:
            while flying or (queue and not throttle.gave_up):
                room = 0 if throttle.pause or throttle.gave_up else throttle.limit - len(flying)
                if queue and room > 0:
                    offered = [queue.popleft() for _ in range(min(room, len(queue)))]
                    grant = ledger.claim(backlog.account, holder, offered)
                    flying.update(pool.submit(_ask, clients, backlog, o) for o in grant.orders)
                    backlog.usage.requests += len(grant.orders)
                    queue.extendleft(reversed(grant.deferred))
                    if grant.deferred and not flying:
                        break
                    if not grant.deferred and len(grant.orders) < len(offered):
                        continue  # another process has some of these, so there is room left
                if not flying:
                    time.sleep(min(throttle.pause, LONGEST_WAIT))
                    continue
                landed, _ = wait(flying, throttle.pause or LONGEST_WAIT, FIRST_COMPLETED)
                outcomes = _store(backlog, landed)
                flying -= landed
                _learn_from(backlog, outcomes)
        finally:
            # Whatever ended the loop, the requests in flight are paid for.
            _store(backlog, wait(flying).done)
    return grant


def _ask(clients: ClientPerThread, backlog: Backlog, order: Order) -> _Outcome:
    request, sent_at = backlog.questions.request(list(order.questions)), time.monotonic()
    # The SDK no longer has an argument for it, though older models still take one.
    extra = {"temperature": request.pop("temperature")} if "temperature" in request else None
    try:
        reply = clients.mine().messages.with_raw_response.create(**request, extra_body=extra)
    except API_ERRORS as error:
        fault = fault_of(error)
        rejection = error_receipt(order.id, "invalid_request_error", fault.explanation)
        return _Outcome(order, sent_at, rejection if fault.kind == "rejected" else None, fault)
    price = price_of(backlog.name, backlog.labeller)
    return _Outcome(order, sent_at, receipt_for(order.id, reply.read(), price, reply.request_id))


def _store(backlog: Backlog, landed: set[Future[_Outcome]]) -> list[_Outcome]:
    outcomes = [future.result() for future in landed]
    unanswered = [(o.order, o.fault.kind) for o in outcomes if o.fault and not o.receipt]
    if outcomes:
        backlog.settle(
            [outcome.receipt for outcome in outcomes if outcome.receipt],
            unbilled=[order for order, kind in unanswered if kind != "lost"],
            lost=[order for order, kind in unanswered if kind == "lost"],
        )
    return outcomes


def _learn_from(backlog: Backlog, outcomes: list[_Outcome]) -> None:
    for outcome in outcomes:
        if outcome.receipt:
            backlog.note(outcome.order, outcome.receipt)
            backlog.sending.succeeded()
        elif outcome.fault and outcome.fault.kind == "fatal":
            raise backlog.error(outcome.fault.explanation)
        elif outcome.fault:
            backlog.last_fault = outcome.fault.explanation
            backlog.sending.failed(outcome.sent_at, outcome.fault.retry_after)
    backlog.stop_if_all_rejected()
    backlog.report()
