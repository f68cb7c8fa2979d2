"""A cover's notes on earlier batches: correction, supplement or continuation."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Connection, bindparam, select

from awbflow.db.tables import batch_parts, batches, filings
from awbflow.domain.ids import now
from awbflow.domain.printing import Note

_BATCHED = select(filings.c.submission_id, filings.c.awb, batch_parts.c.pages, batches.c.name)
_BATCHED = _BATCHED.join_from(filings, batch_parts).join(batches)
_STANDING = (
    _BATCHED.with_only_columns(filings.c.awb, batches.c.name)
    .where(filings.c.site == bindparam("site"), filings.c.awb.in_(bindparam("awbs")))
    .where(filings.c.withdrawn_at.is_(None), batches.c.closed_at > bindparam("since"))
    .order_by(batches.c.closed_at)
)
_WITHDRAWN = (
    _BATCHED.where(filings.c.submission_id.in_(bindparam("ids")))
    .where(filings.c.withdrawn_at.is_not(None), batches.c.built_at.is_not(None))
    .order_by(batches.c.closed_at, batch_parts.c.position)
)


class EarlierBatches:
    """What earlier batches hold of some shipments and submissions."""

    def __init__(
        self, db: Connection, site: str, awbs: Collection[str], submission_ids: Collection[str], look_back: timedelta
    ) -> None:
        standing = db.execute(_STANDING, {"site": site, "awbs": list(awbs), "since": now() - look_back})
        self._last_batches = {row.awb: row.name for row in standing}
        # Where each refiled page was last printed. Any copy before that was corrected in its turn.
        self._corrections = {
            (row.submission_id, page): Note(Note.Kind.CORRECTION, row.name, row.awb)
            for row in db.execute(_WITHDRAWN, {"ids": list(submission_ids)})
            for page in row.pages
        }

    def notes_on(self, awb: str, pages: Collection[tuple[str, int]], continues: str | None) -> list[Note]:
        """A cover's notes. `pages` are those behind it, each as its submission's id and its number there."""
        notes = list(dict.fromkeys(note for page, note in self._corrections.items() if page in pages))
        if continues:
            notes.append(Note(Note.Kind.CONTINUED, continues))
        elif last := self._last_batches.get(awb):
            notes.append(Note(Note.Kind.SUPPLEMENT, last))
        return notes
