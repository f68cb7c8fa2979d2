"""Deep reads that overload has put off. Their files wait in review meanwhile."""

import msgspec
from sqlalchemy import Connection, delete, insert, select

from awbflow.db.tables import deferred_reads
from awbflow.decisions import store as decisions
from awbflow.domain.decisions import Recommendation
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.priorities import Priority
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import OcrDeep
from awbflow.queue import outbox
from awbflow.submissions import store as submissions

_WHY = "The site is behind, so a deeper reading was put off. It is finished later, unless a person decides first."


def add(db: Connection, site: str, event: OcrDeep) -> None:
    if submissions.get(db, site, event.submission_id, lock=True).status == Status.PENDING:
        unfinished = Recommendation(Status.NEEDS_REVIEW, Reason.PROCESSING_INCOMPLETE)
        decisions.conclude(db, site, event.submission_id, unfinished, _WHY)
    row = {"site": site, "submission_id": event.submission_id, "payload": msgspec.json.encode(event)}
    db.execute(insert(deferred_reads), row)


def resume(db: Connection, site: str, most: int) -> None:
    """Sends the oldest back to the deep readers. One whose file has been settled meanwhile is not read."""
    oldest = select(deferred_reads).filter_by(site=site).order_by(deferred_reads.c.number).limit(most)
    rows = db.execute(oldest.with_for_update(skip_locked=True)).all()
    for row in rows:
        if submissions.get(db, site, row.submission_id).status not in (Status.MATCHED, Status.REJECTED):
            outbox.add(db, Envelope.new(site), msgspec.json.decode(row.payload, type=OcrDeep), Priority.BULK)
    db.execute(delete(deferred_reads).where(deferred_reads.c.number.in_([row.number for row in rows])))
