"""Resumable uploads."""

import hashlib
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from email.utils import parsedate_to_datetime
from io import BytesIO
from random import Random

import pytest
from tusclient.client import TusClient

from awbflow.db import tables
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.limits import MEGABYTE
from awbflow.operations.intake import Intake
from awbflow.web import bodies
from awbflow_ingress import sweep
from awbflow_ingress.api.tus import assembly, uploads
from tests.support.api import (
    BYTES,
    UPLOADS,
    URL,
    assert_problem,
    begin,
    client,
    half_sent,
    offset_of,
    patch,
    served,
    status_of,
)
from tests.support.basics import eventually, rows, working

SCAN = Random(1).randbytes(MEGABYTE)
FROM_THE_START = BYTES | {"Upload-Offset": "0"}


def stored(ports):
    return {row.id: ports.objects.read(row.original) for row in rows(ports, tables.submissions)}


def sha1(content):
    return {"Upload-Checksum": f"sha1 {b64encode(hashlib.sha1(content).digest()).decode()}"}


def out_of_order(*_):
    raise Unavailable("test")


def test_a_tus_client_begins_is_cut_off_and_goes_on_with_another_replica(ports):
    def uploader(api, **options):
        tus = TusClient(str(api.base_url.join(UPLOADS)), {"Authorization": api.headers["authorization"]})
        return tus.uploader(file_stream=BytesIO(SCAN), chunk_size=100_000, upload_checksum=True, **options)

    with served(ports) as api:
        first = uploader(api, metadata={"filename": "Zoë's scan.pdf", "urgent": "true"})
        first.upload(stop_at=100_000)
        upload = first.url.removeprefix(str(api.base_url))
        half_sent(api, "PATCH", upload, BYTES | {"Upload-Offset": 100_000}, 900_000, SCAN[100_000:800_000]).close()
        eventually(lambda: offset_of(api, upload) > 100_000)
    with served(ports) as api:
        second = uploader(api, url=str(api.base_url.join(upload)))
        assert 800_000 - 2**16 <= second.offset <= 800_000  # the web server drops what it had not yet handed over
        assert stored(ports) == {}
        second.upload()
        submission = api.get(upload).json()["submission_id"]
        assert api.get(f"{URL}/{submission}").json().items() >= {"file": "Zoë's scan.pdf", "urgent": True}.items()
    assert stored(ports) == {submission: SCAN}


def test_a_long_body_is_stored_as_it_comes_and_a_late_one_cannot_overwrite(embedded, monkeypatch):
    monkeypatch.setattr(assembly, "PIECE_BYTES", 1000)
    with served(embedded) as api:
        upload = begin(api, len(SCAN))
        with half_sent(api, "PATCH", upload, FROM_THE_START, len(SCAN), SCAN[:-10]) as slow:
            eventually(lambda: offset_of(api, upload))
            eventually(lambda: patch(api, upload, at := offset_of(api, upload), SCAN[at:]).is_success)
            slow.sendall(b"x" * 10)
            assert status_of(slow) == 409
    assert list(stored(embedded).values()) == [SCAN]


@pytest.mark.parametrize(("checksum", "kept"), [({}, 3), (sha1(b"abcdef"), 0)])
def test_a_silent_sender_is_dropped_and_only_unchecked_bytes_are_kept(embedded, monkeypatch, checksum, kept):
    monkeypatch.setattr(bodies, "STALL_SECONDS", 0.2)
    with served(embedded) as api:
        upload = begin(api, 6)
        with half_sent(api, "PATCH", upload, FROM_THE_START | checksum, 6, b"abc") as silent:
            assert (status_of(silent), offset_of(api, upload)) == (408, kept)


def test_of_racing_bodies_one_is_kept_and_they_end_in_one_submission(ports):
    replicas, won = [client(ports) for _ in range(4)], b""
    upload = begin(replicas[0], 4)
    contents = [b"aa", b"bb", b"cc", b"dd"]
    with ThreadPoolExecutor(4) as threads:
        for offset in (0, 2):
            answers = list(threads.map(patch, replicas, [upload] * 4, [offset] * 4, contents))
            statuses = [answer.status_code for answer in answers]
            assert sorted(statuses) == [204, 409, 409, 409]
            won += contents[statuses.index(204)]
    assert stored(ports) == {replicas[0].head(upload).headers["submission-id"]: won}


@pytest.mark.parametrize("step", [(Intake, "receive"), (uploads, "finish")])
def test_a_full_offset_is_never_reported_without_its_one_submission(ports, monkeypatch, step):
    replicas = [client(ports) for _ in range(3)]
    upload = begin(api := replicas[0], 2)
    with monkeypatch.context() as broken:
        broken.setattr(*step, out_of_order)
        assert [one.status_code for one in (patch(api, upload, 0, b"ab"), api.head(upload))] == [503, 503]
    sweep.sweep(ports)
    with ThreadPoolExecutor(3) as threads:
        (submission,) = set(threads.map(lambda api: api.head(upload).headers["submission-id"], replicas))
    assert stored(ports) == {submission: b"ab"}


