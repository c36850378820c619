"""What the label store holds for a set of questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from recourse_assets.labelling.questions import Questions
from recourse_assets.labelling.replies import FREE_FAILURES, Reading, read_reply
from recourse_assets.labelling.store import LabelStore
from recourse_assets.labelling.store.records import NANO


class Answer(NamedTuple):
    """The first usable reply to a question, and the causes of the unusable ones."""

    value: float | None = None
    reason: str = ""
    replies: int = 0
    failures: tuple[str, ...] = ()
    chances: tuple[float, ...] | None = None
    excused: int = 0
    """How many were cut off by a lower `max_tokens` than today's."""

    @property
    def free_failures(self) -> int:
        return sum(map(self.failures.count, FREE_FAILURES))

    def is_due(self, attempts: int) -> bool:
        """Whether it is worth asking (again). Only failures that were billed use up attempts."""
        used = len(self.failures) - self.free_failures - self.excused
        return self.value is None and used < attempts

    def after(self, reading: Reading, *, had_less_room: bool = False) -> "Answer":
        best = self if self.value is not None else reading
        failures = (*self.failures, reading.failure) if reading.failure else self.failures
        excused = self.excused + (had_less_room and reading.failure == "cut_off")
        return Answer(best.value, best.reason, self.replies + 1, failures, best.chances, excused)


@dataclass
class Usage:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0

    def add(self, input_tokens: int, output_tokens: int, dollars: float) -> None:
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens
        self.dollars += dollars


def stored_answers(
    questions: Questions, store: LabelStore, keys: Sequence[str] | None = None
) -> tuple[dict[str, Answer], Usage]:
    """An answer for each key (by default, all), and what the requests behind them used."""
    answers = dict.fromkeys(questions.cases if keys is None else keys, Answer())
    room = questions.labeller.tokens_allowed(1)
    usage, orders = Usage(), set()
    for reply in store.ledger.replies(list(answers)):
        reading = read_reply(reply.body, questions.form, reply.slot)
        so_far = answers[reply.question]
        answers[reply.question] = so_far.after(reading, had_less_room=reply.max_tokens < room)
        if reply.order not in orders:
            orders.add(reply.order)
            usage.add(reply.input_tokens, reply.output_tokens, reply.nanodollars / NANO)
    usage.requests = len(orders)
    return answers, usage
