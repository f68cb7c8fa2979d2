"""What screening made of each filing, and the repeats that it found."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec
from sqlalchemy import ColumnElement, Connection, Select, insert, select, update

from awbflow.actions import enqueue
from awbflow.audit import store as audit
from awbflow.db import statements, tables
from awbflow.db.tables import filings, repeats, screenings, shipments
from awbflow.domain.decisions import SYSTEM, Document
from awbflow.domain.dispositions import pages_open_for
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.outcomes import ORIGINAL_LEFT, Status
from awbflow.domain.paperless import PAPERLESS
from awbflow.domain.screening import Evidence, Likeness, Original, Repeat, RepeatStatus, Screened, Screening, Unchecked
from awbflow.domain.targets import REJECTED
from awbflow.duplicates import similar_pages
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Deduped, Matched
from awbflow.paperless import document_links
from awbflow.queue import outbox
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission

_STANDS = repeats.c.superseded_at.is_(None)
_SCREENED = select(filings.c.pages, screenings.c.unchecked).join(screenings)
_AWB = select(filings.c.awb)


@dataclass(frozen=True)
class Released:
    pages: list[int]


def lock_shipment(db: Connection, site: str, *awbs: str) -> None:
    """Locks shipments. Partitions keep each in order, but a retry, rebalance or person can still put two to work."""
    statements.put(db, shipments, *({"site": site, "awb": awb, "screened_at": now()} for awb in sorted(awbs)))


def get(db: Connection, filing_id: str) -> Screening | None:
    if (found := statements.where(db, _SCREENED, filing_id=filing_id).first()) is None:
        return None
    unchecked = found.unchecked and Unchecked(found.unchecked)
    return Screening(tuple(found.pages), tuple(_repeats(db, filing_id)), unchecked)


def record(db: Connection, submission: Submission, filing_id: str, screening: Screening, by: str | None = None) -> None:
    """Saves a screening, under the shipment's lock. A repeat that no longer holds is kept, as superseded."""
    awb = statements.where(db, _AWB, id=filing_id).scalar_one()
    replace(db, submission, filing_id, awb, get(db, filing_id), screening, by)


def replace(
    db: Connection,
    submission: Submission,
    filing_id: str,
    awb: str,
    before: Screening | None,
    screening: Screening,
    by: str | None = None,
) -> None:
    """As `record`, for a caller that has read what stands, under the lock."""
    values = {
        "kept_pages": screening.kept_pages,
        "outcome": screening.outcome,
        "unchecked": screening.unchecked,
        "is_resend": screening.is_resend,
        "screened_at": now(),
    }
    statements.put(db, screenings, {"filing_id": filing_id, **values})

    earlier, later = set(before.repeats if before else ()), set(screening.repeats)
    if gone := [repeat.page for repeat in earlier - later]:
        ending = update(repeats).filter_by(filing_id=filing_id).where(_STANDS, repeats.c.page.in_(gone))
        db.execute(ending.values(superseded_at=now()))
    if found := sorted(later - earlier, key=lambda repeat: repeat.page):
        releasers = released_by(db, submission)
        new = [_row(repeat, by or releasers.get(repeat.page)) for repeat in found]
        db.execute(insert(repeats).values(filing_id=filing_id, found_at=now()), new)

    if screening != before:
        facts: dict[str, object] = {"awb": awb, "filing_id": filing_id, "outcome": screening.outcome}
        facts |= {"kept_pages": screening.kept_pages, "pages": screening.pages}
        facts |= {"unchecked": screening.unchecked, "repeats": screening.repeats}
        audit.record(db, submission.site, by or SYSTEM, "filing.screened", submission.id, **facts)
    if earlier != later:
        for kind in Likeness.HELD, Likeness.POSSIBLE:
            pages = [one.page for one in screening.repeats if one.standing is RepeatStatus(kind)]
            similar_pages.record(db, submission.site, filing_id, kind, pages)

    if submission.channel == PAPERLESS and (before is None or before.outcome is not screening.outcome):
        document_links.queue_update(db, sites.get(db, submission.site), submission)
    if (before is not None and not before.kept_pages) != (not screening.kept_pages):
        sync_rejected_copy(db, submission)
    if before and not set(before.kept_pages) <= set(screening.kept_pages):
        screen_repeats_again(db, [filing_id])
    elif before is None and submission.version > 1:  # repeats of what it replaces have waited for this
        replaced = select(filings.c.id).filter_by(submission_id=submission.id)
        screen_repeats_again(db, replaced.where(filings.c.withdrawn_at.is_not(None)))


def sync_rejected_copy(db: Connection, submission: Submission) -> None:
    """Keeps a copy in REJECTED while no page of the file is open, and all that it files is held as repeats."""
    file, theirs = tables.submissions.c, select(screenings.c.outcome).select_from(filings)
    outcomes = db.scalars(theirs.filter_by(submission_id=submission.id, withdrawn_at=None).outerjoin(screenings))
    is_all_held = set(outcomes) == {Screened.REJECTED}
    if not is_all_held or db.scalar(select(file.status).filter_by(id=submission.id)) != Status.MATCHED:
        enqueue.take_back(db, submission.id, REJECTED)
    elif not enqueue.objects_in(db, submission.id, REJECTED):
        enqueue.copy_original(db, submission, REJECTED, cause=now())


def released_by(db: Connection, submission: Submission) -> dict[int, str]:
    """Who released each page of the file that has been released, if it has had several decisions."""
    if submission.version < 2:
        return {}
    theirs = repeats.c.filing_id.in_(select(filings.c.id).filter_by(submission_id=submission.id))
    query = select(repeats.c.page, repeats.c.released_by).filter_by(standing=RepeatStatus.RELEASED).where(theirs)
    return dict(db.execute(query.order_by(repeats.c.number)).all())