def test_an_upload_that_lost_a_piece_starts_again_and_is_never_submitted_short(embedded):
    api = client(embedded)
    patch(api, upload := begin(api, 4), 0, b"ab")
    embedded.objects.delete(rows(embedded, tables.upload_pieces)[0].key)
    assert_problem(patch(api, upload, 2, b"cd"), 404)
    assert (api.head(upload).status_code, stored(embedded)) == (404, {})


def test_a_file_can_come_with_the_creation_and_a_key_makes_that_safe_to_repeat(embedded):
    def create(content):
        return api.post(UPLOADS, content=content, headers=BYTES | {"Upload-Length": "2", "Idempotency-Key": "k"})

    api = client(embedded)
    first, again = create(b"ab"), create(b"a")
    assert [(one.status_code, one.headers["upload-offset"]) for one in (first, again)] == [(201, "2"), (201, "1")]
    submission = patch(api, again.headers["location"], 1, b"b").headers["submission-id"]
    assert submission == first.headers["submission-id"]
    assert_problem(create(b"xy"), 422)
    empty = api.head(begin(api, 0)).headers["submission-id"]
    assert stored(embedded) == {submission: b"ab", empty: b""}


def test_a_wrong_request_changes_nothing(embedded):
    def create(headers, content=b""):
        return api.post(UPLOADS, content=content, headers={"Upload-Length": "2"} | headers)

    api = client(embedded)
    upload = begin(api, 4, filename="a.pdf")
    for status, answer in [
        (412, create({"Tus-Resumable": "0.2.2"})),
        (413, create({"Upload-Length": str(MEGABYTE + 1)})),
        (422, create({"Upload-Length": "-1"})),
        (422, create({"Upload-Metadata": "filename a.pdf"})),
        (422, create({"Upload-Metadata": "urgent,urgent"})),
        (415, create({}, b"ab")),
        (413, create(BYTES, b"abc")),
        (409, patch(api, upload, 1, b"a")),
        (413, patch(api, upload, 0, b"abcde")),
        (413, patch(api, upload, 0, [b"abcd", b"e"])),
        (415, patch(api, upload, 0, b"a", {"Content-Type": "application/pdf"})),
        (460, patch(api, upload, 0, b"a", sha1(b"b"))),
        (400, patch(api, upload, 0, b"a", {"Upload-Checksum": "crc32 AAAA"})),
    ]:
        assert_problem(answer, status)
        assert answer.headers["tus-resumable"] == "1.0.0"
    state = {"upload-offset": "0", "upload-length": "4", "upload-metadata": "filename YS5wZGY="}
    assert dict(api.head(upload).headers).items() >= (state | {"cache-control": "no-store"}).items()
    assert len(rows(embedded, tables.uploads)) == 1


def test_a_client_without_patch_can_post_and_learn_the_limit(embedded):
    api = client(embedded)
    api.post(begin(api, 1), content=b"a", headers=FROM_THE_START | {"X-HTTP-Method-Override": "PATCH"})
    assert list(stored(embedded).values()) == [b"a"]
    assert api.options(UPLOADS).headers["tus-max-size"] == str(MEGABYTE)


def test_past_the_most_parts_only_the_last_is_taken(embedded, monkeypatch):
    monkeypatch.setattr(assembly, "MOST_PIECES", 2)
    api = client(embedded)
    upload = begin(api, 3)
    assert [patch(api, upload, *part).status_code for part in ((0, b"a"), (1, b"b"), (1, b"bc"))] == [204, 413, 204]


def test_a_site_has_only_so_many_uploads_open(ports):
    api = client(ports, max_open_uploads=2)
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: api.post(UPLOADS, headers={"Upload-Length": "1"}), range(4)))
    assert sorted(one.status_code for one in answers) == [201, 201, 429, 429]
    begin(client(ports, "lej", max_open_uploads=2), 1)
    finished, deleted = (one.headers["location"] for one in answers if one.is_success)
    patch(api, finished, 0, b"a")
    api.delete(deleted)
    assert begin(api, 1) != begin(api, 1)


def test_pieces_are_swept_once_their_upload_has_ended_in_any_way(ports, monkeypatch):
    def left():
        return [ports.objects.read(key) for key in pieces if ports.objects.exists(key)]

    api = client(ports)
    finished, deleted, expiring = (begin(api, length) for length in (1, 2, 3))
    patch(api, finished, 0, b"f")
    patch(api, deleted, 0, b"d")
    expires = parsedate_to_datetime(patch(api, expiring, 0, b"e").headers["upload-expires"])
    with monkeypatch.context() as broken:
        broken.setattr(uploads, "append_piece", out_of_order)
        assert_problem(patch(api, expiring, 1, b"x"), 503)
    pieces = [row.key for row in rows(ports, tables.upload_pieces)]
    assert (api.delete(deleted).status_code, api.head(deleted).status_code) == (204, 404)
    with working(ports, sweep.stage()):
        eventually(lambda: len(rows(ports, tables.upload_pieces)) == 2)
    assert sorted(left()) == [b"e", b"x"]

    assert expires > now() + timedelta(hours=23)
    monkeypatch.setattr(uploads, "now", lambda: expires + timedelta(seconds=1))
    assert_problem(patch(api, expiring, 1, b"x"), 404)
    sweep.sweep(ports)
    assert left() == rows(ports, tables.upload_pieces) == []
    assert stored(ports) == {api.head(finished).headers["submission-id"]: b"f"}
