"""The client, over real HTTP."""

import gzip
import math
from datetime import UTC, datetime
from io import BytesIO

import pytest
import structlog
from hypothesis import given, strategies as st
from msgspec import json
from prometheus_client import REGISTRY
from structlog.testing import CapturingLogger

from awbflow.archive import pool as archives_module
from awbflow.archive.errors import ArchiveError
from awbflow.archive.replies import entries_in
from awbflow.domain.archive import Entry, Names
from devstack.archive import Document, FakeArchive, Fault, Reply
from devstack.install import install
from devstack.ports import HOST, free_port
from tests.support.archive import FOUR, ONE, THREE, TWO, changed, counted, jwt, site_at
from tests.support.basics import eventually
from tests.support.mail_servers import certificate

BAD, TIMEOUT, UNREACHABLE = "archive_bad_reply", "archive_timeout", "archive_unreachable"
EXPIRED, NO_TOKEN = "archive_token_expired", "archive_no_token"
HTML = b"<html>Please sign in, Ana</html>"
SLOW = (Fault.SILENCE, Fault.DRIP_HEADERS, Fault.DRIP_BODY)
OF_EITHER_CALL = [
    *((fault, TIMEOUT) for fault in SLOW),
    (Reply(504), TIMEOUT),
    (Fault.HANG_UP, UNREACHABLE),
    (Reply(503), UNREACHABLE),
    (Reply(429), UNREACHABLE),
    (Reply(401), EXPIRED),
    (Fault.CUT_SHORT, BAD),
    *((Reply(status, HTML), BAD) for status in (200, 403, 404, 500)),
    (Reply(200), BAD),
    (Reply(204), BAD),
    (Reply.json({"code": "NOT_FOUND"}, 404), BAD),
]
OF_METADATA = [
    Fault.ENDLESS,
    Reply.json({"awb": ONE}),
    Reply.json({"awb": ONE, "documents": None}),
    Reply.json({"awb": ONE, "documents": []}, 404),
    Reply.json({"awb": TWO, "documents": []}),
    Reply.json({"documents": []}),
    Reply.json([]),
    *(
        Reply.json({"awb": ONE, "documents": documents})
        for documents in ([{}], ["a"], [{"id": "a\0"}], [{"id": 1}, {"id": "1"}], [{"id": 1, "archivedAt": "May"}])
    ),
    Reply(200, b"[" * 100_000),
    Reply(200, gzip.compress(b"{}"), {"Content-Encoding": "gzip"}),
]


def fetch(archives, site, awb=ONE):
    with archives.download(site, awb, into := BytesIO()):
        return into.getvalue()


def cause_of(archives, site, call="metadata", awb=ONE):
    with pytest.raises(ArchiveError) as raised:
        archives.metadata(site, awb) if call == "metadata" else fetch(archives, site, awb)
    return raised.value.cause


def test_metadata_is_for_one_awb_and_company(opened, stand_in, site):
    at, archives = datetime(2026, 1, 2, tzinfo=UTC), opened()
    stand_in.hold(ONE, Document("a", b"", at, "s-1"))
    stand_in.hold(ONE, Document("b", b""), company="FXG")
    assert archives.metadata(site, ONE) == [Entry("a", None, at, "s-1")]
    assert archives.metadata(changed(site, company="FXG"), ONE) == [Entry("b")]
    assert archives.metadata(site, TWO) == []
    stand_in.says_none_by_404 = True
    assert archives.metadata(site, TWO) == []


def test_addresses_and_names_are_the_sites(opened, stand_in, site):
    names = Names("no", "opco", "data.no", "data.items", "ref.key", "name", "", "")
    item = {"ref": {"key": 7}, "name": "x.pdf", "archivedAt": "May"}
    reply = Reply.json({"data": {"no": int(ONE), "items": [item]}})
    stand_in.faults = {"v2": reply, f"FXE/{ONE}": reply}
    for path, query in ("v2?a=b", {"a": "b", "no": ONE, "opco": "FXE"}), ("{company}/{awb}", {}):
        theirs = changed(site, metadata_url=f"{stand_in.url}/{path}", names=names)
        assert opened().metadata(theirs, ONE) == [Entry("7", "x.pdf")]
        assert stand_in.requests[-1].query == query