def kept_earlier(db: Connection, submission: Submission, awb: str) -> set[int]:
    """The file's pages that went on to print under this number by a filing that has been withdrawn."""
    if submission.version < 2:
        return set()
    query = select(screenings.c.kept_pages).join(filings).filter_by(submission_id=submission.id, awb=awb)
    return {page for pages in db.scalars(query.where(filings.c.withdrawn_at.is_not(None))) for page in pages}


def release(db: Connection, submission: Submission, pages: Collection[int] | None, by: str) -> Released:
    """Let pages that are held as repeats go to print: those named, or all. Releasing one twice changes nothing."""
    submissions.get(db, submission.site, submission.id, lock=True)  # or a refiling could miss the release
    doubted = _with_originals_gone(db, submission.id)
    if doubted and (pages is None or not set(doubted).isdisjoint(pages)):
        raise Refused("Its original was refiled or withdrawn, so its number is in doubt. Decide its case instead.")
    current = select(filings.c.id, filings.c.awb).filter_by(submission_id=submission.id, withdrawn_at=None)
    released = []
    for filing_id, awb in db.execute(current.order_by(filings.c.awb)).all():
        lock_shipment(db, submission.site, awb)
        if (before := get(db, filing_id)) is None:
            continue
        wanted = [one for one in before.repeats if pages is None or one.page in pages]
        released += [one.page for one in wanted if one.standing in (RepeatStatus.HELD, RepeatStatus.RELEASED)]
        if (screening := before.with_released([one.page for one in wanted])) != before:
            record(db, submission, filing_id, screening, by)
            outbox.add(db, Envelope.new(submission.site), Deduped(submission.id, filing_id, awb, screening.kept_pages))
    if others := sorted(set(pages or ()) - set(released)):
        raise Refused(f"Page {others[0]} is not held as a repeat, so nothing was released.")
    if not released:
        raise Refused("None of its pages is held as a repeat.")
    return Released(sorted(set(released)))


def _with_originals_gone(db: Connection, submission_id: str) -> tuple[int, ...]:
    """The pages that are open because their originals were refiled or withdrawn."""
    latest = select(tables.decisions.c.documents).filter_by(submission_id=submission_id)
    documents = db.scalar(latest.order_by(tables.decisions.c.version.desc()).limit(1))
    return pages_open_for(msgspec.convert(documents or (), list[Document]), ORIGINAL_LEFT)


def holding_repeats_of(originals: Select[str] | Collection[str]) -> Select[str]:
    """The submissions with pages that are held as repeats of these filings'."""
    held = select(repeats.c.filing_id).filter_by(standing=RepeatStatus.HELD)
    held = held.where(_STANDS, repeats.c.original_filing.in_(originals))
    return select(filings.c.submission_id).filter_by(withdrawn_at=None).where(filings.c.id.in_(held))


def held_for(db: Connection, submission_id: str, most: int) -> dict[str, str]:
    """The names, by id, of files with pages that are held as repeats of this one's."""
    originals = select(filings.c.id).filter_by(submission_id=submission_id, withdrawn_at=None)
    file, theirs = tables.submissions.c, holding_repeats_of(originals)
    return dict(db.execute(select(file.id, file.name).where(file.id.in_(theirs)).order_by(file.id).limit(most)).all())


def screen_repeats_again(
    db: Connection, original_filings: Collection[str] | Select[str], *, but_not: Collection[str] = ()
) -> None:
    """Sends the proven repeats of these filings to be screened again, for when those have stopped being originals."""
    proven = select(repeats.c.filing_id).where(_STANDS, repeats.c.standing != RepeatStatus.POSSIBLE)
    theirs = filings.c.id.in_(proven.where(repeats.c.original_filing.in_(original_filings)))
    screen_again(db, theirs & filings.c.id.not_in(but_not))


def screen_again(db: Connection, which: ColumnElement[bool]) -> None:
    """Sends filings to be screened again, oldest first, so that of several copies the oldest becomes the original."""
    query = select(filings).join(tables.submissions).where(which, filings.c.withdrawn_at.is_(None))
    for row in db.execute(query.order_by(tables.submissions.c.arrival)).all():
        outbox.add(db, Envelope.new(row.site), Matched(row.submission_id, row.id, row.awb))


def claim_rescreen(db: Connection, filing_id: str, not_since: datetime) -> bool:
    """Whether to screen it again now. Of several replicas that ask, one is told to."""
    idle = update(screenings).filter_by(filing_id=filing_id).where(screenings.c.screened_at < not_since)
    return db.execute(idle.values(screened_at=now())).rowcount == 1


def _repeats(db: Connection, filing_id: str) -> Sequence[Repeat]:
    return [
        Repeat(
            row.page,
            Original(row.original_page, row.original_filing, row.original_document),
            Evidence(row.evidence),
            RepeatStatus(row.standing),
            row.distance,
            row.similarity,
        )
        for row in db.execute(select(repeats).filter_by(filing_id=filing_id).where(_STANDS).order_by(repeats.c.page))
    ]


def _row(repeat: Repeat, by: str | None) -> dict[str, object]:
    return {
        "page": repeat.page,
        "original_page": repeat.original.page,
        "original_filing": repeat.original.filing_id,
        "original_document": repeat.original.document,
        "evidence": repeat.evidence,
        "standing": repeat.standing,
        "released_by": by if repeat.standing is RepeatStatus.RELEASED else None,
        "distance": repeat.distance,
        "similarity": repeat.similarity,
    }
