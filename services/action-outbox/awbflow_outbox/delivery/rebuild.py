"""Asks the batch service to make a file again that is to be delivered, and is missing or damaged."""

from sqlalchemy import Connection, select

from awbflow.actions import store as actions
from awbflow.batches import store as batches
from awbflow.db.tables import filings, processed, screenings
from awbflow.domain.actions import Action
from awbflow.domain.targets import NEEDS_REVIEW, PENDING_PRINT, PROCESSED
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import BatchClosed, Deduped, PagesOpen
from awbflow.queue import outbox


def request(db: Connection, action: Action) -> None:
    """Asks for a batch's file or an excerpt to be made again. An original cannot be."""
    if action.folder == PENDING_PRINT and (batch := batches.find(db, action.site, action.subject_id)):
        if key := batch.file_for(action.name):  # it may have been made again already
            actions.replace_object(db, batch.id, action.object, key)
        outbox.add(db, Envelope.new(action.site), BatchClosed(action.subject_id))
    elif action.folder == NEEDS_REVIEW:
        outbox.add(db, Envelope.new(action.site), PagesOpen(action.subject_id))
    elif action.folder == PROCESSED:
        filed = select(*filings.c["submission_id", "id", "awb"], screenings.c.kept_pages).join(screenings)
        if row := db.execute(filed.join(processed).where(processed.c.id == action.subject_id)).first():
            outbox.add(
                db, Envelope.new(action.site), Deduped(row.submission_id, row.id, row.awb, tuple(row.kept_pages))
            )
