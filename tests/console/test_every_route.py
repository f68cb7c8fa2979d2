"""What must hold for every route, those yet to be written included."""

import re
from urllib.parse import parse_qsl

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.domain.replays import Mode, Plan, Start
from awbflow.domain.retention import Extent, Subject
from awbflow.domain.roles import Role
from awbflow.infra.messages.events import DeadLetter
from awbflow.infra.settings import Settings
from awbflow.queue import dead_letters
from awbflow.queue.attempts import Job
from awbflow.replays import store as replays
from awbflow.retention import holds
from awbflow.sites.policies import THE_BEGINNING
from awbflow_admin.wiring import Service, stages
from awbflow_console.pictures import Picture
from devstack.samples import awb, invoice
from tests.console.support import AS_SCRIPT, visitor
from tests.console.test_pictures import address
from tests.contract.test_filing import set_list
from tests.keeping.support import erase
from tests.support import eventually, receive, result, rows, working

SITE = "/console/sites/{site}"
NAME = '=1+1<script>alert(1)<b title="x">.pdf'
PUBLIC = re.compile(r"/|/console(/sign-in|/welcome/.*|/oidc/.*)?")
LEAST_ROLE = {
    r"\w+ /(people.*|data/(eras.*|holds/.+|retention))": Role.ADMINISTRATOR,
    r"\w+ /(controls|audit|data).*|POST /(deliveries|batches)/.*": Role.SUPERVISOR,
    r"GET .*|POST /shipments": Role.VIEWER,
    r"POST /(cases/.*|repeats/.*|upload)": Role.REVIEWER,
}
"""The first that fits. A change that fits none fails until it is given a role here."""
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
    with working(embedded, *(stage for one in services for stage in stages(one, Settings(), 1))):
        _, repeat, case = (receive(embedded, invoice(number), NAME) for number in (awb(1), awb(1), None))
        eventually(lambda: result(embedded, repeat).duplicate_pages and rows(embedded, tables.batch_parts))
        with embedded.database.transaction() as db:
            print_queue.flush(db)
        (batch,) = eventually(lambda: [one for one in rows(embedded, tables.batches) if one.finished_at])
        eventually(lambda: rows(embedded, tables.cases))
    with embedded.database.transaction() as db:
        letter = DeadLetter(case, "render", "submitted", "time_limit", "Failed", b"")
        dead_letters.add(db, "yyz", Job("live", "render", "event"), "key", letter)
        replay = replays.start(db, "yyz", Plan(Mode.ORIGINAL, THE_BEGINNING, now(), Start.MATCH, 1), "test")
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


def least_role(method, path):
    route = f"{method} {path.removeprefix(SITE)}"
    return next(role for pattern, role in LEAST_ROLE.items() if re.fullmatch(pattern, route))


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


def holdings(ports):
    """All but what signing in, and lej's own people, may change."""
    every = (table for table in tables.metadata.sorted_tables if table.name not in ("sign_ins", "allowances"))
    found = [(table.name, row._asdict()) for table in every for row in rows(ports, table)]
    return [(name, row) for name, row in found if "lej" not in (row.get("site"), row.get("name"))]


def test_every_route_needs_a_sign_in_its_token_its_role_and_its_site(small_app, embedded, things):
    every = routes(small_app)
    of_a_site = [one for one in every if one[1].startswith(SITE)]
    people = {role: visitor(small_app, role) for role in Role}
    of_every_site = visitor(small_app, "administrator", site="*")
    foreign, forgetful = (
        visitor(small_app, "administrator", site="lej"),
        visitor(small_app, "administrator", "forgetful"),
    )
    forgetful.headers["X-CSRF-Token"] = foreign.headers["X-CSRF-Token"]
    private = [things["repeat"], *(one for name, one in things.items() if name.endswith("_id") and name != "replay_id")]
    before = holdings(embedded)

    for method, path in every:
        assert ask(TestClient(small_app), method, path, things).status_code == 401, (method, path)
        assert method == "GET" or ask(forgetful, method, path, things).status_code == 403, (method, path)
    for method, path in of_a_site:
        assert ask(foreign, method, path, things).status_code == 404, (method, path)
        if re.search(r"{(\w+_id|token)}", path):  # under their own site's address
            assert ask(foreign, method, path, things, "lej").status_code == 404, (method, path)
        for role in (one for one in Role if one.rank < least_role(method, path).rank):
            assert ask(people[role], method, path, things).status_code == 403, (role, method, path)
    for method, path in every:
        if method == "GET" or "/review/" in path:
            answer = ask(foreign, method, path, things, "lej")
            assert not any(one in f"{answer.text}{answer.headers}" for one in (*private, "alert(1)")), path
    assert holdings(embedded) == before

    named = 0
    for method, path in of_a_site:  # so those were real requests for real things
        for role in (one for one in Role if one.rank >= least_role(method, path).rank):
            answer = ask(of_every_site if path.endswith("/permit") else people[role], method, path, things)
            assert answer.status_code in ((200,) if method == "GET" else (200, 303, 409, 422)), (role, method, path)
            assert "default-src 'none'" in answer.headers["content-security-policy"]
            if answer.headers.get("content-type", "").startswith("text/html"):
                assert ("<script>" in answer.text, "<b title" in answer.text) == (False, False), path
                named += "&lt;script&gt;" in answer.text
    assert named >= 5 * len(Role)
