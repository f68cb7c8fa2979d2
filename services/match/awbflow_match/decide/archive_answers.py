"""Caches the archive's answers about unlisted numbers, and records the files that wait for one."""

from datetime import timedelta

from sqlalchemy import Connection, delete, select

from awbflow.db import statements
from awbflow.db.database import upsert
from awbflow.db.tables import archive_answers, archive_questions, submissions
from awbflow.domain.archive import Answer, Archive, ArchiveAnswer, each_of
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Candidates
from awbflow.queue import outbox

_KEPT_IF_IT_FILES, _KEPT_OTHERWISE = timedelta(days=1), timedelta(minutes=2)


def cached(db: Connection, site: str, archive: Archive, awb: str) -> ArchiveAnswer | None:
    query = select(archive_answers).filter_by(site=site, awb=awb, archive=archive.identity)
    row = db.execute(query.where(archive_answers.c.expires_at > now())).first()
    if row and row.answer == Answer.NO:
        return ArchiveAnswer(awb, Answer.NO, archive.company, row.asked_at)
    # A yes without a date may have been kept by release 0.1.0, which noted none.
    return archive.yes(awb, row.last_archived_at, row.asked_at) if row and row.last_archived_at else None


def store(db: Connection, site: str, archive: Archive, said: ArchiveAnswer) -> None:
    files = said.answer is Answer.YES and not said.is_dormant
    values = {
        "archive": archive.identity,
        "answer": said.answer,
        "asked_at": said.asked_at,
        "expires_at": said.asked_at + (_KEPT_IF_IT_FILES if files else _KEPT_OTHERWISE),
        "last_archived_at": said.last_archived_at,
    }
    statements.put(db, archive_answers, {"site": site, "awb": said.value, **values})


def prune(db: Connection) -> None:
    db.execute(delete(archive_answers).where(archive_answers.c.expires_at <= now()))


def set_waiting(db: Connection, site: str, event: Candidates, pinned: ArchiveAnswer | None) -> None:
    """Records that a file waits for the archive if any answer is unknown, and otherwise that it does not."""
    db.execute(delete(archive_questions).filter_by(submission_id=event.submission_id))
    if said := next((one for one in each_of(pinned) if one.answer is Answer.UNKNOWN), None):
        case = {"submission_id": event.submission_id, "set_id": event.observations}
        db.execute(upsert(db, archive_questions).values(**case, site=site, awb=said.value, asked_at=now()))


def sites_waiting(db: Connection) -> set[str]:
    return set(db.scalars(select(archive_questions.c.site).distinct()))


def awaited(db: Connection, site: str, most: int | None = None) -> list[str]:
    """The numbers that files wait to hear of, oldest first."""
    query = select(archive_questions.c.awb).filter_by(site=site).order_by(archive_questions.c.asked_at)
    return list(dict.fromkeys(db.scalars(query.limit(most))))


def ask_again(db: Connection, site: str, awb: str) -> None:
    """Has the cases that wait on this number decided again. Only the replica that deletes a question sends it."""
    taken = delete(archive_questions).filter_by(site=site, awb=awb)
    for submission_id, set_id in sorted(
        db.execute(taken.returning(archive_questions.c.submission_id, archive_questions.c.set_id))
    ):
        if db.scalar(select(submissions.c.status).filter_by(id=submission_id)) == Status.NEEDS_REVIEW:
            outbox.add(db, Envelope.new(site), Candidates(submission_id, set_id))
