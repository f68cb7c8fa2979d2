"""Queries what a filing may repeat: the kept pages of its shipment's other current filings, and the archive's."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, func, or_, select

from awbflow.db import statements
from awbflow.db.tables import batch_parts, batches, filings, repeats, screenings, submissions
from awbflow.decisions import moved_originals, store as decisions
from awbflow.domain.decisions import Disposition, PageKind
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status
from awbflow.domain.screening import Original, Screened
from awbflow.domain.ties import TieKind
from awbflow.submissions.store import Submission
from awbflow_dedup.archive.cache import Archived

_LONGEST_WAIT_FOR_EARLIER_COPY = timedelta(minutes=5)
_FILED = select(
    filings.c.id, submissions.c.id, submissions.c.sha256, filings.c.clean, submissions.c.page_kinds
).join_from(filings, submissions)
_STANDS = filings.c.withdrawn_at.is_(None)
_ONE = _FILED.add_columns(filings.c.pages).where(_STANDS, filings.c.id == bindparam("id"))
_OTHERS = (
    _FILED.where(filings.c.site == bindparam("site"), filings.c.awb == bindparam("awb"))
    .where(submissions.c.id != bindparam("but"))
    .where(submissions.c.received_at.between(bindparam("since"), bindparam("until")))
    .order_by(submissions.c.arrival)
)
_WITHDRAWN = _OTHERS.add_columns(filings.c.pages, filings.c.withdrawn_at).where(~_STANDS)
_OF_SHIPMENT = _OTHERS.add_columns(screenings.c.kept_pages).join(screenings)
_OF_SHIPMENT = _OF_SHIPMENT.where(_STANDS, screenings.c.outcome != Screened.REJECTED)
_OF_SHIPMENT_LOCKED = _OF_SHIPMENT.with_for_update(read=True, of=filings)
_UNSCREENED = (
    select(filings.c.id)
    .outerjoin(screenings)
    .where(filings.c.submission_id == submissions.c.id, filings.c.awb == bindparam("awb"))
    .where(filings.c.withdrawn_at.is_(None), screenings.c.filing_id.is_(None))
)
_ON_ITS_WAY = (
    select(submissions.c.id)
    .where(submissions.c.arrival < bindparam("before"), submissions.c.received_at > bindparam("since"))
    .where(or_(submissions.c.status == Status.PENDING, _UNSCREENED.exists()))
    .limit(1)
)
_other = filings.alias("other")
_HAS_HISTORY = (
    select(_other.c.id)
    .outerjoin_from(_other, screenings, screenings.c.filing_id == _other.c.id)
    .where(_other.c.site == filings.c.site, _other.c.awb == filings.c.awb)
    .where(_other.c.withdrawn_at.is_not(None) | screenings.c.filing_id.is_not(None))
    .exists()
)
_FIRST = select(filings.c.pages).where(~_HAS_HISTORY)
_FIRST_LOCKED = _FIRST.with_for_update(key_share=True).where(_STANDS)
_BATCHED_PAGES = select(batch_parts.c.pages).where(batch_parts.c.batch_id.is_not(None))


@dataclass(frozen=True)
class Filed:
    filing_id: str
    submission_id: str
    sha256: str
    clean: str
    page_kinds: list[str] | None
    pages: list[int]

    def comparable(self, pages: Collection[int]) -> list[int]:
        """These pages less any cargo control document, which is presented anew at each step.

        Only the very same file repeats one.
        """
        ccds = {page for page, kind in enumerate(self.page_kinds or (), 1) if kind == PageKind.CCD}
        return [page for page in pages if page not in ccds]


def filing(db: Connection, filing_id: str) -> Filed | None:
    """The filing with its pages. None once it is withdrawn."""
    return Filed(*row) if (row := db.execute(_ONE, {"id": filing_id}).first()) else None


def pages_if_first(db: Connection, filing_id: str, *, lock: bool = False) -> list[int] | None:
    """The filing's pages if no filing of its shipment has been screened or withdrawn, so that it can repeat none."""
    return statements.where(db, _FIRST_LOCKED if lock else _FIRST, id=filing_id).scalar()


