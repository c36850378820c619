"""The Redis server that carries steps to workers, and knows which workers are alive.

A worker acknowledges a step only once it has stored the result. Until then Kombu lists the
message with the time of its delivery, and any worker puts it back in the queue when that time is
SILENCE_SECONDS old. A live worker keeps moving the time forward, however long its step takes.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import redis

from recourse_assets.errors import RecourseError
from recourse_assets.storage.locations import BROKER

SILENCE_SECONDS = 30
BEAT_SECONDS = 3
REPLY_SECONDS = 10
MEMORY = timedelta(days=1)
_WORKERS, _DELIVERIES, _RUN = "recourse:workers", "recourse:deliveries", "recourse:run:{}"
# Celery prefers these to the settings that it is given.
_OVERRIDES = ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND")


class Broker:
    def __init__(self, url: str) -> None:
        self._url = url
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("redis", "rediss") or not parts.hostname:
                raise ValueError
            self.place = f"{parts.hostname}:{parts.port or 6379}"
            self._redis = redis.Redis.from_url(
                url, socket_timeout=REPLY_SECONDS, socket_connect_timeout=REPLY_SECONDS
            )
        except ValueError:
            raise RecourseError(
                f"{BROKER} is not a Redis URL. Use redis://:PASSWORD@HOST:PORT/0, with any "
                "punctuation in the password percent-encoded."
            ) from None

    @contextmanager
    def reachable(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise RecourseError(
                f"The broker at {self.place} can't be used: {str(error).rstrip('.')}. "
                f"Start it, or correct {BROKER}."
            ) from None

    def workers(self) -> int:
        with self.reachable():
            return self._redis.zcount(_WORKERS, time.time() - SILENCE_SECONDS, "+inf")

    def beat(self, worker: str, deliveries: Iterable[str]) -> None:
        """Say that `worker` is alive, and still has these messages in hand."""
        now = time.time()
        with self.reachable():
            self._redis.zadd(_WORKERS, {worker: now})
            self._redis.zremrangebyscore(_WORKERS, 0, now - SILENCE_SECONDS)
            for tag in deliveries:
                self._redis.zadd(_DELIVERIES, {tag: now}, xx=True)

    def leave(self, worker: str) -> None:
        with self.reachable():
            self._redis.zrem(_WORKERS, worker)

    def remember(self, run_id: str) -> None:
        with self.reachable():
            self._redis.set(_RUN.format(run_id), 1, ex=MEMORY)

    def require_memory_of(self, run_id: str) -> None:
        with self.reachable():
            if not self._redis.expire(_RUN.format(run_id), MEMORY):
                raise RecourseError(
                    f"The broker at {self.place} has lost this run's steps, as after a restart. "
                    "Run again to resume."
                )

    def celery_arguments(self) -> dict[str, Any]:
        """For Dagster's CeleryExecutor, which would otherwise call RabbitMQ on this machine."""
        for name in _OVERRIDES:
            os.environ.pop(f"CELERY_{name}", None)
        settings = {
            "accept_content": ["json"],
            "task_serializer": "json",
            "result_serializer": "json",
            "result_expires": MEMORY,
            "task_acks_late": True,
            "worker_prefetch_multiplier": 1,
            "worker_enable_remote_control": False,
            "worker_redirect_stdouts": False,
            "worker_cancel_long_running_tasks_on_connection_loss": False,
            "broker_connection_retry_on_startup": True,
            "redis_socket_timeout": REPLY_SECONDS,
            "redis_socket_connect_timeout": REPLY_SECONDS,
            "broker_transport_options": {
                "max_retries": 3,
                "visibility_timeout": SILENCE_SECONDS,
                "unacked_index_key": _DELIVERIES,
                "unacked_restore_interval": BEAT_SECONDS,
                "unacked_restore_throttle": 1,
                # A worker may die while it holds the lock for putting messages back.
                "unacked_mutex_expire": REPLY_SECONDS,
            },
        }
        return {"broker": self._url, "backend": self._url, "config_source": settings}