@pytest.mark.parametrize(
    ("call", "fault", "cause"),
    [
        *((call, *case) for call in ("metadata", "download") for case in OF_EITHER_CALL),
        *(("metadata", fault, BAD) for fault in OF_METADATA),
        ("download", Fault.ENDLESS, "unreadable_in_archive"),
    ],
)
def test_each_fault_has_its_cause_and_metric(opened, stand_in, site, call, fault, cause):
    seconds = 0.15 if fault in SLOW else 60
    archives = opened(archive_timeout_seconds=seconds, archive_download_timeout_seconds=seconds, max_file_mb=1)
    stand_in.faults[call], before = fault, counted(call, cause)
    with pytest.raises(ArchiveError) as raised:
        archives.metadata(site, ONE) if call == "metadata" else fetch(archives, site)
    assert (raised.value.cause, counted(call, cause)) == (cause, before + 1)
    assert "Ana" not in str(raised.value)
    assert stand_in.token not in str(raised.value)


def test_a_wrong_address_is_not_taken_for_no_documents(opened, stand_in, site, token_file):
    assert cause_of(opened(), changed(site, metadata_url=f"{stand_in.url}/metadat")) == BAD
    assert cause_of(opened(), site_at(f"http://{HOST}:{free_port()}", token_file)) == UNREACHABLE


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from([ONE, "", "NO_DOCUMENTS", "0001-01-01T00:00+05:00"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["awb", "documents", "id", "code"]), inner),
    max_leaves=8,
)


@given(st.sampled_from([200, 404]), _JSON | st.fixed_dictionaries({"awb": st.just(ONE), "documents": _JSON}))
def test_only_a_plain_none_is_none(status, reply):
    try:
        is_none = entries_in(status, json.encode(reply), ONE, Names()) == []
    except ArchiveError:
        is_none = False
    said = reply if isinstance(reply, dict) else {}
    is_empty = (said.get("awb"), said.get("documents")) == (ONE, [])
    assert is_none == (is_empty if status == 200 else said.get("code") == "NO_DOCUMENTS")


def test_the_token_goes_to_no_redirect_and_through_no_proxy_in_the_clear(opened, stand_in, site, monkeypatch):
    with FakeArchive().serving() as other:
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        stand_in.faults["metadata"] = Reply(302, headers={"Location": f"{other.url}/metadata"})
        assert cause_of(opened(), site) == BAD
        assert (len(stand_in.requests), other.requests) == (1, [])


def test_tls_is_verified(opened, token_file, tmp_path):
    authority, tls = certificate(install().bin / "openssl", tmp_path)
    with FakeArchive(tls=tls).serving() as secure:
        site = site_at(secure.url, token_file)
        for ca_file, words in (None, "not trusted"), (str(token_file), "no PEM"), (str(tmp_path / "no"), "No such"):
            with pytest.raises(ArchiveError, match=words) as raised:
                opened().metadata(changed(site, ca_file=ca_file), ONE)
            assert (raised.value.cause, secure.requests) == (UNREACHABLE, [])
        assert opened().metadata(changed(site, ca_file=str(authority)), ONE) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, NO_TOKEN), ("\n", NO_TOKEN), ("two words", NO_TOKEN), ("é", NO_TOKEN), (jwt(-1), EXPIRED)],
    ids=["gone", "empty", "words", "accent", "expired"],
)
def test_nothing_is_sent_without_a_live_token(opened, stand_in, site, token_file, content, cause):
    token_file.unlink() if content is None else token_file.write_text(content, encoding="utf-8")
    archives, before = opened(), counted("metadata", cause)
    assert (cause_of(archives, site), archives.is_available(site, ONE), stand_in.requests) == (cause, False, [])
    assert counted("metadata", cause) == before + 1
    token_file.write_bytes(f'\ufeff "Bearer {stand_in.token}" \r\n'.encode())
    eventually(lambda: archives.is_available(site, ONE))
    assert archives.metadata(site, ONE) == []


def test_nothing_is_sent_while_it_is_off(opened, stand_in, site):
    archives, off, before = opened(), changed(site, enabled=False), counted("metadata", "archive_off")
    assert (cause_of(archives, off), archives.is_available(off, ONE), stand_in.requests) == ("archive_off", False, [])
    assert counted("metadata", "archive_off") == before + 1
    assert archives.metadata(site, ONE) == []


