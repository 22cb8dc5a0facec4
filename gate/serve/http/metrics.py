"""Counts for Prometheus. Every label comes from a fixed set, and none from a draft, a policy or a request's path."""

from collections.abc import Callable

from fastapi import Response
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from starlette.types import Scope

from gate.serve.http.worker import Result

_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)


class Metrics:
    def __init__(self, in_hand: Callable[[], float]) -> None:
        self._registry = own = CollectorRegistry()
        self._requests = Counter("gate_requests", "Requests answered.", ["route", "status"], registry=own)
        self._seconds = Histogram("gate_request_seconds", "Time to answer.", ["route"], registry=own, buckets=_SECONDS)
        self._checks = Counter("gate_checks", "Checks that a worker finished.", ["route", "verdict"], registry=own)
        self._findings = Counter("gate_findings", "Findings, by type of leak.", ["type", "action"], registry=own)
        Gauge("gate_requests_in_hand", "Arriving, waiting or being checked.", registry=own).set_function(in_hand)

    def count_request(self, scope: Scope, status: int, seconds: float) -> None:
        self._requests.labels(route := _route(scope), status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_check(self, scope: Scope, result: Result) -> None:
        if result.verdict:
            self._checks.labels(_route(scope), result.verdict).inc()
        for (kind, action), count in result.findings.items():
            self._findings.labels(kind or "none", action).inc(count)

    def response(self) -> Response:
        return Response(generate_latest(self._registry), media_type="text/plain; version=0.0.4")


def _route(scope: Scope) -> str:
    return getattr(scope.get("route"), "path", "other")
