from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
from fastapi.testclient import TestClient
from msgspec.structs import replace

from awbflow.db import sites, tables
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.telemetry.health import Health
from awbflow_ingress import keys
from awbflow_ingress.api import create_app
from awbflow_ingress.intake import Arrival, Intake
from tests.support import down, emitted, rows

URL = "/v1/submissions"
FILE = {"file": ("scan 7.pdf", b"%PDF bytes")}


def client(ports, site="yyz"):
    with ports.database.transaction() as db:
        key = keys.create(db, site, "test")
    app = create_app(Intake(ports, Limits(file_bytes=MEGABYTE)), Health([], [ports.objects.check]))
    return TestClient(app, headers={"Authorization": f"Bearer {key}"})


def assert_problem(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["detail"]


def test_a_form_or_a_bare_body_is_stored_before_it_is_answered(ports):
    api, trace = client(ports), "ab" * 16
    answers = [
        api.post(URL, files=FILE, headers={"traceparent": f"00-{trace}-{'1' * 16}-01"}),
        api.post(URL, content=b"%PDF bytes", params={"name": "C:\\scans\\../scan 7.pdf"}),
    ]
    for answer, (_, event) in zip(answers, emitted(ports, "submitted"), strict=True):
        assert (answer.status_code, answer.json()["id"]) == (202, event.submission_id)
        assert ports.objects.read(event.original) == b"%PDF bytes"
        assert api.get(answer.headers["location"]).json().items() >= {"file": "scan 7.pdf", "status": "pending"}.items()
    assert emitted(ports, "submitted")[0][0].trace_id == trace


def test_a_name_that_a_database_would_refuse_is_still_received(ports):
    api = client(ports)
    answer = api.post(URL, content=b"x", params={"name": "a\0b\n.pdf"})
    assert api.get(answer.headers["location"]).json()["file"] == "a\ufffdb\ufffd.pdf"


def test_a_key_opens_only_its_own_site_and_only_until_revoked(embedded):
    ours, theirs = client(embedded), client(embedded, "lej")
    location = ours.post(URL, files=FILE).headers["location"]
    assert_problem(theirs.get(location), 404)
    assert_problem(ours.get(location, headers={"Authorization": "Bearer awb_made_up"}), 401)
    key = ours.headers["authorization"].split()[1]
    assert key not in repr(rows(embedded, tables.api_keys))
    with embedded.database.transaction() as db:
        keys.revoke(db, key.split("_")[1])
    assert_problem(ours.post(URL, files=FILE), 401)


@pytest.mark.parametrize("change", [{"enabled": False}, {"channels": {}}])
def test_a_change_to_a_site_needs_no_restart(embedded, change):
    api = client(embedded)
    assert api.post(URL, files=FILE).status_code == 202
    with embedded.database.transaction() as db:
        sites.change(db, replace(sites.get(db, "yyz"), **change))
    assert_problem(api.post(URL, files=FILE), 403)


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        ({"content": b"x" * (MEGABYTE + 1)}, 413),
        ({"content": [b"x" * MEGABYTE, b"x"]}, 413),
        ({"files": {"file": ("a.pdf", b"x" * (MEGABYTE + 1))}}, 413),
        ({"files": {"document": ("a.pdf", b"x")}}, 422),
        ({"files": [("file", ("a.pdf", b"x")), ("file", ("b.pdf", b"x"))]}, 400),
        ({"content": b"junk", "headers": {"content-type": "multipart/form-data"}}, 400),
        ({"content": b"junk", "headers": {"content-type": "multipart/form-data; boundary=b"}}, 400),
    ],
)
def test_a_bad_upload_is_refused_and_leaves_nothing(embedded, sent, status):
    assert_problem(client(embedded).post(URL, **sent), status)
    assert rows(embedded, tables.submissions) == []


def test_without_storage_the_answer_is_never_a_success(cluster, servers):
    api = client(cluster)
    with down(servers.s3):
        assert_problem(api.post(URL, files=FILE), 503)
        assert (api.get("/healthz").status_code, api.get("/readyz").status_code) == (200, 503)
    assert rows(cluster, tables.submissions) == []


def test_retries_of_one_source_at_once_are_one_submission_but_new_bytes_are_another(ports):
    def send(content):
        return Intake(ports, Limits()).receive(Arrival("yyz", "path", "a.pdf", "/scans/a.pdf"), BytesIO(content))

    with ThreadPoolExecutor(4) as threads:
        receipts = list(threads.map(send, [b"same"] * 4))
    assert len({receipt.submission_id for receipt in receipts}) == sum(receipt.is_new for receipt in receipts) == 1
    assert send(b"changed").is_new
    assert len(emitted(ports, "submitted")) == 2
