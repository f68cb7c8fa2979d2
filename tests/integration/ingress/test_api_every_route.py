"""What must hold for every route, those yet to be written included."""

import re

import pytest
import schemathesis
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, Phase, given, settings, strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from awbflow.db import tables
from awbflow.domain.ids import new_id
from awbflow.domain.scopes import Scope
from awbflow.infra.telemetry import health
from tests.support.api import BYTES, URL, assert_problem, client, served
from tests.support.api_routes import things_of
from tests.support.basics import cluster_is_long, rows
from tests.support.stages import ONE, TWO

PUBLIC = {("GET", path) for path in (*health.PATHS, "/docs", "/openapi.json")}
PUBLIC |= {("HEAD", "/openapi.json"), ("OPTIONS", "/v1/uploads")}
schemathesis.serializer.alias(BYTES["Content-Type"], "application/octet-stream")
SENDING = re.compile("/v1/(submissions|uploads.*)")
EXAMPLES = 20
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


def routes(api):
    every = {(method, route.path) for route in iter_route_contexts(api.app.routes) for method in route.methods or ()}
    assert every > PUBLIC
    return sorted(every - PUBLIC, key=lambda route: (route[0] == "DELETE", route[1].endswith("/decision"), route))


def ask(api, method, path):
    if path.endswith("/decision"):
        return api.request(method, path, json={"supersedes": 1, "filings": [{"awb": TWO}], "why": "a test"})
    takes_bytes = method in ("POST", "PUT", "PATCH") and re.fullmatch("/v1/(submissions|uploads.*|list)", path)
    content = b"b" if takes_bytes else None
    return api.request(method, path, content=content, headers=BYTES | {"Upload-Offset": "1", "Upload-Length": "1"})


def test_no_route_answers_without_a_key(embedded):
    stranger = TestClient(client(embedded).app, headers={"Tus-Resumable": "1.0.0"})
    for method, path in routes(stranger):
        assert ask(stranger, method, re.sub(r"{.+?}", new_id(), path)).status_code == 401, (method, path)


@pytest.mark.parametrize("scope", Scope)
def test_a_key_does_only_what_its_scope_allows(embedded, scope):
    things, api = things_of(client(embedded), embedded), client(embedded, scopes=[scope])
    for method, path in routes(api):
        if (method, path) not in (("GET", "/v1/uploads/{upload_id}"), ("HEAD", "/v1/uploads/{upload_id}")):
            needed = Scope.READ if method == "GET" else Scope.SUBMIT if SENDING.fullmatch(path) else Scope.MANAGE
            needed = Scope.PAPERLESS if path.startswith("/v1/paperless/") else needed
            assert (ask(api, method, path.format(**things)).status_code == 403) == (scope != needed), (method, path)


def test_no_route_shows_or_changes_what_is_another_sites(ports):
    def holdings():
        owned = [table for table in tables.metadata.sorted_tables if "site" in table.c]
        return [row for table in owned for row in rows(ports, table) if row.site == "yyz"]

    owner, other = client(ports), client(ports, "lej")
    things = things_of(owner, ports)
    before = holdings()
    for method, path in routes(other):
        answer = ask(other, method, path.format(**things))
        assert not any(secret in f"{answer.text}{answer.headers}" for secret in (*things.values(), ONE, "yyz"))
        if "{" in path:
            nothing = ask(other, method, path.format(**dict.fromkeys(things, new_id()) | {"awb": TWO}))
            assert (answer.status_code, answer.content) == (404, nothing.content), (method, path)
    for wanted in ({"awb": ONE}, {"status": "matched"}, {"parent": things["submission_id"]}):
        assert other.get(URL, params=wanted).json()["items"] == []
    assert_problem(other.get(URL, params={"cursor": things["submission_id"]}), 422)
    assert holdings() == before

    for method, path in routes(owner):  # so those were real requests for real things
        assert "{" not in path or ask(owner, method, path.format(**things)).is_success, (method, path)


def test_every_route_and_error_is_described(embedded):
    api = client(embedded)
    document = api.get("/openapi.json").json()
    assert set(document["components"]["schemas"]["Problem"]["properties"]) == set(api.get("/none").json())
    for method, path in routes(api):
        answers = document["paths"][path][method.lower()]["responses"]
        errors = {status: list(answer["content"]) for status, answer in answers.items() if status >= "400"}
        assert errors.keys() >= {"401", "404", "405", "429", "500", "503"}
        assert all(types == ["application/problem+json"] for types in errors.values())


@cluster_is_long
def test_schemathesis_finds_no_server_error_and_no_undescribed_answer(ports):
    with served(ports, requests_per_minute=1_000_000, max_open_uploads=10_000) as api:
        things, statuses = things_of(api, ports), set()
        schema = schemathesis.openapi.from_dict(api.get("/openapi.json").json())
        operations = sorted((one.ok() for one in schema.get_all_operations()), key=lambda one: one.method == "delete")
        for operation in operations:

            @given(st.one_of([operation.as_strategy(mode) for mode in schemathesis.GenerationMode]), st.booleans())
            @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            def run(case, on_something_real):
                if on_something_real:
                    case.path_parameters = {name: things[name] for name in case.path_parameters}
                headers = {name: api.headers[name] for name in ("Authorization", "Tus-Resumable")}
                statuses.add(case.call_and_validate(str(api.base_url), headers=headers, checks=CHECKS).status_code)

            run()
    assert statuses >= {200, 201, 202, 204, 404, 422}
