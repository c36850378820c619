"""The state of one purchase: which questions are still due, and what has been used so far."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence

from recourse_assets.errors import RecourseError
from recourse_assets.labelling.accounts import former_names
from recourse_assets.labelling.answers import Answer, Usage, stored_answers
from recourse_assets.labelling.prices import price_of, worst_case
from recourse_assets.labelling.questions import Questions
from recourse_assets.labelling.replies import FREE_FAILURES, read_reply
from recourse_assets.labelling.store import LabelStore
from recourse_assets.labelling.store.database import StoreError
from recourse_assets.labelling.store.records import Account, Order, Receipt
from recourse_assets.labelling.throttle import Throttle

Progress = Callable[[int, int], None]
REJECTIONS_TO_STOP = 20
USELESS_REPLIES_TO_STOP = 20
MOST_ON_TRIAL = 40
"""Requests on trial, of all the buyers that start together."""
LEASES_OF_PATIENCE = 3

_REMEDIES = {
    "refused": "Try another model, or other instructions.",
    "cut_off": "Raise max_tokens above {max_tokens:,}, or lower effort.",
    "unreadable": "The model doesn't answer as it is asked to. Try a larger one or, with "
    'kind = "openai", reply = "token".',
}
_ASK_FOR_NO_REASONING = "Set reply = \"explanation\", which doesn't ask for the model's reasoning."


class Backlog:
    def __init__(
        self, name: str, questions: Questions, store: LabelStore, progress: Progress, buyers: int
    ) -> None:
        """`buyers` is how many such purchases start together, and so share one trial."""
        self.name, self.questions, self.store = name, questions, store
        self.labeller = questions.labeller
        formerly = former_names(name, store)
        self.account = Account(name, self.labeller.model, self.labeller.max_usd, formerly)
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
        self._useless: list[Answer] = []  # billed, since the last usable reply
        self._on_trial = True  # whatever is stored: a model may have begun to refuse since
        self._trial = max(1, min(USELESS_REPLIES_TO_STOP, MOST_ON_TRIAL // buyers))
        self.report()

    def orders(self) -> list[Order]:
        """Requests for the due questions that are not waiting in a batch."""
        waiting = self.store.batches.holding(list(self.due))
        price = price_of(self.name, self.labeller)
        packs = self.questions.packs([key for key in self.due if key not in waiting])
        if self.labeller.batch:
            in_batches = math.ceil(len(waiting) / self.labeller.pairs_per_request)
            packs = packs[: max(0, self.room - in_batches)]
        return [
            Order(
                {key: self._answers[key].replies for key in pack},
                worst_case(price, self.questions, pack),
                self.labeller.tokens_allowed(len(pack)),
            )
            for pack in packs
        ]

    @property
    def room(self) -> int:
        """How many requests may be under way. Few are, until a reply has been of use.

        A useless reply keeps its place until a usable one comes.
        """
        if self._only_bad_pairs_are_left or (self.labeller.batch and not self._on_trial):
            return len(self.due)
        afterwards = max(self.labeller.concurrency, USELESS_REPLIES_TO_STOP)
        return (self._trial if self._on_trial else afterwards) - self._useless_requests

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
        for slot, key in enumerate(order.questions):
            reading = read_reply(receipt.body, self.questions.form, slot)
            self._update(key, self._answers[key].after(reading))

    def report(self) -> None:
        self._progress(len(self._answers) - len(self.due), len(self._answers))

    def stop_if_hopeless(self) -> None:
        """One failure is a bad pair. Nothing but failures is a bad setting."""
        patience = self._trial if self._on_trial else USELESS_REPLIES_TO_STOP
        if self._useless_requests >= patience and not self._only_bad_pairs_are_left:
            raise self.error(self._why_useless())
        enough = len(self._rejections) >= (REJECTIONS_TO_STOP if self.due else 1)
        if enough and not self._any_served:
            raise self.error(
                f"The API served none of the requests ({self._rejections[-1]}). Check that the "
                "model takes the labeller's effort, thinking, temperature and max_tokens."
            )

    def error(self, message: str) -> RecourseError:
        return RecourseError(f"Labeller {self.name!r} ({self.labeller.model}): {message}")

    @property
    def _useless_requests(self) -> int:
        return len(self._useless) // self.labeller.pairs_per_request

    @property
    def _only_bad_pairs_are_left(self) -> bool:
        """The pairs that always fail gather at the end, and may have all their attempts."""
        works = self.cache_hits > 0 or not self._on_trial
        return works and len(self.due) <= self.labeller.max_failures * len(self._answers)

    def _why_useless(self) -> str:
        [(cause, _)] = Counter(answer.failures[-1] for answer in self._useless).most_common(1)
        said = next((answer.reason for answer in reversed(self._useless) if answer.reason), "")
        remedy = _REMEDIES[cause].format(max_tokens=self.labeller.tokens_allowed(1))
        if cause == "refused" and self.labeller.reply == "reasoning":
            remedy = _ASK_FOR_NO_REASONING
        return (
            f"Stopped after {self._useless_requests} replies in a row were of no use: "
            f"{cause.replace('_', ' ')}{f' ({said})' if said else ''}. {remedy}"
        )

    def _update(self, key: str, answer: Answer) -> None:
        self._answers[key] = answer
        if answer.value is not None:
            self._useless, self._on_trial = [], False
        elif answer.failures[-1] not in FREE_FAILURES:
            self._useless.append(answer)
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
