"""Getting every question answered, in rounds, alongside any other process that does the same."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from recourse_assets.labelling.backlog import Backlog, Progress
from recourse_assets.labelling.batch_requests import collect_batch, delete_collected, send_batches
from recourse_assets.labelling.live_requests import send_live
from recourse_assets.labelling.prices import price_of
from recourse_assets.labelling.questions import Questions
from recourse_assets.labelling.store import LabelStore
from recourse_assets.labelling.store.records import Grant, Order

FIRST_WAIT = 0.05
LONGEST_WAIT_FOR_OTHERS = 0.5
LONGEST_WAIT_FOR_BATCHES = 60.0


@dataclass(frozen=True)
class Purchase:
    """What one call sent and used. `stopped` says how to go on, if it reached the cap."""

    requests: int = 0
    cache_hits: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0
    stopped: str | None = None


def buy(
    name: str, questions: Questions, store: LabelStore, progress: Progress, buyers: int = 1
) -> Purchase:
    """If every answer is stored, this needs no key, no price and no network."""
    backlog = Backlog(name, questions, store, progress, buyers)
    stopped = None
    if backlog.due:
        price_of(name, questions.labeller)  # without a price, stop before asking for a key
        stopped = _work_through(backlog)
    return Purchase(cache_hits=backlog.cache_hits, stopped=stopped, **vars(backlog.usage))


def _work_through(backlog: Backlog) -> str | None:
    labeller, store, wait = backlog.labeller, backlog.store, FIRST_WAIT
    with (
        backlog.questions.provider.connect(backlog.name) as api,
        ThreadPoolExecutor(labeller.concurrency) as pool,
    ):
        if api.batches:
            delete_collected(api.batches, backlog)
        while backlog.due and not (backlog.sending.gave_up or backlog.collecting.gave_up):
            before = backlog.usage.requests, len(backlog.due)
            time.sleep(backlog.sending.pause)
            store.ledger.recover()
            orders = backlog.orders()
            if not orders:
                grant = Grant()
            elif labeller.batch and api.batches:
                grant = send_batches(api.batches, backlog, orders)
            else:
                grant = send_live(api, pool, backlog, orders)
            if grant.at_cap:
                return _how_to_go_on(backlog, grant.deferred[0])
            short_of_money = backlog.account.names if grant.deferred else ()
            batches = store.batches.unfinished(list(backlog.due), short_of_money)
            for batch in batches:
                if not api.batches:
                    raise backlog.error(
                        f"The batch {batch.provider_id} is unfinished. First run with the settings "
                        "that sent it, so that its answers aren't bought again."
                    )
                collect_batch(api.batches, backlog, batch)
            backlog.refresh()
            backlog.stop_if_hopeless()
            if (backlog.usage.requests, len(backlog.due)) != before:
                wait = FIRST_WAIT
            else:
                time.sleep(wait)
                longest = LONGEST_WAIT_FOR_BATCHES if batches else LONGEST_WAIT_FOR_OTHERS
                wait = min(1.5 * wait, longest)
    # A few requests that always fail are bad pairs, and stay unanswered. More is an outage.
    if len(backlog.due) > labeller.max_failures * len(backlog.questions.cases):
        raise backlog.error(
            f"The API failed {labeller.retries + 1} times in a row, last with "
            f"{backlog.last_fault}. All that was bought is kept; run again to go on."
        )
    return None


def _how_to_go_on(backlog: Backlog, refused: Order) -> str:
    name, spending = backlog.name, backlog.store.ledger.spending(*backlog.account.names)
    doubt = ""
    if spending.unconfirmed:
        doubt = f" (${spending.unconfirmed:,.4f} of it for requests that got no reply)"
    return (
        f"Labeller {name!r} stopped at its cap: it has spent ${spending.spent:,.4f}{doubt} of "
        f"max_usd = {backlog.account.cap:g}, and the next request could cost "
        f"${refused.worst_case:,.4f}. All that was bought is kept. To go on, see what the rest "
        f"costs with `recourse estimate`, raise max_usd in [labellers.{name}] and run again."
    )
