"""Traces, as W3C `traceparent` strings. Events carry them whether or not spans are exported.

A submission's or batch's trace is derived from its id, so that work done days later joins it.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from awbflow.infra.telemetry.otlp import Exporter

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_current = ContextVar[str | None]("traceparent", default=None)
_exporter: "Exporter | None" = None


@contextmanager
def exported(service: str) -> Iterator[None]:
    """Exports spans, but only if a collector is named. Left to itself, OpenTelemetry would try one on this machine."""
    global _exporter
    if any(map(os.environ.get, _ENDPOINTS)):
        from awbflow.infra.telemetry.otlp import Exporter

        _exporter = Exporter(service)
    try:
        yield
    finally:
        if _exporter:
            _exporter.close()
        _exporter = None


def root_of(subject: str) -> str:
    digest = hashlib.sha256(subject.encode()).hexdigest()
    return f"00-{digest[:32]}-{digest[32:48]}-01"


def current() -> str | None:
    return _current.get()


@contextmanager
def span(name: str, parent: str, *, is_root: bool = False, **facts: str) -> Iterator[dict[str, str]]:
    """Opens a span. With `is_root`, it is `parent` itself. Ids and codes may be added to its facts until it ends."""
    with _exporter.span(name, parent, is_root, facts) if _exporter else nullcontext(parent) as traceparent:
        token = _current.set(traceparent)
        try:
            yield facts
        finally:
            _current.reset(token)


def link(subjects: Iterable[str]) -> None:
    """Ties the current span to these submissions' traces."""
    if _exporter:
        _exporter.link(map(root_of, subjects))
