"""Buying answers through Message Batches.

A batch is written down before it is sent and its id as soon as that is known, so any later run
can collect it. Each request's `custom_id` is its id in the label store.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, takewhile
from typing import Any

import httpx2
from anthropic import Anthropic

from recourse_assets.config.labellers import Price
from recourse_assets.labelling.api import API_ERRORS, ApiFault, fatal_advice, fault_of
from recourse_assets.labelling.backlog import Backlog
from recourse_assets.labelling.prices import price_of
from recourse_assets.labelling.replies import error_in, error_receipt, receipt_for
from recourse_assets.labelling.store.ledger import in_parts
from recourse_assets.labelling.store.records import Batch, Grant, Order
from recourse_assets.labelling.throttle import Throttle

# Well inside the API's limits, and small enough to keep memory and each transaction modest.
MAX_REQUESTS = 5000
MAX_BYTES = 30_000_000
RESULTS_A_TRANSACTION = 500
CLOCK_SKEW_SECONDS = 3600
RESULTS_KEPT_SECONDS = 29 * 86400


def send_batches(client: Anthropic, backlog: Backlog, orders: list[Order]) -> Grant:
    """Submit the orders. Returns the store's last word on the cap."""
    ledger, grant = backlog.store.ledger, Grant()
    price = price_of(backlog.name, backlog.labeller)
    largest = max(backlog.questions.prompt_bytes(list(order.questions)) for order in orders)
    for part in in_parts(orders, min(MAX_REQUESTS, MAX_BYTES // largest)):
        with ledger.lease() as holder:
            grant = ledger.claim(backlog.account, holder, part, (price.input, price.output))
            if grant.orders:
                _submit(client, backlog, holder, grant.orders)
        if grant.deferred or backlog.sending.pause:
            break
    return grant


def collect_batch(client: Anthropic, backlog: Backlog, batch: Batch) -> None:
    """Store the batch's results if it has ended."""
    time.sleep(backlog.collecting.pause)
    with _bearing_faults(backlog, backlog.collecting) as faults:
        if batch.provider_id is None:
            if batch.abandoned:
                _trace(client, backlog, batch)
        elif _has_ended(client.messages.batches.retrieve(batch.provider_id)):
            _download(client, backlog, batch, batch.provider_id)
    for fault in faults:
        if time.time() - batch.created_at > RESULTS_KEPT_SECONDS and fault.status in (None, 404):
            backlog.store.batches.write_off(batch.holder)
        elif fault.status == 404:
            raise backlog.error(
                f"The API doesn't know the unfinished batch {batch.provider_id}. Run with the "
                "key and base_url that sent it, so that its answers aren't bought again."
            )
        else:
            raise backlog.error(fault.explanation)


def _submit(client: Anthropic, backlog: Backlog, holder: str, orders: Sequence[Order]) -> None:
    requests: Any = [
        {"custom_id": order.id, "params": backlog.questions.request(list(order.questions))}
        for order in orders
    ]
    with _bearing_faults(backlog, backlog.sending) as faults:
        try:
            batch = client.messages.batches.create(requests=requests)
        except API_ERRORS as error:
            # After a server error or silence the batch may exist; `_trace` will find out.
            fault = fault_of(error)
            if fault.kind != "lost" and fault.status != 500:
                backlog.store.batches.withdraw(holder)
            raise
        if provider_id := getattr(batch, "id", None):
            backlog.store.batches.confirm(holder, provider_id)
        backlog.usage.requests += len(orders)
    for fault in faults:
        raise backlog.error(fault.explanation)


def _trace(client: Anthropic, backlog: Backlog, batch: Batch) -> None:
    """Find a batch whose id never reached the store, or else establish that there is none.

    Batches have no name, so one is known by its size and, once it ends, by its `custom_id`s.
    """
    batches, undecided = backlog.store.batches, False
    known, earliest = batches.known_ids(), batch.created_at - CLOCK_SKEW_SECONDS
    newest_first = client.messages.batches.list(limit=100)
    for other in takewhile(lambda b: b.created_at.timestamp() >= earliest, newest_first):
        counts = other.request_counts
        size = counts.processing + counts.succeeded + counts.errored
        if other.id in known or size + counts.canceled + counts.expired != batch.size:
            continue
        if not _has_ended(other):
            undecided = True
            continue
        results = client.messages.batches.results(other.id)
        first = next(iter(results), None)
        results.close()
        if first and batches.holder_of(first.custom_id) == batch.holder:
            batches.confirm(batch.holder, other.id)
            return
    if not undecided:
        batches.withdraw(batch.holder)


def _download(client: Anthropic, backlog: Backlog, batch: Batch, provider_id: str) -> None:
    price = Price(input=batch.input_price, output=batch.output_price)
    results, received, fatal = iter(client.messages.batches.results(provider_id)), 0, None
    while part := list(islice(results, RESULTS_A_TRANSACTION)):
        receipts = []
        for line in part:
            match line.to_dict(warnings=False):
                case {"custom_id": str(order), "result": {"type": "succeeded", "message": message}}:
                    body = json.dumps(message, default=str).encode()
                    receipts.append(receipt_for(order, body, price, provider_id))
                case {"custom_id": str(order), "result": {"type": str(end), **rest}}:
                    kind, said = error_in(rest.get("error")) if end == "errored" else (end, end)
                    receipts.append(error_receipt(order, kind, said))
                    if advice := fatal_advice(kind, said):
                        fatal = f"{advice} ({said})"
        backlog.settle(receipts)
        received += len(receipts)
    if fatal:
        raise backlog.error(fatal)
    if received < batch.size:
        raise httpx2.ReadError(f"{provider_id} gave {received} of its {batch.size} results")


def _has_ended(reply: object) -> bool:
    """The SDK passes on whatever came with a 200, a proxy's page included."""
    return getattr(reply, "processing_status", None) == "ended"


@contextmanager
def _bearing_faults(backlog: Backlog, throttle: Throttle) -> Iterator[list[ApiFault]]:
    """Back off after a passing fault, and leave any other in the list."""
    lasting: list[ApiFault] = []
    sent_at = time.monotonic()
    try:
        yield lasting
    except API_ERRORS as error:
        fault = fault_of(error)
        if fault.kind in ("fatal", "rejected"):
            lasting.append(fault)
        else:
            backlog.last_fault = fault.explanation
            throttle.failed(sent_at, fault.retry_after)
    else:
        throttle.succeeded()
