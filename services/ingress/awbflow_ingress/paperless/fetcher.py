"""Fetches one document's original, and hands it to intake."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from http import HTTPStatus
from io import BufferedReader
from typing import BinaryIO, cast

from msgspec import structs
from sqlalchemy import Connection

from awbflow.domain.channels import Channel
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.paperless import Names, Part, Written, hints_in
from awbflow.domain.sites import Site
from awbflow.infra.disk import scratch_file
from awbflow.operations.intake import Arrival, Intake
from awbflow.paperless import catalogue, document_links, documents
from awbflow.paperless.api import PaperlessApi, Refusal
from awbflow.paperless.document_links import Link
from awbflow.paperless.documents import Document, Metadata
from awbflow.paperless.fetch_queue import Notice
from awbflow.submissions import store as submissions

_MD5_DIGITS = 32  # as release 2 gives it; release 3 gives SHA-256


class Result(StrEnum):
    RECEIVED = "received"
    PROCESSED_BEFORE = "processed_before"
    RECEIVED_BEFORE = "received_before"
    GONE = "gone"
    FAILED = "failed"


@dataclass(frozen=True)
class Fetcher:
    intake: Intake
    api: PaperlessApi
    site: Site
    download_seconds: float

    def fetch(self, notice: Notice) -> Result:
        document = documents.get(self.api, notice.document_id, with_text=True)
        with self.intake.ports.database.reading() as db:
            link = document_links.latest(db, self.site.name, document.id)
        if link and link.added_at != document.added:
            link = None
        is_flagged = self._field(document, self._names.processed_field) is True
        # A piece that is split or merged there inherits our flag, and with it the whole's AWB or our tags.
        awb = self._field(document, self._names.awb_field) if is_flagged and not link else None
        if is_flagged and not notice.is_backfill and (link or not (awb or self._has_our_tag(document))):
            return Result.PROCESSED_BEFORE
        file = self.api.ask("GET", f"documents/{document.id}/metadata", Metadata)
        if link is None:
            return self._receive(notice, document, file, Written(inherited_awb=str(awb) if awb else None))
        if link.checksum != file.original_checksum:
            return self._receive(notice, document, file, structs.replace(link.written, text=None))
        if notice.is_backfill:  # a webhook orders nothing here, since our own update may be what set it off
            self._link_again(link)
        return Result.RECEIVED_BEFORE

    @property
    def _names(self) -> Names:
        assert self.site.paperless
        return self.site.paperless.names

    def _field(self, document: Document, name: str) -> object:
        field = catalogue.find(self.api, catalogue.FIELDS, name) if document.custom_fields else None
        return document.value_of(field.id) if field else None

    def _has_our_tag(self, document: Document) -> bool:
        ours = (catalogue.find(self.api, catalogue.PATHS[Part.TAGS], name) for name in self._names.tags)
        return bool(document.tags) and any(tag and tag.id in document.tags for tag in ours)

    def _receive(self, notice: Notice, document: Document, file: Metadata, written: Written) -> Result:
        if file.original_size is None:
            raise Refusal(f"The file of document {document.id} is missing from paperless's disk.")
        # One that is refused unread is known by no checksum, so it can be taken once the limit is raised.
        checksum = file.original_checksum if file.original_size <= self.intake.limits.file_bytes else None

        def link_to(submission_id: str) -> Link:
            return Link(submission_id, document.id, document.added, checksum or "", written)

        def link(db: Connection, submission_id: str) -> None:
            document_links.put(db, self.site.name, link_to(submission_id))

        source = f"{document.id} {document.added.timestamp()} {checksum or file.original_size}"
        name, hints = document.original_file_name or "", hints_in(document.content, self.site.formats)
        arrival = Arrival(
            self.site.name,
            Channel.PAPERLESS,
            name,
            source,
            hints=" ".join(hints) or None,
            link=link,
            is_bulk=notice.is_backfill,
        )
        if checksum is None:
            receipt = self.intake.refuse(arrival, file.original_size, Reason.FILE_TOO_LARGE)
        else:
            with scratch_file() as original:
                self._download(document.id, checksum, original)
                receipt = self.intake.receive(arrival, original)
        if receipt.is_new:
            return Result.RECEIVED
        self._link_again(link_to(receipt.submission_id))  # an earlier file has been put back, or a backup restored
        return Result.RECEIVED_BEFORE

    def _download(self, document_id: int, checksum: str, into: BinaryIO) -> None:
        path, limit = f"documents/{document_id}/download", self.intake.limits.file_bytes
        reply = self.api.caller.download(f"/{path}/", {"original": "true"}, into, limit, self.download_seconds)
        if reply.status == HTTPStatus.NOT_FOUND:  # its metadata has just come, so this is no outage and no deletion
            raise Refusal(f"{self.api.caller.server} answered 404 for the file of document {document_id}.")
        self.api.check(reply, f"GET {path}")
        into.seek(0)
        digest = hashlib.md5(usedforsecurity=False) if len(checksum) == _MD5_DIGITS else hashlib.sha256()
        if hashlib.file_digest(cast(BufferedReader, into), lambda: digest).hexdigest() != checksum.lower():
            raise Refusal(f"The file of document {document_id} does not match the checksum that paperless gives.")

    def _link_again(self, link: Link) -> None:
        with self.intake.ports.database.transaction() as db:
            submission = submissions.get(db, self.site.name, link.submission_id, lock=True)
            if submission.status != Status.ERASED:
                document_links.put(db, self.site.name, link)
            document_links.queue_update(db, self.site, submission)
