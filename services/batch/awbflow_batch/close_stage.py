"""The batch stage: queues screened filings, closes each site's print queue into batches, and cuts out open pages."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from itertools import count
from typing import Any

import structlog
from sqlalchemy import Connection, Row

from awbflow.batches import print_queue, store as batches
from awbflow.batches.print_queue import Queue
from awbflow.batches.store import Batch, CoverEntry, Series
from awbflow.domain.errors import Failed
from awbflow.domain.ids import now
from awbflow.domain.printing import Note, Tier
from awbflow.infra.messages.events import Deduped, PagesOpen
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics, traces
from awbflow.retention import checkpoints
from awbflow.sites import policies, store as sites
from awbflow.worker.stage import Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_batch import enqueue, open_pages
from awbflow_batch.assemble import Assembler
from awbflow_batch.cover_notes import notes_on
from awbflow_batch.packing import Waiting, pack

log = structlog.get_logger()


def stage(settings: Settings) -> Stage:
    printer, tick = Assembler(settings.limits), partial(close_due, settings)

    def handle(event: Deduped | PagesOpen, work: UnitOfWork) -> None:
        if isinstance(event, Deduped):
            enqueue.add_filing(printer, event, work)
        else:
            open_pages.copy(printer, event, work)

    def give_up(db: Connection, site: str, event: Deduped | PagesOpen, failure: Failed) -> None:
        if isinstance(event, Deduped):
            enqueue.give_up(db, site, event, failure)
        else:
            open_pages.give_up(db, site, event)

    return Stage(
        "batch", (Deduped, PagesOpen), handle, give_up=give_up, tick=tick, tick_seconds=0.25, close=printer.close
    )


def close_due(settings: Settings, ports: Ports) -> bool:
    with ports.database.reading() as db:
        queues = print_queue.queues(db)
        due = [queue for queue in queues if _is_due(db, queue, settings)]
    metrics.BATCH_WAIT.clear()
    for queue in queues:
        metrics.BATCH_WAIT.labels(queue.site, queue.series).set((now() - queue.oldest).total_seconds())
    if due:
        checkpoints.check(ports)  # another replica may have numbered batches that a failover has lost
    for queue in due:
        with ports.database.transaction() as db:
            series = batches.lock_series(db, queue.site, queue.series)
            print_queue.drop_withdrawn(db, queue.site)
            still = (one for one in print_queue.queues(db, queue.site) if one.series == queue.series)
            # If it is due no longer, another replica has closed it, or what made it due was withdrawn.
            batch = _close(db, series, settings) if any(_is_due(db, one, settings) for one in still) else None
        if batch:
            facts = {"site": queue.site, "batch_id": batch.id, "batch": batch.name}
            with traces.span("close", traces.root_of(batch.id), is_root=True, **facts):
                log.info("batch_closed", **facts)
    return bool(due)


def _is_due(db: Connection, queue: Queue, settings: Settings) -> bool:
    """Whether a queue is flushed, old or long. Waiting for two batches' worth lets later documents join a shipment."""
    is_ripe = (
        queue.pages >= (settings.batch_ready_pages or 2 * settings.batch_pages)
        or queue.oldest <= now() - timedelta(seconds=settings.batch_wait_seconds)
        or (queue.oldest_urgent and queue.oldest_urgent <= now() - timedelta(seconds=settings.urgent_wait_seconds))
    )
    return queue.is_flushed or bool(is_ripe and not sites.get(db, queue.site).printing.is_paused)


def _close(db: Connection, series: Series, settings: Settings) -> Batch | None:
    waiting = {row.id: row for row in print_queue.oldest_waiting(db, series.site, series.name, settings.batch_pages)}
    sections = pack([Waiting(row.id, row.awb, tuple(row.pages)) for row in waiting.values()], settings.batch_pages)
    if not sections:
        return None
    batch, positions, covers = series.next_batch(db), count(), []
    look_back = timedelta(days=policies.in_force(db, series.site, now()).policy.duplicates.look_back_days)
    for section in sections:
        shipment = [row for row in waiting.values() if row.awb == section[0].awb]
        cover = _cover(db, series, shipment, section, look_back)
        for part in section:
            print_queue.place(db, waiting[part.id], part.pages, batch.id, next(positions))
        if Note(Note.Kind.TO_BE_CONTINUED) in cover.notes:
            print_queue.mark_continued(db, [row.filing_id for row in shipment], batch.name, cover.seq)
        covers.append(cover)
    series.save(db)
    batches.add_covers(db, batch, covers)
    return batch


def _cover(
    db: Connection, series: Series, shipment: Sequence[Row[Any]], section: Sequence[Waiting], look_back: timedelta
) -> CoverEntry:
    """A section's cover. A continued shipment keeps its number, even if an older page has joined it since."""
    begun = next((row for row in shipment if row.continues), None)
    taken = [row for row in shipment if row.id in {part.id for part in section}]
    continues = begun.continues if begun else None
    owners = {row.id: row.submission_id for row in taken}
    pages = {(owners[part.id], page) for part in section for page in part.pages}
    notes = notes_on(db, series.site, section[0].awb, pages, continues, look_back)
    if sum(row.page_count for row in shipment) > sum(len(part.pages) for part in section):
        notes.append(Note(Note.Kind.TO_BE_CONTINUED))
    tier, is_urgent = Tier.lowest(*(row.tier for row in taken)), any(row.urgent for row in shipment)
    return CoverEntry(section[0].awb, begun.seq if begun else series.next_seq(), tier, is_urgent, tuple(notes))
