"""Sending a file in one request, and what every route shares: keys, limits and errors."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest
from fastapi.testclient import TestClient
from msgspec.structs import replace
from typer.testing import CliRunner

from awbflow.db import tables
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.operations.intake import Arrival, Intake
from awbflow.queue import rate_limits
from awbflow.sites import api_keys, store as sites
from awbflow.submissions import store as submissions
from awbflow_cli.commands import sites as sites_command
from awbflow_ingress.api import auth
from tests.support.api import FILE, URL, assert_problem, begin, client, half_sent, patch, served, status_of
from tests.support.basics import down, emitted, rows

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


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
        api_keys.revoke(db, key.split("_")[1])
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
        ({"content": b"x", "headers": {"content-encoding": "gzip"}}, 415),
        ({"files": FILE, "data": {"urgent": "rather"}}, 422),
        ({"files": FILE, "params": {"urgent": "rather"}}, 422),
        ({"files": FILE, "headers": {"idempotency-key": "k" * 256}}, 422),
        ({"files": FILE, "headers": {"idempotency-key": ""}}, 422),
        ({"files": {"document": ("a.pdf", b"x")}}, 422),
        ({"files": [("file", ("a.pdf", b"x")), ("file", ("b.pdf", b"x"))]}, 400),
        ({"content": b"junk", "headers": {"content-type": "multipart/form-data"}}, 400),
        ({"content": b"junk", "headers": {"content-type": "multipart/form-data; boundary=b"}}, 400),
    ],
)
def test_a_bad_upload_is_refused_and_leaves_nothing(embedded, sent, status):
    assert_problem(client(embedded).post(URL, **sent), status)
    assert rows(embedded, tables.submissions) == []


@pytest.mark.parametrize("broken", ["s3", "postgres"])
def test_without_storage_the_answer_is_never_a_success(cluster, servers, broken):
    api, key = client(cluster), {"Idempotency-Key": "a"}
    upload = begin(api, 2)
    with down(getattr(servers, broken)):
        for answer in (api.post(URL, files=FILE, headers=key), patch(api, upload, 0, b"ab")):
            assert_problem(answer, 503)
            assert answer.headers["retry-after"] == "5"
        assert api.get("/healthz").status_code == 200
    assert rows(cluster, tables.submissions) == []
    assert api.post(URL, files=FILE, headers=key).status_code == 202
    assert cluster.objects.exists(rows(cluster, tables.submissions)[0].original)
    assert "submission-id" in patch(api, upload, 0, b"ab").headers


def test_retries_of_one_source_at_once_are_one_submission_but_new_bytes_are_another(ports):
    def send(content):
        return Intake(ports, Limits()).receive(Arrival("yyz", "path", "a.pdf", "/scans/a.pdf"), BytesIO(content))

    with ThreadPoolExecutor(4) as threads:
        receipts = list(threads.map(send, [b"same"] * 4))
    assert len({receipt.submission_id for receipt in receipts}) == sum(receipt.is_new for receipt in receipts) == 1
    assert send(b"changed").is_new
    assert len(emitted(ports, "submitted")) == 2


def test_urgency_comes_from_the_query_or_the_form(embedded):
    api = client(embedded)
    ways = [{}, {"data": {"urgent": "false"}}, {"data": {"urgent": "Yes"}}, {"params": {"urgent": "true"}}]
    answers = [api.post(URL, files=FILE, **way) for way in ways]
    assert [api.get(one.headers["location"]).json()["urgent"] for one in answers] == [False, False, True, True]


def test_an_idempotency_key_stands_for_one_file_of_one_site(ports):
    api, key = client(ports), {"Idempotency-Key": "scan-7"}
    first = api.post(URL, files=FILE, headers=key)
    again = api.post(URL, content=b"%PDF bytes", headers={"Idempotency-Key": '"scan-7"'})
    assert (again.status_code, again.json()) == (202, first.json())
    assert [one.headers.get("idempotent-replayed") for one in (first, again)] == [None, "true"]
    assert_problem(api.post(URL, content=b"other", headers=key), 422)
    others = client(ports, "lej").post(URL, content=b"other", headers=key), api.post(URL, files=FILE)
    assert [row.id for row in rows(ports, tables.submissions)] == [one.json()["id"] for one in (first, *others)]


def test_racers_with_one_key_on_several_replicas_make_one_submission(ports):
    def send(api, content):
        return api.post(URL, content=content, headers={"Idempotency-Key": "k"})

    contents = [b"a", b"b"] * 3
    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(send, [client(ports) for _ in contents], contents))
    (row,) = rows(ports, tables.submissions)
    for content, answer in zip(contents, answers, strict=True):
        won = content == ports.objects.read(row.original)
        assert (answer.status_code, answer.json().get("id")) == ((202, row.id) if won else (422, None))


def test_a_fault_between_storing_and_committing_is_a_500_and_its_retry_is_received(embedded, monkeypatch):
    api, key = client(embedded), {"Idempotency-Key": "k"}
    with monkeypatch.context() as broken:
        broken.setattr(submissions, "add", lambda *_: {}["a secret"])
        answer = TestClient(api.app, headers=api.headers, raise_server_exceptions=False).post(
            URL, files=FILE, headers=key
        )
    assert_problem(answer, 500)
    assert "secret" not in answer.text
    ids = {api.post(URL, files=FILE, headers=key).json()["id"] for _ in range(2)}
    assert [event.submission_id for _, event in emitted(embedded, "submitted")] == list(ids)


def test_an_allowance_is_shared_by_racers_and_says_exactly_how_long_to_wait(ports):
    def take(seconds, site="yyz"):
        with ports.database.transaction() as db:
            return rate_limits.take(db, site, "writing", 4, NOON + timedelta(seconds=seconds)).total_seconds()

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(take, [0] * 8)) == [0] * 4 + [15] * 4
    assert [take(0, "lej"), take(14.5), take(15), take(15)] == [0, 0.5, 0, 15]
    assert [take(3600) for _ in range(5)] == [0, 0, 0, 0, 15]


def test_a_site_over_its_rate_waits_on_every_replica_and_can_still_read(embedded, monkeypatch):
    monkeypatch.setattr(auth, "now", lambda: NOON)
    one, other = client(embedded, requests_per_minute=1), client(embedded, requests_per_minute=1)
    location = one.post(URL, files=FILE).headers["location"]
    monkeypatch.setattr(auth, "now", lambda: NOON + timedelta(seconds=20.5))
    assert_problem(refusal := other.post(URL, files=FILE), 429)
    assert (refusal.headers["retry-after"], other.get(location).status_code) == ("40", 200)
    monkeypatch.setattr(auth, "now", lambda: NOON + timedelta(seconds=60.5))
    assert other.post(URL, files=FILE).status_code == 202


def test_a_sites_own_rate_comes_before_the_setting(embedded, tmp_path, monkeypatch):
    def change(*options):
        done = CliRunner().invoke(sites_command.app, ["set", "yyz", *options, "--out", str(tmp_path)])
        return json.loads(done.stdout)["channels"]["http"]["requests_per_minute"]

    monkeypatch.setattr(auth, "now", lambda: NOON)
    assert (change("--requests-per-minute", "2"), change("--http")) == (2, 2)
    api = client(embedded, requests_per_minute=1)
    assert [api.post(URL, files=FILE).status_code for _ in range(3)] == [202, 202, 429]
    assert change("--requests-per-minute", "0") is None


def test_a_refusal_does_not_wait_for_the_body(embedded, monkeypatch):
    monkeypatch.setattr(auth, "now", lambda: NOON)
    with served(embedded, requests_per_minute=1) as api:
        for more, status in (({"Authorization": "Bearer wrong"}, 401), ({}, 413), ({}, 429)):
            with half_sent(api, "POST", URL, {"Expect": "100-continue", **more}, 10**12, b"") as connection:
                assert status_of(connection) == status


def test_a_wrong_address_or_method_is_a_problem_too(embedded):
    api = client(embedded)
    for path in ("/v2/submissions", f"{URL}/", "/docs/assets/none.js"):
        assert_problem(api.get(path), 404)
    assert_problem(answer := api.put(URL), 405)
    assert answer.headers["allow"] == "GET, POST"
    assert api.put("/docs/assets/swagger-ui.css").headers["allow"] == "GET, HEAD"


def test_the_docs_need_no_key_and_come_whole_from_this_server(embedded):
    api = TestClient(client(embedded).app)
    page = api.get("/docs")
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert "//" not in page.text
    assert [api.get(f"/{link}").status_code for link in re.findall(r'(?:src|href)="(.+?)"', page.text)] == [200] * 3
