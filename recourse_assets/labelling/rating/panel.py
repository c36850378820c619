"""Which pair each rater is asked next."""

import threading
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from recourse_assets.config.labellers import RatersLabeller
from recourse_assets.labelling.rating.questions import Question
from recourse_assets.labelling.store.ratings import Rating, Ratings
from recourse_assets.storage.fingerprints import fingerprint


class Turn(NamedTuple):
    question: Question | None
    """None when no pair is left for them."""
    answers: list[Rating]
    """Theirs so far, oldest first."""


class Panel:
    """The answers are all in the store. It remembers only which pair each rater has open."""

    def __init__(
        self, settings: RatersLabeller, questions: Iterable[Question], ratings: Ratings
    ) -> None:
        self.settings, self._ratings = settings, ratings
        self.questions = {each.key: each for each in questions}
        self._open: dict[str, str | None] = {}
        self._lock = threading.Lock()

    def answers(self) -> list[Rating]:
        return [each for each in self._ratings.standing() if each.rater in self.settings.raters]

    def turn(self, rater: str) -> Turn:
        with self._lock:
            answers = self.answers()
            own = [each for each in answers if each.rater == rater]
            done, pair = {each.pair for each in own}, self._open.get(rater)
            if pair not in self.questions or pair in done:
                pair = self._open[rater] = self._next(rater, done, answers)
        return Turn(self._as_shown(rater, pair) if pair else None, own)

    def answer(self, rater: str, pair: str, harder: str) -> None:
        self._ratings.give(rater, pair, harder, self._as_shown(rater, pair).model_dump_json())

    def undo(self, rater: str, pair: str) -> None:
        """They are asked it again."""
        with self._lock:
            self._ratings.withdraw(rater, pair)
            self._open[rater] = pair

    def _next(self, rater: str, done: set[str], answers: list[Rating]) -> str | None:
        """Another's pair while too few of theirs are shared, else the first that nobody has."""
        answered = Counter(each.pair for each in answers if each.rater != rater)
        taken = answered + Counter(
            pair for who, pair in self._open.items() if who != rater and pair
        )
        left = [pair for pair in self.questions if pair not in done]
        too_few = len(done & answered.keys()) < self.settings.overlap * (len(done) + 1)
        if too_few and (shared := [pair for pair in left if pair in taken]):
            # The most taken, so that any two raters come to have pairs in common.
            return max(shared, key=taken.__getitem__)
        # Another's open pair comes last: they may have walked away from it.
        unanswered = (pair for pair in left if pair not in answered)
        return min(unanswered, key=taken.__contains__, default=None)

    def _as_shown(self, rater: str, pair: str) -> Question:
        """Each rater has their own order, so that a shared liking for a side is no agreement."""
        question = self.questions[pair]
        return min(question, question.mirrored(), key=lambda each: fingerprint(rater, each.text))
