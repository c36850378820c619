"""How many requests may be in flight, and when to stop trying."""

import random
import time

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 60.0
LONGEST_RETRY_AFTER = 600.0


class Throttle:
    """Halves the concurrency at a fault and wins it back slowly, as TCP does.

    Requests that were in flight together fail together, so they count as one setback.
    """

    def __init__(self, concurrency: int, retries: int) -> None:
        self._most, self._retries = concurrency, retries
        self._limit = float(concurrency)
        self._setbacks = 0  # since the last success
        self._last_setback = self._resume_at = -float("inf")
        self._jitter = random.Random()

    @property
    def limit(self) -> int:
        return int(self._limit)

    @property
    def pause(self) -> float:
        """Seconds until the next request may go."""
        return max(0.0, self._resume_at - time.monotonic())

    @property
    def gave_up(self) -> bool:
        return self._setbacks > self._retries

    def succeeded(self) -> None:
        self._setbacks = 0
        self._limit = min(self._most, self._limit + 1 / self._limit)

    def failed(self, sent_at: float, retry_after: float | None) -> None:
        now, pause = time.monotonic(), 0.0
        if sent_at >= self._last_setback:
            self._last_setback = now
            self._limit = max(1.0, self._limit / 2)
            longest = min(LONGEST_PAUSE, FIRST_PAUSE * 2 ** min(self._setbacks, 20))
            pause = longest * self._jitter.uniform(0.75, 1)
            self._setbacks += 1
        if retry_after is not None and retry_after > 0:
            pause = min(retry_after, LONGEST_RETRY_AFTER)
        self._resume_at = max(self._resume_at, now + pause)
