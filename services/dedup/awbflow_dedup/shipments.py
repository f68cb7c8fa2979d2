"""A shipment's screened filings."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, insert, or_, select, update

from awbflow.db.database import upsert
from awbflow.db.submissions import Submission
from awbflow.db.tables import filings, screenings, shipments, submissions
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status

_LONGEST_WAIT_FOR_EARLIER_COPY = timedelta(minutes=5)


@dataclass(frozen=True)
class Repeat:
    page: int
    original_filing: str
    original_page: int
    evidence: str


def lock(db: Connection, site: str, awb: str) -> None:
    """Partitions keep a shipment in order, but a retry or a rebalance can still put two workers on one."""
    row = upsert(db, shipments).values(site=site, awb=awb, revisions=0)
    db.execute(row.on_conflict_do_update(index_elements=["site", "awb"], set_={"revisions": shipments.c.revisions}))


def kept_from_same_bytes(db: Connection, submission: Submission, awb: str) -> dict[int, str]:
    """Each page that the shipment already keeps from another submission of this very file, with its filing."""
    rows = db.execute(
        select(filings.c.id, screenings.c.kept_pages)
        .join_from(filings, screenings)
        .join(submissions, submissions.c.id == filings.c.submission_id)
        .where(filings.c.site == submission.site, filings.c.awb == awb, filings.c.withdrawn_at.is_(None))
        .where(submissions.c.sha256 == submission.sha256, submissions.c.id != submission.id)
    )
    return {page: filing_id for filing_id, pages in rows for page in pages}


def earlier_copy_is_on_its_way(db: Connection, submission: Submission, awb: str) -> bool:
    """Copies race through the stages. Waiting a little makes the first to arrive the original."""
    unscreened = (
        select(filings.c.id)
        .outerjoin(screenings)
        .where(filings.c.submission_id == submissions.c.id, filings.c.awb == awb, filings.c.withdrawn_at.is_(None))
        .where(screenings.c.filing_id.is_(None))
    )
    earlier = select(submissions.c.id).where(
        submissions.c.site == submission.site,
        submissions.c.sha256 == submission.sha256,
        submissions.c.arrival < submission.arrival,
        submissions.c.received_at > now() - _LONGEST_WAIT_FOR_EARLIER_COPY,
        or_(submissions.c.status == Status.PENDING, unscreened.exists()),
    )
    return db.scalar(earlier.limit(1)) is not None


def record(db: Connection, site: str, awb: str, filing_id: str, kept: tuple[int, ...], repeats: list[Repeat]) -> None:
    db.execute(insert(screenings).values(filing_id=filing_id, kept_pages=kept, repeats=repeats, screened_at=now()))
    if kept:
        db.execute(update(shipments).filter_by(site=site, awb=awb).values(revisions=shipments.c.revisions + 1))
