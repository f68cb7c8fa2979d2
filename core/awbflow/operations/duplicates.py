"""Releases pages to be printed: repeats, blank pages and old covers."""

from collections.abc import Collection, Set

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.decisions import blank_pages, lineage, store as decisions
from awbflow.domain.decisions import Disposition
from awbflow.domain.dispositions import PROVED_NEEDLESS, pages_of, pages_open_for
from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import ORIGINAL_LEFT
from awbflow.domain.screening import RepeatStatus
from awbflow.duplicates import screenings
from awbflow.duplicates.screenings import Released
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission


def release(db: Connection, submission: Submission, pages: Collection[int] | None, by: str) -> Released:
    """Lets the named pages go to print. With None it is all the repeats, or if there are none the blank pages."""
    submission = submissions.get(db, submission.site, submission.id, lock=True)
    standing = lineage.repeats_of(db, submission.id)
    repeats = {one.page for one in standing if one.standing in (RepeatStatus.HELD, RepeatStatus.RELEASED)}
    if pages is None:
        blanks = set() if repeats else blank_pages.releasable(db, submission, Disposition.BLANK)
    else:
        blanks = blank_pages.releasable(db, submission, *PROVED_NEEDLESS).intersection(pages) - repeats
    others = None if pages is None else set(pages) - blanks
    _refuse_if_unfiled(db, submission, (others or set()) - repeats)
    released = screenings.release(db, submission, others, by).pages if others or not blanks else []
    blank_pages.release(db, submission, blanks, by)
    released = sorted({*released, *blanks})
    audit.record(db, submission.site, by, "pages.released", submission.id, pages=released)
    return Released(released)


def _refuse_if_unfiled(db: Connection, submission: Submission, pages: Set[int]) -> None:
    if pages and (decision := decisions.current(db, submission)):
        unfiled = pages_of(decision.documents, Disposition.OPEN, Disposition.LEFT_OUT, Disposition.NOT_PRINTED)
        doubted = pages_open_for(decision.documents, ORIGINAL_LEFT)  # screening has its own words for those
        if page := min(pages & set(unfiled).difference(doubted), default=None):
            raise Refused(f"Page {page} is under no AWB, so nothing was released. To print it, decide where it goes.")
