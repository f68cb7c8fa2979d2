"""Pairs each of a submission's repeated or amended pages with its original."""

import shutil
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, case, select

from awbflow.db.tables import archive_copies, filings, submissions
from awbflow.domain.differences import Differences
from awbflow.domain.screening import Evidence, Likeness, Original, RepeatStatus
from awbflow.duplicates import amendments, screenings
from awbflow.infra.disk import scratch_file
from awbflow.submissions import clean_copies
from awbflow_console.context import Context


@dataclass(frozen=True)
class Pair:
    page: int
    kind: Likeness | RepeatStatus
    evidence: Evidence | None
    """None for an amendment."""
    awb: str
    clean: str
    original: Original

    @property
    def is_exact(self) -> bool:
        return self.evidence in (Evidence.SAME_FILE, Evidence.SAME_PAGE)


@dataclass(frozen=True)
class Source:
    """The file that holds an original."""

    name: str
    clean: str | None
    submission_id: str | None = None
    """None for a document of the archive's."""
    received_at: datetime | None = None
    withdrawn_at: datetime | None = None
    is_erased: bool = False


def of(db: Connection, submission_id: str) -> list[Pair]:
    """A submission's pairs, in order of page. A page that may repeat one and also amends another has two."""
    current = select(*filings.c["id", "awb", "clean"]).filter_by(submission_id=submission_id, withdrawn_at=None)
    found = []
    for filing_id, awb, clean in db.execute(current.order_by(filings.c.position)).all():
        for page, original in amendments.of(db, filing_id).items():
            found.append(Pair(page, Likeness.AMENDED, None, awb, clean, original))
        if screening := screenings.get(db, filing_id):
            found += (Pair(one.page, one.standing, one.evidence, awb, clean, one.original) for one in screening.repeats)
    return sorted(found, key=lambda pair: pair.page)


def source_of(db: Connection, site: str, pair: Pair) -> Source:
    if document := pair.original.document:
        copy = select(archive_copies.c.clean).filter_by(site=site, awb=pair.awb, document=document)
        return Source(document, db.scalar(copy))
    file, filing = submissions.c, filings.c
    clean = case((file.original.is_not(None), filing.clean))  # it goes with an expired original
    query = select(file.name, clean, file.id, file.received_at, filing.withdrawn_at)
    found = db.execute(query.join_from(filings, submissions).where(filing.id == pair.original.filing_id)).first()
    return Source(*found) if found else Source("", None, is_erased=True)


def differences(app: Context, pair: Pair, original_clean: str) -> Differences | None:
    with scratch_file() as both:
        for key in pair.clean, original_clean:
            split = both.tell()
            with clean_copies.opened(app.ports, key) as clean:
                shutil.copyfileobj(clean, both)
        arguments = {"split": split, "pages": (pair.page, pair.original.page)}
        with app.comparers.one() as sandbox:
            return sandbox.run("differences", Differences | None, arguments, source=both)  # type: ignore[arg-type]
