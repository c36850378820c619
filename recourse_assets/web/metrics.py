"""Counts and times for Prometheus. No label holds anything that a client wrote."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "recourse_requests", "Requests answered.", ["route", "code"], registry=registry
        )
        self._seconds = Histogram(
            "recourse_request_seconds",
            "Time taken to answer.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._advice = Counter(
            "recourse_advice", "People advised through the API.", ["status"], registry=registry
        )

    def count_request(self, route: str, code: int, seconds: float) -> None:
        self._requests.labels(route, code).inc()
        self._seconds.labels(route).observe(seconds)

    def count_advice(self, status: str) -> None:
        self._advice.labels(status).inc()
