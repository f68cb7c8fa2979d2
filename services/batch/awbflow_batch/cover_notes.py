"""A cover's notes on earlier batches: correction, supplement or continuation."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Connection, bindparam, select

from awbflow.db.tables import batch_parts, batches, filings
from awbflow.domain.ids import now
from awbflow.domain.printing import Note

_BATCHED = select(filings.c.submission_id, filings.c.awb, batch_parts.c.pages, batches.c.name)
_BATCHED = _BATCHED.join_from(filings, batch_parts).join(batches)
_LAST_BATCHED = (
    _BATCHED.where(filings.c.site == bindparam("site"), filings.c.awb == bindparam("awb"))
    .where(filings.c.withdrawn_at.is_(None), batches.c.closed_at > bindparam("since"))
    .order_by(batches.c.closed_at.desc())
    .limit(1)
)
_WITHDRAWN = (
    _BATCHED.where(filings.c.submission_id.in_(bindparam("ids")))
    .where(filings.c.withdrawn_at.is_not(None), batches.c.built_at.is_not(None))
    .order_by(batches.c.closed_at, batch_parts.c.position)
)


def notes_on(
    db: Connection, site: str, awb: str, pages: Collection[tuple[str, int]], continues: str | None, look_back: timedelta
) -> list[Note]:
    """A cover's notes. `pages` are those behind it, each as its submission's id and its number there."""
    notes = _corrections(db, pages)
    if continues:
        return [*notes, Note(Note.Kind.CONTINUED, continues)]
    standing = db.execute(_LAST_BATCHED, {"site": site, "awb": awb, "since": now() - look_back})
    return notes + [Note(Note.Kind.SUPPLEMENT, row.name) for row in standing]


def _corrections(db: Connection, pages: Collection[tuple[str, int]]) -> list[Note]:
    """A note of where each refiled page was last printed. Any copy before that was corrected in its turn."""
    last = {
        (row.submission_id, page): Note(Note.Kind.CORRECTION, row.name, row.awb)
        for row in db.execute(_WITHDRAWN, {"ids": list({submission_id for submission_id, _ in pages})})
        for page in row.pages
    }
    return list(dict.fromkeys(note for page, note in last.items() if page in pages))
