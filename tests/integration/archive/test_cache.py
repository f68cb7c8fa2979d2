"""A shipment's documents, from the archive to clean copies."""

import hashlib
import zipfile
from datetime import UTC, datetime, timedelta

import pymupdf
import pytest
from msgspec import structs
from sqlalchemy import update

from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.domain.screening import Unchecked
from awbflow_dedup.archive.cache import ArchiveCache, ArchiveResult
from devstack.archive import Document, Fault, Reply
from devstack.samples import invoice, locked
from tests.support.archive import ONE, TWO, changed, counted
from tests.support.basics import eventually, rows
from tests.support.containers import zipped

A, B = Document("a", invoice(ONE, pages=2, seed=1)), Document("b", invoice(ONE, seed=2))
UNREADABLE, BAD = Unchecked.UNREADABLE_IN_ARCHIVE, Unchecked.ARCHIVE_BAD_REPLY


def found(shelf, ports, site, awb=ONE):
    shelved = shelf.documents(ports, site, awb)
    return [document.id for document in shelved.documents], shelved.unchecked


def test_a_document_is_downloaded_once_for_all_workers(ports, opened, stand_in, site):
    at, shelf = datetime(2026, 1, 2, tzinfo=UTC), opened(ArchiveCache)
    assert shelf.documents(ports, site, ONE) == ArchiveResult([], None)
    stand_in.hold(ONE, Document("a", A.content, at, "s-1"))
    (one,) = (shelved := shelf.documents(ports, site, ONE)).documents
    assert (one.id, one.pages, one.archived_at, one.submission_id, shelved.unchecked) == ("a", 2, at, "s-1", None)
    assert one.sha256 == hashlib.sha256(A.content).hexdigest()
    with pymupdf.open(stream=ports.objects.read(one.clean)) as clean:
        assert "Sheet 1-2" in clean[1].get_text()
    assert [(row.key, row.sha256) for row in rows(ports, tables.derivatives)] == [(one.clean, one.sha256)]
    assert (opened(ArchiveCache).documents(ports, site, ONE), stand_in.count("download")) == (shelved, 1)

    stand_in.hold(ONE, B)
    assert (found(shelf, ports, site), stand_in.count("download")) == ((["a", "b"], None), 2)
    ports.objects.delete(one.clean)
    assert (found(shelf, ports, site), ports.objects.exists(one.clean)) == ((["a", "b"], None), True)
    assert shelf.documents(ports, structs.replace(site, name="lej"), ONE).documents[0].clean.startswith("sites/lej/")


def test_the_cache_follows_the_archive(embedded, opened, stand_in, site):
    shelf = opened(ArchiveCache)
    stand_in.hold(ONE, A, B)
    stand_in.hold(ONE, Document("a", B.content), company="FXG")
    assert shelf.documents(embedded, changed(site, company="FXG"), ONE).documents[0].pages == 1
    assert shelf.documents(embedded, site, ONE).documents[0].pages == 2
    listed = [{"id": "a", "archivedAt": "2026-03-04T05:06:07Z", "fileName": "Façade.PDF"}]
    stand_in.faults["metadata"] = Reply.json({"awb": ONE, "documents": listed})
    stand_in.faults["download"] = Reply(200, zipped(("../x/Façade.pdf", B.content), ("a.pdf", A.content)))
    assert [one.pages for one in shelf.documents(embedded, site, ONE).documents] == [1]


def test_a_site_without_an_archive_has_no_cause(embedded, opened, stand_in, site):
    shelf, plain = opened(ArchiveCache), structs.replace(site, archive=None)
    assert (shelf.documents(embedded, plain, ONE), shelf.is_available(plain, ONE)) == (ArchiveResult([], None), True)
    assert shelf.documents(embedded, changed(site, enabled=False), ONE) == ArchiveResult([], Unchecked.ARCHIVE_OFF)
    assert stand_in.requests == []


def test_unreadable_documents_leave_the_others_and_are_not_fetched_again_soon(ports, opened, stand_in, site):
    bomb = B.content + b" " * 2_000_000
    bad = [locked(B.content), b"<html>", b"", bomb, B.content[:400], invoice(ONE, pages=4)]
    stand_in.hold(ONE, A, *(Document(f"bad-{at}", content) for at, content in enumerate(bad)), B)
    shelf = opened(ArchiveCache, max_file_mb=1, max_pages=3)
    assert [found(shelf, ports, site) for _ in range(2)] == [(["a", "b"], UNREADABLE)] * 2
    assert (stand_in.count("download"), UNREADABLE.is_archive_fault) == (1, False)
    with ports.database.transaction() as db:
        db.execute(update(tables.archive_copies).values(fetched_at=now() - timedelta(days=1)))
    stand_in.faults["download"] = Reply(200, zipped(*((f"bad-{at}.pdf", B.content) for at in range(len(bad)))))
    assert len(shelf.documents(ports, site, ONE).documents) == 8


def test_a_download_past_a_limit_is_a_cause_that_waiting_cannot_help(embedded, opened, stand_in, site):
    stand_in.hold(ONE, A)
    stand_in.hold(TWO, A, B)
    stand_in.faults[f"download {ONE}"] = Fault.ENDLESS
    shelf = opened(ArchiveCache, max_file_mb=1, max_members=1)
    assert [found(shelf, embedded, site) for _ in range(2)] == [([], UNREADABLE)] * 2
    assert (found(shelf, embedded, site, TWO), stand_in.count("download")) == ((["a"], UNREADABLE), 2)


def _garbled():
    whole = zipped(("b.pdf", B.content), ("a.pdf", A.content), method=zipfile.ZIP_STORED)
    return whole.replace(b"%PDF-", b"%PDX-", 1)


@pytest.mark.parametrize(
    ("download", "usable"),
    [
        (zipped(("a.pdf", A.content)), ["a"]),
        (zipped(("a.pdf", A.content), ("1/b.pdf", B.content), ("2/b.pdf", A.content)), ["a"]),
        (_garbled(), ["a"]),
        (zipped(("a.pdf", A.content), ("b.pdf", B.content))[:-30], []),
    ],
    ids=["missing", "twice", "garbled", "damaged"],
)
def test_a_zip_that_lacks_a_listed_document_is_a_bad_reply(embedded, opened, stand_in, site, download, usable):
    stand_in.hold(ONE, A, B)
    shelf, stand_in.faults["download"], before = opened(ArchiveCache), Reply(200, download), counted("download", BAD)
    assert (found(shelf, embedded, site), counted("download", BAD)) == ((usable, BAD), before + 1)
    assert (shelf.is_available(site, ONE), shelf.is_available(site, TWO)) == (False, True)
    stand_in.faults.clear()
    assert found(shelf, embedded, site) == (["a", "b"], None)


def test_slow_downloads_leave_what_is_cached_usable(embedded, opened, stand_in, site):
    stand_in.hold(ONE, A)
    stand_in.hold(TWO, A)
    shelf = opened(ArchiveCache, archive_rest_seconds=0.01)
    assert found(shelf, embedded, site) == found(shelf, embedded, site, TWO) == (["a"], None)
    stand_in.hold(ONE, B)
    stand_in.faults["download"] = Reply(504)
    assert found(shelf, embedded, site) == (["a"], Unchecked.ARCHIVE_TIMEOUT)
    assert (found(shelf, embedded, site, TWO), shelf.is_available(site, ONE)) == ((["a"], None), False)
    stand_in.faults.clear()
    eventually(lambda: shelf.is_available(site, ONE))
    assert found(shelf, embedded, site) == (["a", "b"], None)
