"""Walks every route of the console."""

import re
from urllib.parse import parse_qsl

import pytest
from fastapi.routing import iter_route_contexts

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.domain.replays import Mode, Plan, Start
from awbflow.domain.retention import Extent, Subject
from awbflow.infra.messages.events import DeadLetter
from awbflow.infra.settings import Settings
from awbflow.operations import replays as replay_ops
from awbflow.queue import dead_letters
from awbflow.queue.attempts import Job
from awbflow.retention import holds
from awbflow.sites.policies import THE_BEGINNING
from awbflow.worker import publisher
from awbflow_admin.wiring import Service, stages
from awbflow_console.pictures import Picture
from devstack.samples import awb, invoice
from tests.support.basics import eventually, receive, result, rows, working
from tests.support.console import AS_SCRIPT, address
from tests.support.erasure import erase
from tests.support.stages import set_list

SITE = "/console/sites/{site}"
NAME = '=1+1<script>alert(1)<b title="x">.pdf'
PUBLIC = re.compile(r"/|/console(/sign-in|/welcome/.*|/oidc/.*)?")
FORM = dict(
    parse_qsl(
        f"version=1&claim=0&filings={awb(1)}&numbers={awb(1)}&why=test&text=note&asked_at=2026-01-01T00:00Z&password=x"
        "&result=done&attempts=1&role=viewer&name=other&page=1&hours=1&switch=intake&on=true&days=1&batch=none"
        "&confirm_id=x&format=jsonl&mode=original&since=2026-01-01&extent=site&digest=x"
        "&derivative_days=9&batch_days=9&original_years=7&decision_years=7"
    )
)
"""Enough for any route to get as far as its own code."""


@pytest.fixture
def things(embedded):
    """For each path parameter, something that yyz has. A route with a new parameter fails until it is added here."""
    set_list(embedded, awb(1))
    services = set(Service) - {Service.INGRESS, Service.OCR, Service.CONSOLE}
    with working(embedded, *(stage for one in services for stage in stages(one, Settings(), 1)), publisher.stage()):
        _, repeat, case = (receive(embedded, invoice(number), NAME) for number in (awb(1), awb(1), None))
        eventually(lambda: result(embedded, repeat).duplicate_pages and rows(embedded, tables.batch_parts))
        with embedded.database.transaction() as db:
            print_queue.flush(db)
        (batch,) = eventually(lambda: [one for one in rows(embedded, tables.batches) if one.finished_at])
        eventually(lambda: rows(embedded, tables.cases))
    with embedded.database.transaction() as db:
        letter = DeadLetter(case, "render", "submitted", "time_limit", "Failed", b"")
        dead_letters.add(db, "yyz", Job("live", "render", "event"), "key", letter)
        replay = replay_ops.start(db, "yyz", Plan(Mode.ORIGINAL, THE_BEGINNING, now(), Start.MATCH, 1), "test")
    hold = holds.place(embedded, Subject("yyz", Extent.SUBMISSION, case), "test", NAME)
    return {
        "hold_id": hold.id,
        "erasure_id": erase(embedded, receive(embedded, b"to be erased")).id,
        "submission_id": case,
        "repeat": repeat,
        "awb": awb(1),
        "batch_id": batch.id,
        "pdf": batch.pdf,
        "action_id": rows(embedded, tables.actions)[0].id,
        "letter_id": rows(embedded, tables.dead_letters)[0].id,
        "replay_id": replay.id,
        "page": 1,
        "form": "pdf",
    }


def routes(app):
    """Those that only look come first."""
    every = {(method, route.path) for route in iter_route_contexts(app.routes) for method in route.methods or ()}
    return sorted((one for one in every if not PUBLIC.fullmatch(one[1])), key=lambda one: ("sign-out" in one[1], one))


def ask(client, method, path, things, site="yyz"):
    values = things | {"site": site, "token": "none"}
    if "/repeats/" in path:
        values["submission_id"] = things["repeat"]
    if "/pictures/" in path and "awbflow-session" in client.cookies:
        ports = client.app.state.context.ports
        values["token"] = address(ports, client, Picture(things["pdf"], 1, 20)).rpartition("/")[2]
    if path.endswith("/upload"):
        body = {"content": b"AWB", "headers": AS_SCRIPT | {"Content-Type": "application/octet-stream"}}
    else:
        body = {"data": FORM | {"site": site} if method == "POST" else None, "headers": AS_SCRIPT}
    subject = {"extent": "submission", "name": things["submission_id"]}
    queries = {"outcomes": {"id": things["repeat"]}, "search": {"q": "1+1"}, "holds": subject, "erase": subject}
    return client.request(method, path.format(**values), params=queries.get(path.rpartition("/")[2]), **body)
