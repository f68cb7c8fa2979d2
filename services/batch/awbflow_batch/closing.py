"""The first half of batch: kept pages join a site's queue, and the queue is cut into numbered batches."""

from datetime import timedelta
from functools import partial
from itertools import count

import structlog
from sqlalchemy import Connection

from awbflow.db import decisions, outbox, submissions
from awbflow.domain.ids import now
from awbflow.messages.envelope import Envelope
from awbflow.messages.events import BatchClosed, Deduped
from awbflow.ports import Ports
from awbflow.settings import Settings
from awbflow.worker.stage import Stage
from awbflow.worker.work import Work
from awbflow_batch import batches, parts
from awbflow_batch.batches import Batch
from awbflow_batch.packing import Waiting, pack

log = structlog.get_logger()


def stage(settings: Settings) -> Stage:
    tick = partial(close_due, settings)
    return Stage("batch", (Deduped,), queue, tick=tick, tick_seconds=0.25)


def queue(event: Deduped, work: Work) -> None:
    if decisions.lock_filing(work.db, event.filing_id) is None:
        return
    submission = submissions.get(work.db, work.site, event.submission_id)
    parts.queue(work.db, work.site, event.awb, event.filing_id, submission.arrival)
    if submission.urgent:  # a repeat too: sending a file again as urgent is how people hurry it
        parts.mark_urgent(work.db, work.site, event.awb)


def close_due(settings: Settings, ports: Ports) -> bool:
    """Waiting for two batches' worth gives a shipment's later documents time to join its first."""
    due = partial(
        parts.sites_due,
        pages=2 * settings.batch_pages,
        queued_before=now() - timedelta(seconds=settings.batch_wait_seconds),
        urgent_before=now() - timedelta(seconds=settings.urgent_wait_seconds),
    )
    with ports.database.reading() as db:
        sites = due(db)
    for site in sites:
        with ports.database.transaction() as db:
            series = batches.lock_series(db, site)
            batch = _close(db, series, settings.batch_pages) if site in due(db) else None  # another replica's, if not
        if batch:
            log.info("batch_closed", site=site, batch_id=batch.id, batch=batch.name)
    return bool(sites)


def _close(db: Connection, series: batches.Series, capacity: int) -> Batch | None:
    waiting = {row.id: row for row in parts.oldest_waiting(db, series.site, capacity)}
    sections = pack([Waiting(row.id, row.awb, tuple(row.pages)) for row in waiting.values()], capacity)
    if not sections:
        return None
    batch, positions = series.next_batch(db), count()
    for section in sections:
        shipment = [row for row in waiting.values() if row.awb == section[0].awb]
        filing_ids = [row.filing_id for row in shipment]
        if begun := next((row for row in shipment if row.continues), None):
            seq = begun.seq  # a continued shipment keeps its number, even if an older page has joined it since
            parts.mark_continued(db, series.site, begun.awb, filing_ids, begun.continues, seq)
        else:
            seq = series.next_seq()
        for part in section:
            parts.place(db, waiting[part.id], part, batch.id, next(positions), seq)
        if sum(row.page_count for row in shipment) > sum(len(part.pages) for part in section):
            parts.mark_continued(db, series.site, section[0].awb, filing_ids, batch.name, seq)
    series.save(db)
    outbox.add(db, Envelope.new(series.site), BatchClosed(batch.id), urgent=any(row.urgent for row in waiting.values()))
    return batch
