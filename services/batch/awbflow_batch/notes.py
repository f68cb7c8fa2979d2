"""What a cover must say of the paper that has gone before it."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Connection, select

from awbflow.db.tables import batch_parts, batches, filings
from awbflow.domain.ids import now
from awbflow.domain.printing import Note

_PRINTED = (
    select(filings.c.submission_id, filings.c.version, filings.c.awb, batches.c.name)
    .join_from(filings, batch_parts)
    .join(batches)
)


def notes_on(
    db: Connection, site: str, awb: str, submission_ids: Collection[str], continues: str | None, look_back: timedelta
) -> list[Note]:
    superseded = _PRINTED.where(filings.c.submission_id.in_(submission_ids), filings.c.withdrawn_at.is_not(None))
    rows = db.execute(superseded.order_by(batches.c.closed_at)).all()
    latest = {row.submission_id: row.version for row in rows}  # any before it was corrected in its turn
    corrections = (
        Note(Note.Kind.CORRECTION, row.name, row.awb) for row in rows if row.version == latest[row.submission_id]
    )
    notes = list(dict.fromkeys(corrections))
    if continues:
        return [*notes, Note(Note.Kind.CONTINUED, continues)]
    standing = _PRINTED.where(filings.c.site == site, filings.c.awb == awb, filings.c.withdrawn_at.is_(None))
    standing = standing.where(batches.c.closed_at > now() - look_back).order_by(batches.c.closed_at.desc()).limit(1)
    return notes + [Note(Note.Kind.SUPPLEMENT, row.name) for row in db.execute(standing)]
