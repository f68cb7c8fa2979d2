"""Cuts a case's open pages out of its file, for NEEDS_REVIEW."""

from sqlalchemy import Connection

from awbflow.actions import enqueue
from awbflow.decisions import manual_review, review_copies, store as decisions
from awbflow.domain.ids import new_id
from awbflow.domain.targets import NEEDS_REVIEW
from awbflow.infra.messages.events import PagesOpen
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_batch.assemble import Assembler
from awbflow_batch.excerpts import stored_excerpt


def copy(printer: Assembler, event: PagesOpen, work: UnitOfWork) -> None:
    with work.ports.database.reading() as db:
        submission = submissions.get(db, work.site, event.submission_id)
        pages, clean = _pages(db, submission), manual_review.clean_key_of(db, submission.id)
    if not (pages and clean and submission.sha256):
        return
    key = stored_excerpt(printer, work.ports, work.site, submission.sha256, clean, pages)

    def deliver(db: Connection) -> None:
        locked = submissions.get(db, work.site, event.submission_id, lock=True)
        if _pages(db, locked) == pages:  # or else the decision that changed them has sent an event of its own
            review_copies.deliver(db, locked, pages, key)

    work.write(deliver)


def give_up(db: Connection, site: str, event: PagesOpen) -> None:
    """Gives the whole original if the pages cannot be cut out. What is filed stays so."""
    if submissions.exists(db, site, event.submission_id):
        submission = submissions.get(db, site, event.submission_id, lock=True)
        if _pages(db, submission):
            enqueue.take_back(db, submission.id, NEEDS_REVIEW)
            enqueue.copy_original(db, submission, NEEDS_REVIEW, cause=new_id())


def _pages(db: Connection, submission: Submission) -> tuple[int, ...]:
    decision = decisions.current(db, submission)
    return review_copies.pages_to_cut(decision.documents) if decision else ()