def test_a_refused_token_rests_and_its_successor_does_not(opened, stand_in, site, token_file):
    archives, stand_in.token = opened(), "next"
    assert [cause_of(archives, site), cause_of(archives, site, awb=TWO)] == [EXPIRED] * 2
    assert (archives.is_available(site, ONE), len(stand_in.requests)) == (False, 1)
    token_file.write_text("next")
    eventually(lambda: archives.is_available(site, ONE))
    assert archives.metadata(site, ONE) == []


@pytest.mark.parametrize(
    ("left", "age", "warnings"), [(None, None, 0), (200_000, None, 0), (3000, None, 1), (3000, 600, 0), (600, 3000, 1)]
)
def test_a_token_is_warned_of_once_before_it_expires(opened, site, token_file, monkeypatch, left, age, warnings):
    token_file.write_text(jwt(left, age) if left else "a.b.c")
    monkeypatch.setattr(archives_module, "log", structlog.wrap_logger(kept := CapturingLogger(), processors=[]))
    archives = opened()
    for _ in range(2):
        archives.check_token(site)
    assert [call.kwargs["event"] for call in kept.calls] == ["archive_token_expiring"] * warnings
    shown = REGISTRY.get_sample_value("awbflow_archive_token_left_seconds", {"site": "yyz"})
    assert shown == pytest.approx(left or math.inf, abs=100)


def test_after_a_time_out_callers_are_answered_without_a_request(opened, stand_in, site):
    archives, stand_in.faults["metadata"] = opened(archive_timeout_seconds=0.15), Fault.SILENCE
    assert cause_of(archives, site) == TIMEOUT
    stand_in.faults.clear()  # so a request would succeed
    assert [cause_of(archives, site, awb=awb) for awb in (ONE, TWO, THREE)] == [TIMEOUT] * 3
    assert not archives.is_available(site, TWO)


def test_no_caller_waits_for_a_probe(opened, stand_in, site):
    archives = opened(archive_timeout_seconds=3600, archive_rest_seconds=0.01)
    stand_in.faults["metadata"] = Reply(504)
    assert cause_of(archives, site) == TIMEOUT
    stand_in.faults["metadata"] = Fault.SILENCE
    eventually(lambda: not archives.is_available(site, ONE) and len(stand_in.requests) == 2)
    assert (cause_of(archives, site), archives.is_available(site, TWO), len(stand_in.requests)) == (TIMEOUT, False, 2)


@pytest.mark.parametrize("call", ["metadata", "download"])
@pytest.mark.parametrize("status", [401, 500, 503])
def test_it_is_back_only_once_the_call_that_failed_works(opened, stand_in, site, call, status):
    archives, stand_in.faults[call] = opened(archive_rest_seconds=0.01), Reply(status)
    cause_of(archives, site, call)
    eventually(lambda: archives.is_available(site, ONE) or stand_in.count(call) > 2)
    assert not archives.is_available(site, ONE)
    stand_in.faults.clear()
    eventually(lambda: archives.is_available(site, ONE))
    assert (archives.metadata(site, ONE), fetch(archives, site)[:2]) == ([], b"PK")


def test_one_shipments_bad_reply_spares_the_others_but_three_are_an_outage(opened, stand_in, site):
    archives = opened()
    stand_in.faults = {f"metadata {awb}": Reply(500) for awb in (ONE, TWO, THREE)}
    assert (cause_of(archives, site), archives.metadata(site, FOUR)) == (BAD, [])
    assert (archives.is_available(site, ONE), archives.is_available(site, FOUR)) == (False, True)
    assert [cause_of(archives, site, awb=awb) for awb in (ONE, TWO, THREE, FOUR)] == [BAD] * 4
    assert len(stand_in.requests) == 5


def test_a_shipment_that_always_fails_does_not_hide_that_the_archive_is_back(opened, stand_in, site):
    archives, stand_in.faults["metadata"] = opened(archive_rest_seconds=0.1), Reply(503)
    cause_of(archives, site)
    stand_in.faults = {f"metadata {ONE}": Reply(503)}
    eventually(lambda: [archives.is_available(site, awb) for awb in (ONE, TWO)][1])
    assert archives.metadata(site, TWO) == []
