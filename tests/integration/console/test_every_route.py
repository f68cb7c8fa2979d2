"""What must hold for every route, those yet to be written included."""

import re

from fastapi.testclient import TestClient

from awbflow.db import tables
from awbflow.domain.roles import Role
from tests.support.basics import rows
from tests.support.console import visitor
from tests.support.console_routes import SITE, ask, routes

LEAST_ROLE = {
    r"\w+ /(people.*|data/(eras.*|holds/.+|retention))": Role.ADMINISTRATOR,
    r"\w+ /(controls|audit|data).*|POST /(deliveries|batches)/.*": Role.SUPERVISOR,
    r"GET .*|POST /shipments": Role.VIEWER,
    r"POST /(cases/.*|repeats/.*|upload)": Role.REVIEWER,
}
"""The first that fits. A change that fits none fails until it is given a role here."""


def least_role(method, path):
    route = f"{method} {path.removeprefix(SITE)}"
    return next(role for pattern, role in LEAST_ROLE.items() if re.fullmatch(pattern, route))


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
