"""Exports a time range of a site's audit trail, as JSON Lines or as a workbook."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import islice
from typing import BinaryIO, Self

import msgspec

from awbflow.audit import entries, store as audit
from awbflow.audit.entries import AuditFilter, Entry
from awbflow.db.database import Database
from awbflow.domain.audit import Head, hashed_fields
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.roles import EVERY_SITE
from awbflow.domain.sites import Site
from awbflow_console.audit import workbook

DEPLOYMENT = Site(EVERY_SITE, {}, zone="UTC")
"""Stands for the trail of what concerns no one site."""


class Format(StrEnum):
    JSONL = "jsonl"
    XLSX = "xlsx"


@dataclass(frozen=True)
class Export:
    database: Database
    site: Site
    span: AuditFilter

    @classmethod
    def begin(
        cls, database: Database, site: Site, since: datetime | None, until: datetime | None, form: Format, by: str
    ) -> Self:
        """Checks the range, and records the export in the trail before any of it is given out."""
        if since and until and since >= until:
            raise Refused("The range ends before it begins.")
        span = AuditFilter(site.name, since, min(until or now(), now()))
        if form is Format.XLSX:
            if site is DEPLOYMENT:
                raise Refused("The workbook is about a site's documents. Export sign-ins and accounts as JSON Lines.")
            workbook.check_size(database, span)
        with database.transaction() as db:
            audit.record(db, site.name, by, "audit.exported", format=form, since=since, until=span.until)
        audit.seal(database)
        return cls(database, site, span)

    def lines(self) -> Iterator[bytes]:
        """Streams the entries as JSON Lines, many to a chunk."""
        lines = map(_line, entries.in_order(self.database, self.span))
        while some := list(islice(lines, 500)):
            yield msgspec.json.Encoder().encode_lines(some)

    def write(self, form: Format, output: BinaryIO) -> None:
        if form is Format.XLSX:
            workbook.write(self.database, self.site, self.span, output)
        else:
            output.writelines(self.lines())


def _line(entry: Entry) -> dict[str, object]:
    previous = Head(entry.site).hash if entry.position == 1 else entry.previous
    joined = {name: value for name in ("file", "sender", "why") if (value := getattr(entry, name)) is not None}
    return hashed_fields(entry, entry.position, entry.sealed_at, previous) | {"hash": entry.hash, "joined": joined}
