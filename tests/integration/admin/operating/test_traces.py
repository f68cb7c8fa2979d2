"""Spans as a collector gets them. It is a stand-in that speaks OTLP over HTTP."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from awbflow.db import tables
from awbflow.domain.shipment_list import AwbList
from awbflow.infra.messages.events import Submitted
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import traces
from awbflow.lists import store as lists
from awbflow.worker import publisher
from awbflow.worker.stage import Stage
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from devstack.samples import awb, invoice
from tests.support.api import FILE, URL, client
from tests.support.basics import eventually, receive, result, rows, working

SECRET = "Jane Roe"


@pytest.fixture
def collected(monkeypatch):
    spans = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            request = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            spans.extend(one for each in request.resource_spans for scope in each.scope_spans for one in scope.spans)
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        Thread(target=server.serve_forever).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield spans
        server.shutdown()


def path_to(name, spans):
    by_id, (span,) = {one.span_id: one for one in spans}, [one for one in spans if one.name == name]
    path = [span]
    while path[0].parent_span_id:
        path.insert(0, by_id[path[0].parent_span_id])
    assert len({one.trace_id for one in path}) == 1
    return path


def test_a_trace_follows_a_submission_across_topics_and_its_batch_links_to_it(cluster, collected):
    with cluster.database.transaction() as db:
        lists.replace(db, "yyz", AwbList({awb(1)}))
    services = Service.RENDER, Service.MATCH, Service.DEDUP, Service.BATCH, Service.ACTION_OUTBOX
    stages = [one for each in services for one in wiring.stages(each, Settings(batch_wait_seconds=0.1), 1)]
    with traces.exported("test"), working(cluster, *stages, publisher.stage()):
        submission = receive(cluster, invoice(awb(1)), f"{SECRET}.pdf")
        eventually(lambda: [one for one in rows(cluster, tables.actions) if one.done_at and "PRINT" in one.folder])

    path, printing = path_to("batch", collected), path_to("deliver", collected)
    assert [one.name for one in path] == ["receive", "render", "extract", "decide", "dedup", "batch"]
    for span in path:
        assert {one.key: one.value.string_value for one in span.attributes}["awbflow.submission_id"] == submission
    assert [one.name for one in printing] == ["close", "build", "deliver"]
    assert [(link.trace_id, link.span_id) for link in printing[1].links] == [(path[0].trace_id, path[0].span_id)]
    assert printing[0].trace_id in {one.trace_id for one in collected if one.name == "action put"}
    assert SECRET not in str(collected)


def test_a_senders_trace_is_continued_and_a_failure_shows_without_its_text(embedded, collected):
    def fail(*_):
        raise ValueError(SECRET)

    theirs = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
    with traces.exported("test"), working(embedded, Stage("render", (Submitted,), fail), publisher.stage()):
        submission = client(embedded).post(URL, files=FILE, headers=theirs).json()["id"]
        eventually(lambda: result(embedded, submission).status == "quarantined")

    (received,) = (one for one in collected if one.name == "receive")
    assert (received.trace_id.hex(), received.parent_span_id.hex()) == ("ab" * 16, "cd" * 8)
    attempts = [(one.parent_span_id, one.status.message) for one in collected if one.name == "render"]
    assert attempts == [(received.span_id, ending) for ending in ("retry", "retry", "retry", "dead_letter")]
    assert SECRET not in str(collected)
