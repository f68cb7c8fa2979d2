"""Sends spans to a collector by OTLP over HTTP. OpenTelemetry's own OTEL_* variables say where, and how many."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.metadata import version

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.trace import INVALID_SPAN_CONTEXT, StatusCode, get_current_span
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_W3C = TraceContextTextMapPropagator()
_root = ContextVar("root", default=INVALID_SPAN_CONTEXT)


class _RootsAsDerived(RandomIdGenerator):
    def generate_trace_id(self) -> int:
        return _root.get().trace_id or super().generate_trace_id()

    def generate_span_id(self) -> int:
        return _root.get().span_id or super().generate_span_id()


class Exporter:
    def __init__(self, service: str) -> None:
        name = os.environ.get("OTEL_SERVICE_NAME") or f"awbflow-{service}"
        resource = Resource.create({"service.name": name, "service.version": version("awbflow")})
        self._provider = TracerProvider(resource=resource, id_generator=_RootsAsDerived(), shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))  # drops spans rather than wait
        self._tracer = self._provider.get_tracer("awbflow")

    @contextmanager
    def span(self, name: str, parent: str, is_root: bool, facts: Mapping[str, str]) -> Iterator[str]:
        context = _context(parent)
        token = _root.set(get_current_span(context).get_span_context() if is_root else INVALID_SPAN_CONTEXT)
        # An exception's text may quote a document, so none is recorded.
        with self._tracer.start_as_current_span(
            name, Context() if is_root else context, record_exception=False, set_status_on_exception=False
        ) as span:
            _root.reset(token)
            _W3C.inject(carrier := dict[str, str]())
            try:
                yield carrier.get("traceparent", parent)  # there is none under OTEL_SDK_DISABLED
            except Exception as error:
                span.set_status(StatusCode.ERROR, type(error).__name__)
                raise
            finally:
                span.set_attributes({f"awbflow.{name}": value for name, value in facts.items()})
                if "failure" in facts:
                    span.set_status(StatusCode.ERROR, facts["failure"])

    def link(self, traceparents: Iterable[str]) -> None:
        for traceparent in traceparents:
            get_current_span().add_link(get_current_span(_context(traceparent)).get_span_context())

    def close(self) -> None:
        self._provider.shutdown()


def _context(traceparent: str) -> Context:
    return _W3C.extract({"traceparent": traceparent})
