"""Turns a built batch into actions."""

from awbflow.db import announcements, batches, sites
from awbflow.messages.events import Batched
from awbflow.worker.stage import RetryLater
from awbflow.worker.work import UnitOfWork
from awbflow_outbox import sequence


def plan(event: Batched, work: UnitOfWork) -> None:
    db = work.db
    site, batch = sites.get(db, work.site), batches.get(db, work.site, event.batch_id, lock=True)
    if batches.follows_an_unfinished(db, batch):
        raise RetryLater  # builders work side by side, and a shipment's paper must stay in order
    announcements.of_batch(db, site, batch)
    if batch.reprint_of is None:
        sequence.enqueue_refresh(db, site, batch)
    batches.mark_finished(db, batch.id)