def of(db: Connection, submission: Submission, awb: str, look_back: timedelta, *, lock: bool = False) -> list[Filed]:
    """The shipment's other filings and their kept pages, by arrival. With `lock`, none can be withdrawn meanwhile."""
    others = _others(submission, awb, look_back)
    return [Filed(*row) for row in db.execute(_OF_SHIPMENT_LOCKED if lock else _OF_SHIPMENT, others)]


def refiled(db: Connection, submission: Submission, awb: str, look_back: timedelta) -> list[Filed]:
    """Other files' pages that have left the shipment, and that a copy in this file must not stay behind.

    Those are all that left after this file was decided. If it was filed by its own reading, they are also all that
    left earlier, since the same pages read as the same wrong number.
    """
    gone = db.execute(_WITHDRAWN, _others(submission, awb, look_back)).all()
    if not gone or not (own := decisions.current(db, submission)):
        return []
    ties = {one.tie.kind for one in own.documents if one.tie and (one.disposition, one.awb) == (Disposition.FILED, awb)}
    is_by_reading = not (own.pins.follows or own.pins.leader) and ties.isdisjoint((TieKind.PERSON, TieKind.REPEAT))
    found = []
    for *columns, withdrawn_at in gone:
        other = Filed(*columns)
        moves = moved_originals.find(db, [Original(page, other.filing_id) for page in other.pages])
        pages = [
            one.page
            for one, move in moves.items()
            if awb not in move.awbs and (withdrawn_at >= own.decided_at or is_by_reading)
        ]
        found += [replace(other, pages=pages)] if pages else []
    return found


def _others(submission: Submission, awb: str, look_back: timedelta) -> dict[str, object]:
    window = {"since": submission.received_at - look_back, "until": submission.received_at + look_back}
    return {"site": submission.site, "awb": awb, "but": submission.id, **window}


def repeats_among(db: Connection, earlier: Iterable[Filed]) -> set[Original]:
    """Their pages that have an original themselves, though they may be printed."""
    theirs = repeats.c.filing_id.in_([other.filing_id for other in earlier])
    query = select(repeats.c.page, repeats.c.filing_id).where(theirs, repeats.c.superseded_at.is_(None))
    return {Original(*row) for row in db.execute(query)}


def earlier_copy_is_pending(db: Connection, submission: Submission, awb: str) -> bool:
    """Whether an earlier copy of the file is yet to be screened. Waiting for it makes it the original."""
    earlier = {"awb": awb, "before": submission.arrival, "since": now() - _LONGEST_WAIT_FOR_EARLIER_COPY}
    return (
        statements.where(db, _ON_ITS_WAY, earlier, site=submission.site, sha256=submission.sha256).first() is not None
    )


def batched_pages(db: Connection, filing_id: str) -> set[int]:
    return {page for pages in statements.where(db, _BATCHED_PAGES, filing_id=filing_id).scalars() for page in pages}


def first_batched_at(db: Connection, submission_id: str) -> datetime | None:
    closed = select(func.min(batches.c.closed_at)).join_from(filings, batch_parts).join(batches)
    return db.scalars(closed.where(filings.c.submission_id == submission_id)).first()


def in_archive(
    documents: Iterable[Archived], submission: Submission, look_back: timedelta, batched_at: datetime | None
) -> list[Archived]:
    """The archive's documents that can be originals. Batches are scanned into it, so a later one may be our own."""

    def is_original(document: Archived) -> bool:
        if document.archived_at and document.archived_at < submission.received_at - look_back:
            return False
        if document.submission_id:
            return document.submission_id != submission.id
        return batched_at is None or (document.archived_at is not None and document.archived_at < batched_at)

    return list(filter(is_original, documents))
