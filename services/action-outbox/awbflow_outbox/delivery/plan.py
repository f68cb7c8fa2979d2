"""Turns a built batch into actions."""

from awbflow.batches import store as batches
from awbflow.decisions import notify_targets
from awbflow.infra.messages.events import Batched
from awbflow.sites import store as sites
from awbflow.worker.stage import RetryLater
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_outbox.targets import sequence


def plan(event: Batched, work: UnitOfWork) -> None:
    db = work.db
    site, batch = sites.get(db, work.site), batches.get(db, work.site, event.batch_id, lock=True)
    if batches.follows_an_unfinished(db, batch):
        raise RetryLater  # builders work side by side, and a shipment's paper must stay in order
    notify_targets.of_batch(db, site, batch)
    if batch.reprint_of is None:
        sequence.enqueue_refresh(db, site, batch)
    batches.mark_finished(db, batch.id)
