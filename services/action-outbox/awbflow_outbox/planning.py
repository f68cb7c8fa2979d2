"""Turns a built batch into actions."""

from awbflow.db import batch_contents, batches, effects, sites
from awbflow.db.effects import Message
from awbflow.domain.targets import PENDING_PRINT, Feed
from awbflow.messages.events import Batched
from awbflow.worker.stage import NotYet
from awbflow.worker.work import Work
from awbflow_outbox import sequence


def plan(event: Batched, work: Work) -> None:
    db = work.db
    site, batch = sites.get(db, work.site), batches.get(db, work.site, event.batch_id)
    if batches.follows_an_unfinished(
        db, batch
    ):  # builders work side by side, and a shipment's paper must stay in order
        raise NotYet
    (contents,) = batch_contents.of(db, [batch])
    awbs = [shipment.awb for shipment in contents.shipments]
    # The TIFF goes first, so that whatever watches for the PDF finds both.
    for suffix, key in ("tiff", event.tiff), ("pdf", event.pdf):
        effects.deliver(db, site, batch.id, f"{PENDING_PRINT}/{batch.name}.{suffix}", "built", key=key, awbs=awbs)
    for target in effects.webhooks(site, Feed.BATCHES):
        effects.post(
            db, site, target, batch.id, "built", awbs, Message("batch.built", {"site": site.name} | vars(contents))
        )
    if batch.reprint_of is None:
        sequence.order(db, site, batch)
    batches.mark_finished(db, batch.id)
