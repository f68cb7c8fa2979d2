"""Retries all of a site's cases. A request only queues them, and they are then sent on a few at a time.

Each few wait for the next tick, so that new files are not held up behind old cases.
"""

from contextlib import suppress

from sqlalchemy import ColumnElement, Connection, and_, delete, select

from awbflow.db.database import upsert
from awbflow.db.tables import approvals, cases, retries
from awbflow.decisions import case_documents, manual_review, store as decisions
from awbflow.domain import dispositions
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.outcomes import ONLY_A_PERSON_RELEASES, Reason, Status
from awbflow.infra.ports import Ports
from awbflow.operations import backlogs

_CASES_PER_TICK = 100
_CUT_SHORT = (
    Reason.PROCESSING_INCOMPLETE,
    Reason.PROCESSING_FAILED,
    Reason.WORKER_DIED,
    Reason.TIME_LIMIT,
    Reason.MEMORY_LIMIT,
)
_LOOKS_FINAL = cases.c.reason.in_(ONLY_A_PERSON_RELEASES)


def could_change(db: Connection, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Whether one of the cases that meet the conditions has an open page that the system may still decide."""
    cut = case_documents.of(db, _LOOKS_FINAL, *conditions)
    mixed = [case for case, documents in cut.items() if not dispositions.is_final(Status.NEEDS_REVIEW, documents)]
    return and_(*conditions, ~_LOOKS_FINAL | cases.c.submission_id.in_(mixed))


def queue_all(db: Connection, site: str) -> int:
    """Queues the site's cases whose outcome could change. Returns how many now wait to be retried."""
    theirs = select(cases.c.submission_id, cases.c.site).where(could_change(db, cases.c.site == site))
    db.execute(upsert(db, retries).from_select(["submission_id", "site"], theirs).on_conflict_do_nothing())
    return backlogs.CASE_RETRIES.of(db, site=site).count


def send_some(ports: Ports) -> None:
    """Retries a few queued cases, but none that someone has open or has asked a second person about."""
    with ports.database.reading() as db:
        some = db.scalars(select(retries.c.submission_id).limit(_CASES_PER_TICK)).all()
    if not some:
        return
    is_free = cases.c.claimed_until.is_(None) | (cases.c.claimed_until < now())
    is_asked_about = select(approvals).filter_by(submission_id=cases.c.submission_id).exists()
    query = select(*cases.c["submission_id", "site", "reason"]).where(is_free, ~is_asked_about)
    with ports.database.transaction() as db:
        ours = db.scalars(delete(retries).where(retries.c.submission_id.in_(some)).returning(retries.c.submission_id))
        found = db.execute(query.where(could_change(db, cases.c.submission_id.in_(ours.all())))).all()
        decisions.decide_again(db, [case.submission_id for case in found if case.reason not in _CUT_SHORT])
        for case in (case for case in found if case.reason in _CUT_SHORT):
            with suppress(Refused):  # it has been decided meanwhile, or has no bytes
                manual_review.retry(db, case.site, case.submission_id)
