"""The state of one purchase: which questions are still due, and what has been used so far."""

import time
from collections.abc import Callable, Sequence

from recourse_assets.errors import RecourseError
from recourse_assets.labelling.answers import Answer, Usage, stored_answers
from recourse_assets.labelling.prices import price_of, worst_case
from recourse_assets.labelling.questions import Questions
from recourse_assets.labelling.replies import read_reply
from recourse_assets.labelling.store import LabelStore
from recourse_assets.labelling.store.database import StoreError
from recourse_assets.labelling.store.records import Account, Order, Receipt
from recourse_assets.labelling.throttle import Throttle

Progress = Callable[[int, int], None]
REJECTIONS_TO_STOP = 20
LEASES_OF_PATIENCE = 3


class Backlog:
    def __init__(
        self, name: str, questions: Questions, store: LabelStore, progress: Progress
    ) -> None:
        self.name, self.questions, self.store = name, questions, store
        self.labeller = questions.labeller
        self.account = Account(name, self.labeller.model, self.labeller.max_usd)
        self.sending = Throttle(self.labeller.concurrency, self.labeller.retries)
        self.collecting = Throttle(1, self.labeller.retries)
        self.usage = Usage()
        self.last_fault = ""
        self._progress = progress
        self._at_start, _ = stored_answers(questions, store)
        self._answers = dict(self._at_start)
        self.due = dict.fromkeys(
            key for key, answer in self._answers.items() if answer.is_due(self.labeller.attempts)
        )
        self.cache_hits = sum(answer.value is not None for answer in self._answers.values())
        self._any_served = any(a.replies > a.free_failures for a in self._answers.values())
        self._rejections: list[str] = []
        self.report()

    def orders(self) -> list[Order]:
        """Requests for the due questions that are not waiting in a batch."""
        waiting = self.store.batches.holding(list(self.due))
        price = price_of(self.name, self.labeller)
        return [
            Order(
                {key: self._answers[key].replies for key in pack},
                worst_case(price, self.questions, pack),
            )
            for pack in self.questions.packs([key for key in self.due if key not in waiting])
        ]

    def refresh(self) -> None:
        """Take in what batches and other processes have stored."""
        answers, _ = stored_answers(self.questions, self.store, list(self.due))
        for key, answer in answers.items():
            if answer.replies > self._answers[key].replies:
                self._update(key, answer)
        self.report()

    def settle(
        self,
        receipts: Sequence[Receipt],
        unbilled: Sequence[Order] = (),
        lost: Sequence[Order] = (),
    ) -> None:
        """Store replies. They are paid for, so hold on to them while the database restarts."""
        ledger = self.store.ledger
        deadline = time.monotonic() + LEASES_OF_PATIENCE * ledger.lease_seconds
        while True:
            try:
                stored = ledger.settle(receipts, unbilled=unbilled, lost=lost)
                break
            except StoreError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(ledger.lease_seconds / 10)
        for receipt in stored:
            self.usage.add(receipt.input_tokens, receipt.output_tokens, receipt.dollars or 0)

    def note(self, order: Order, receipt: Receipt) -> None:
        """Take in a reply that this process has just stored."""
        packed = self.labeller.pairs_per_request > 1
        for slot, key in enumerate(order.questions):
            reading = read_reply(receipt.body, self.questions.task, slot, packed=packed)
            self._update(key, self._answers[key].after(reading))

    def report(self) -> None:
        self._progress(len(self._answers) - len(self.due), len(self._answers))

    def stop_if_all_rejected(self) -> None:
        """One rejected request is a bad pair. Nothing but rejections is a bad setting."""
        enough = len(self._rejections) >= (REJECTIONS_TO_STOP if self.due else 1)
        if enough and not self._any_served:
            raise self.error(
                f"The API served none of the requests ({self._rejections[-1]}). Check that the "
                "model takes the labeller's effort, thinking, temperature and max_tokens."
            )

    def error(self, message: str) -> RecourseError:
        return RecourseError(f"Labeller {self.name!r} ({self.labeller.model}): {message}")

    def _update(self, key: str, answer: Answer) -> None:
        self._answers[key] = answer
        if answer.replies > answer.free_failures:
            self._any_served = True
        else:
            self._rejections.append(answer.reason)
        if not self._is_due(key):
            self.due.pop(key, None)

    def _is_due(self, key: str) -> bool:
        """Free failures get a fresh allowance in each run, and billed ones never do."""
        answer, attempts = self._answers[key], self.labeller.attempts
        free_failures = answer.free_failures - self._at_start[key].free_failures
        return answer.is_due(attempts) and free_failures < attempts
