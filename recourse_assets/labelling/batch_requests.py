"""Buying answers through Message Batches.

A batch is written down before it is sent and its id as soon as that is known, so any later run
can collect it. Each request's `custom_id` is its id in the label store.
"""

import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from recourse_assets.config.labellers import Price
from recourse_assets.labelling.backlog import Backlog
from recourse_assets.labelling.prices import price_of
from recourse_assets.labelling.providers.interface import ApiFault, BatchApi
from recourse_assets.labelling.replies import error_receipt, receipt_for
from recourse_assets.labelling.store.ledger import in_parts
from recourse_assets.labelling.store.records import Batch, Grant, Order
from recourse_assets.labelling.throttle import Throttle

# Well inside the API's limits, and small enough to keep memory and each transaction modest.
MAX_REQUESTS = 5000
MAX_BYTES = 30_000_000
RESULTS_A_TRANSACTION = 500
CLOCK_SKEW_SECONDS = 3600
RESULTS_KEPT_SECONDS = 29 * 86400


def send_batches(api: BatchApi, backlog: Backlog, orders: list[Order]) -> Grant:
    """Submit the orders. Returns the store's last word on the cap."""
    ledger, grant = backlog.store.ledger, Grant()
    price = price_of(backlog.name, backlog.labeller)
    largest = max(backlog.questions.prompt_bytes(list(order.questions)) for order in orders)
    for part in in_parts(orders, min(MAX_REQUESTS, MAX_BYTES // largest)):
        with ledger.lease() as holder:
            grant = ledger.claim(backlog.account, holder, part, (price.input, price.output))
            if grant.orders:
                _submit(api, backlog, holder, grant.orders)
        if grant.deferred or backlog.sending.pause:
            break
    return grant


def collect_batch(api: BatchApi, backlog: Backlog, batch: Batch) -> None:
    """Store the batch's results if it has ended."""
    time.sleep(backlog.collecting.pause)
    with _bearing_faults(backlog, backlog.collecting) as faults:
        if batch.provider_id is None:
            if batch.abandoned:
                _trace(api, backlog, batch)
        elif api.has_ended(batch.provider_id):
            _download(api, backlog, batch, batch.provider_id)
    for fault in faults:
        if time.time() - batch.created_at > RESULTS_KEPT_SECONDS and fault.status in (None, 404):
            backlog.store.batches.write_off(batch.holder)
        elif fault.status == 404:
            if not backlog.store.batches.is_waiting(batch.holder):
                return  # another process has collected and deleted it
            raise backlog.error(
                f"The API doesn't know the unfinished batch {batch.provider_id}. Run with the "
                "key, workspace and base_url that sent it, so that its answers aren't bought again."
            )
        else:
            raise backlog.error(fault.explanation)


def delete_collected(api: BatchApi, backlog: Backlog) -> None:
    """A batch holds rows of the table, and the provider would keep it for a month."""
    for provider_id in backlog.store.batches.collected(backlog.account.names):
        try:
            api.delete(provider_id)
        except ApiFault as fault:
            if fault.status != 404:
                warnings.warn(
                    f"The collected batch {provider_id} could not be deleted "
                    f"({fault.explanation}). The next purchase will try again.",
                    stacklevel=1,
                )
                return
        backlog.store.batches.forget(provider_id)


def _submit(api: BatchApi, backlog: Backlog, holder: str, orders: Sequence[Order]) -> None:
    requests = {order.id: backlog.questions.request(list(order.questions)) for order in orders}
    with _bearing_faults(backlog, backlog.sending) as faults:
        try:
            provider_id = api.create(requests)
        except ApiFault as error:
            # After a server error or silence the batch may exist; `_trace` will find out.
            if error.kind != "lost" and error.status != 500:
                backlog.store.batches.withdraw(holder)
            raise
        if provider_id:
            backlog.store.batches.confirm(holder, provider_id)
        backlog.usage.requests += len(orders)
    for fault in faults:
        raise backlog.error(fault.explanation)


def _trace(api: BatchApi, backlog: Backlog, batch: Batch) -> None:
    """Find a batch whose id never reached the store, or else establish that there is none.

    Batches have no name, so one is known by its size and, once it ends, by its `custom_id`s.
    """
    batches, undecided = backlog.store.batches, False
    known = batches.known_ids()
    for other in api.made_since(batch.created_at - CLOCK_SKEW_SECONDS):
        if other.id in known or other.size != batch.size:
            continue
        if not other.ended:
            undecided = True
            continue
        first = next(api.results(other.id), None)
        if first and batches.holder_of(first.order) == batch.holder:
            batches.confirm(batch.holder, other.id)
            return
    if not undecided:
        batches.withdraw(batch.holder)


def _download(api: BatchApi, backlog: Backlog, batch: Batch, provider_id: str) -> None:
    price = Price(input=batch.input_price, output=batch.output_price)
    results, received, fatal = api.results(provider_id), 0, None
    while part := list(islice(results, RESULTS_A_TRANSACTION)):
        backlog.settle(
            [
                receipt_for(order, body, price, provider_id) if body else error_receipt(order, *why)
                for order, body, why, _ in part
            ]
        )
        fatal = next((result.fatal for result in part if result.fatal), fatal)
        received += len(part)
    delete_collected(api, backlog)
    if fatal:
        raise backlog.error(fatal)
    if received < batch.size:
        raise ApiFault("lost", f"{provider_id} gave {received} of its {batch.size} results")


@contextmanager
def _bearing_faults(backlog: Backlog, throttle: Throttle) -> Iterator[list[ApiFault]]:
    """Back off after a passing fault, and leave any other in the list."""
    lasting: list[ApiFault] = []
    sent_at = time.monotonic()
    try:
        yield lasting
    except ApiFault as fault:
        if fault.kind in ("fatal", "rejected"):
            lasting.append(fault)
        else:
            backlog.last_fault = fault.explanation
            throttle.failed(sent_at, fault.retry_after)
    else:
        throttle.succeeded()
