"""No part of a request to the API is silently without effect."""

import re

import pytest

from awbflow.db import tables
from awbflow.domain.ids import new_id
from awbflow_ingress.api.paperless import ignored_fields_in
from devstack.samples import awb
from tests.support.api import FILE, UPLOADS, URL, assert_problem, begin, client
from tests.support.basics import rows
from tests.support.stages import decided


@pytest.fixture
def api(embedded):
    return client(embedded)


def detail(answer):
    assert_problem(answer, 422)
    return answer.json()["detail"]


def test_every_route_refuses_an_unknown_parameter_and_names_its_own(api):
    for path, methods in api.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            answer = api.request(method, re.sub(r"\{\w+\}", new_id(), path), params={"urgnet": "true"})
            known = [one["name"] for one in operation.get("parameters", ()) if one["in"] == "query"]
            assert answer.status_code == 422, (method, path)
            assert method == "head" or all(name in detail(answer) for name in ("'urgnet'", *known))


@pytest.mark.parametrize(
    ("path", "sent", "words"),
    [
        (URL, {"params": {"shipment": awb(1)}}, "Unknown parameter: 'shipment'. Known here: name, urgent, awb."),
        (URL, {"params": [("urgent", "true"), ("urgent", "false")]}, "Give each parameter once: 'urgent'."),
        (URL, {"data": {"priority": "1"}}, "Unknown form field: 'priority'. Known here: file, urgent, awb."),
        (URL, {"data": {"urgent": ["true", "false"]}}, "Give each form field once: 'urgent'."),
        ("/v1/list", {"data": {"column": "B"}}, "'column'. Known here: file. These go in the address: column,"),
    ],
)
def test_an_upload_with_a_stray_value_is_not_received(embedded, api, path, sent, words):
    assert words in detail(api.post(path, files=FILE, **sent))
    assert rows(embedded, tables.submissions) == rows(embedded, tables.list_versions) == []


def test_a_body_is_refused_where_none_is_read(api):
    release = f"{URL}/{new_id()}/release"
    assert detail(api.post(release, json={"page": 2})).endswith("go in the address: page.")
    assert "no body" in detail(api.post("/v1/batches/flush", data={"series": "a long name of a series"}))
    assert api.post("/v1/batches/flush", json={}).status_code == 202
    assert api.post(release, params={"page": [1, 2]}).status_code == 404


def test_unknown_json_keys_are_named_with_the_known_ones(embedded, api):
    words = detail(api.post("/v1/list", json={"numbers": [{"awb": awb(1), "cutoff": "16:00"}]}))
    assert ("`cutoff`" in words, '"cut_off"' in words) == (True, True)
    assert "no columns" in detail(api.post("/v1/list", json={"numbers": [awb(1)]}, params={"column": "B"}))
    decision = f"{URL}/{decided(embedded, awb(1))}/decision"
    words = detail(api.post(decision, json={"supersedes": 1, "filings": [], "reason": "junk"}))
    known = "supersedes, filings, accept, left_out_pages, not_printed_pages, whole_file, why"
    assert words == f"Unknown key: 'reason'. Known here: {known}."
    words = detail(api.post(decision, json={"supersedes": 1, "filings": [{"awb": awb(1), "page": 1}]}))
    assert words == "Unknown key: 'page'. Known here: awb, pages."


def test_tus_takes_what_clients_add_by_themselves_and_nothing_else(api):
    uppy = {"name": "a.pdf", "type": "application/pdf", "filename": "a.pdf", "filetype": "", "relativePath": "null"}
    assert api.head(begin(api, 9, **uppy)).status_code == 200
    start = {"Upload-Length": "9"}
    words = detail(api.post(UPLOADS, headers=start | {"Upload-Metadata": "priority MQ=="}))
    assert words.startswith("Unknown Upload-Metadata key: 'priority'. Known here: filename, name, urgent")
    assert "parallel parts" in detail(api.post(UPLOADS, headers=start | {"Upload-Concat": "partial"}))


def test_a_webhooks_other_fields_are_listed():
    assert ignored_fields_in(b"doc_url=https://p.example/documents/3/&title=Invoice&urgent=true") == ["title", "urgent"]
