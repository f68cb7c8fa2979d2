"""Fetches a shipment's documents from the archive, and caches their clean copies."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from threading import Lock
from typing import BinaryIO

import structlog
from sqlalchemy import select

from awbflow.archive.errors import ArchiveError, bad_reply
from awbflow.archive.pool import ArchivePool
from awbflow.db import statements
from awbflow.db.tables import archive_copies
from awbflow.domain.archive import Entry
from awbflow.domain.errors import Erased, Failed
from awbflow.domain.ids import derived_id, now
from awbflow.domain.screening import Unchecked
from awbflow.domain.sites import Site
from awbflow.infra.disk import scratch_file, sha256_of
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.submissions.derivatives import Derivatives
from awbflow.worker.async_calls import AsyncCalls
from awbflow_dedup.archive.opener import MissingReason, Opener

log = structlog.get_logger()

_UNREADABLE_FOR = timedelta(hours=6)


@dataclass(frozen=True)
class Archived:
    id: str
    sha256: str
    """Of the file as the archive holds it."""
    clean: str
    pages: int
    archived_at: datetime | None
    submission_id: str | None


@dataclass(frozen=True)
class ArchiveResult:
    documents: list[Archived]
    """In the metadata's order."""
    unchecked: Unchecked | None = None
    """Why they may not be all. Waiting can help only if the cause `is_archive_fault`."""


@dataclass(frozen=True)
class Copy:
    """Our clean copy of one of the archive's documents, or the note that we could not open it."""

    stamp: str
    """It changes with the archive, the document's time there and our way of making clean copies."""
    fetched_at: datetime
    sha256: str | None = None
    """None for a document that could not be opened."""
    pages: int = 0
    clean: str | None = None


class ArchiveCache:
    """The archive's documents by shipment. A process's workers share it, and use it outside any transaction."""

    def __init__(self, settings: Settings) -> None:
        self._most = settings.max_members
        self._archives = ArchivePool(settings)
        self._opener = Opener(settings.limits)
        self._opening = Lock()
        self._calls: AsyncCalls[ArchiveResult] = AsyncCalls("archive-cache")

    def documents_soon(self, ports: Ports, site: Site, awb: str) -> ArchiveResult:
        """As `documents`, but raises RetryLater rather than wait for a slow archive."""
        return self._calls.result((site.name, site.archive, awb), partial(self.documents, ports, site, awb))

    def documents(self, ports: Ports, site: Site, awb: str) -> ArchiveResult:
        if site.archive is None:
            return ArchiveResult([])
        try:
            listed = self._archives.metadata(site, awb)
        except ArchiveError as trouble:
            return ArchiveResult([], trouble.cause)
        entries, cause = listed[: self._most], None
        held = self._cached(ports, site, awb, entries) if entries else {}
        if wanted := [entry for entry in entries if entry.id not in held]:
            try:
                for entry, copy in self._fetch(ports, site, awb, wanted):
                    held[entry.id] = copy
                    row = {"site": site.name, "awb": awb, "document": entry.id, **vars(copy)}
                    with ports.database.transaction() as db:
                        statements.put(db, archive_copies, row)
            except ArchiveError as trouble:
                cause = trouble.cause
        documents = [
            Archived(one.id, sha256, self._key(ports, site, sha256), kept.pages, one.archived_at, one.submission_id)
            for one in entries
            if (kept := held.get(one.id)) and (sha256 := kept.sha256)
        ]
        return ArchiveResult(
            documents, cause or (Unchecked.UNREADABLE_IN_ARCHIVE if len(documents) < len(listed) else None)
        )

    def is_available(self, site: Site, awb: str) -> bool:
        """Whether `documents` is now expected to give no cause that waiting could help. It never waits."""
        return site.archive is None or self._archives.is_available(site, awb)

    def close(self) -> None:
        self._calls.close(self._archives.close)
        self._opener.close()

    def _cached(self, ports: Ports, site: Site, awb: str, entries: list[Entry]) -> dict[str, Copy]:
        def is_good(entry: Entry, copy: Copy) -> bool:
            if copy.stamp != self._stamp(site, entry):
                return False
            if copy.sha256 is None:
                return now() < copy.fetched_at + _UNREADABLE_FOR
            return ports.objects.is_sound(self._key(ports, site, copy.sha256))

        with ports.database.reading() as db:
            rows = db.execute(select(archive_copies).filter_by(site=site.name, awb=awb))
            known = {row.document: Copy(row.stamp, row.fetched_at, row.sha256, row.pages, row.clean) for row in rows}
        return {one.id: known[one.id] for one in entries if one.id in known and is_good(one, known[one.id])}

    def _fetch(self, ports: Ports, site: Site, awb: str, wanted: list[Entry]) -> Iterator[tuple[Entry, Copy]]:
        missing = 0
        try:
            with scratch_file() as download, self._archives.download(site, awb, download), self._opening:
                for entry, content in self._opener.members(download, wanted):
                    if content is MissingReason.MISSING:
                        missing += 1
                    elif isinstance(content, MissingReason):
                        yield entry, self._unreadable(site, awb, entry, "locked_or_too_large")
                    else:
                        yield entry, self._copy(ports, site, awb, entry, content)
                if missing:
                    raise bad_reply(f"The ZIP file lacks {missing} of the documents that the metadata lists.")
        except ArchiveError as trouble:
            if trouble.cause.is_archive_fault:
                raise
            yield from ((entry, self._unreadable(site, awb, entry, "download_too_large")) for entry in wanted)

    def _copy(self, ports: Ports, site: Site, awb: str, entry: Entry, content: BinaryIO) -> Copy:
        sha256 = sha256_of(content)
        with scratch_file() as clean:
            try:
                pages = self._opener.clean(content, clean)
                Derivatives(ports, site.name, sha256).store({self._key(ports, site, sha256): clean})
            except Failed as failure:
                return self._unreadable(site, awb, entry, failure.reason.value)
            except Erased:  # the archive has the very file, and must not bring it back
                return self._unreadable(site, awb, entry, "erased")
        metrics.ARCHIVE_DOCUMENTS.labels(site.name, "ok").inc()
        return Copy(self._stamp(site, entry), now(), sha256, pages, self._key(ports, site, sha256))

    def _unreadable(self, site: Site, awb: str, entry: Entry, reason: str) -> Copy:
        log.warning("archive_document_unreadable", site=site.name, awb=awb, document=entry.id, reason=reason)
        metrics.ARCHIVE_DOCUMENTS.labels(site.name, Unchecked.UNREADABLE_IN_ARCHIVE).inc()
        return Copy(self._stamp(site, entry), now())

    def _stamp(self, site: Site, entry: Entry) -> str:
        assert site.archive
        return derived_id(site.archive.identity, entry.archived_at, self._opener.version)

    def _key(self, ports: Ports, site: Site, sha256: str) -> str:
        return Derivatives(ports, site.name, sha256).key(f"archived-{self._opener.version}.pdf")
