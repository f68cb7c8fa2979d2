"""The batch stage: queues screened filings, closes each site's print queue into batches, and cuts out open pages."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any

import structlog
from sqlalchemy import Connection, Row

from awbflow.batches import next_batch, print_queue, store as batches
from awbflow.batches.next_batch import Head, Thresholds
from awbflow.batches.store import Batch, CoverEntry, Series
from awbflow.domain.errors import Failed, Locked
from awbflow.domain.ids import now
from awbflow.domain.printing import Note, Tier
from awbflow.infra.messages.events import Deduped, PagesOpen
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics, traces
from awbflow.retention import checkpoints
from awbflow.sites import policies
from awbflow.worker.stage import Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_batch import enqueue, open_pages
from awbflow_batch.assemble import Assembler
from awbflow_batch.cover_notes import EarlierBatches
from awbflow_batch.packing import Waiting, pack

log = structlog.get_logger()
_SECONDS_A_TICK = 0.1  # as long as a turn of events, so that closing keeps up with queueing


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
        "batch",
        (Deduped, PagesOpen),
        handle,
        give_up=give_up,
        tick=tick,
        tick_seconds=0.25,
        close=printer.close,
        is_quick=True,
    )


def close_due(settings: Settings, ports: Ports) -> bool:
    """Closes a batch of each queue that is due, and further ones for a moment. Returns whether any queue has moved."""
    # Waiting for two batches' worth lets later documents join a shipment.
    thresholds = Thresholds(
        settings.batch_ready_pages or 2 * settings.batch_pages,
        timedelta(seconds=settings.batch_wait_seconds),
        timedelta(seconds=settings.urgent_wait_seconds),
    )
    with ports.database.reading() as db:
        heads = next_batch.heads(db, thresholds)
    metrics.BATCH_WAIT.clear()
    for head in heads:
        metrics.BATCH_WAIT.labels(head.site, head.series).set((now() - head.oldest).total_seconds())
    if due := [head for head in heads if head.is_due]:
        checkpoints.check(ports)  # another replica may have numbered batches that a failover has lost
    ends_at, has_moved = time.monotonic() + _SECONDS_A_TICK, False
    while due := [head for head in due if _advance(ports, head, thresholds, settings.batch_pages)]:
        has_moved = True
        if time.monotonic() >= ends_at:
            break
    return has_moved


def _advance(ports: Ports, head: Head, thresholds: Thresholds, capacity: int) -> bool:
    """Drops withdrawn parts from a queue, or closes its next batch. False if it is not due, or another is at work."""
    site, name = head.site, head.series
    try:
        with ports.database.transaction() as db:
            next_batch.lock_site(db, site)
            series = batches.lock_series(db, site, name)
            if next_batch.drop_withdrawn(db, site, name, thresholds):
                return True
            if not next_batch.is_due(db, site, name, thresholds):
                return False
            batch = _close(db, series, capacity)
    except Locked:
        return False
    if batch:
        facts = {"site": site, "batch_id": batch.id, "batch": batch.name}
        with traces.span("close", traces.root_of(batch.id), is_root=True, **facts):
            log.info("batch_closed", **facts)
    return True


def _close(db: Connection, series: Series, capacity: int) -> Batch | None:
    waiting = {row.id: row for row in next_batch.oldest_waiting(db, series.site, series.name, capacity)}
    sections = pack([Waiting(row.id, row.awb, tuple(row.pages)) for row in waiting.values()], capacity)
    if not sections:
        return None
    taken, shipments = [(waiting[part.id], part.pages) for section in sections for part in section], defaultdict(list)
    for row in waiting.values():
        shipments[row.awb].append(row)
    look_back = timedelta(days=policies.in_force(db, series.site, now()).policy.duplicates.look_back_days)
    awbs, submission_ids = {row.awb for row, _ in taken}, {row.submission_id for row, _ in taken}
    earlier = EarlierBatches(db, series.site, awbs, submission_ids, look_back)
    covers = [_cover(series, shipments[section[0].awb], section, earlier) for section in sections]
    batch = series.next_batch(db)
    print_queue.place(db, batch.id, taken)
    if Note(Note.Kind.TO_BE_CONTINUED) in (last := covers[-1]).notes:
        print_queue.mark_continued(db, series.site, last.awb, batch.name, last.seq)
    series.save(db)
    batches.add_covers(db, batch, covers)
    return batch


def _cover(
    series: Series, shipment: Sequence[Row[Any]], section: Sequence[Waiting], earlier: EarlierBatches
) -> CoverEntry:
    """A section's cover. A continued shipment keeps its number, even if an older page has joined it since."""
    begun, rows = next((row for row in shipment if row.continues), None), {row.id: row for row in shipment}
    pages = {(rows[part.id].submission_id, page) for part in section for page in part.pages}
    notes = earlier.notes_on(section[0].awb, pages, begun.continues if begun else None)
    if sum(row.page_count for row in shipment) > sum(len(part.pages) for part in section):
        notes.append(Note(Note.Kind.TO_BE_CONTINUED))
    tier, is_urgent = Tier.lowest(*(rows[part.id].tier for part in section)), any(row.urgent for row in shipment)
    return CoverEntry(section[0].awb, begun.seq if begun else series.next_seq(), tier, is_urgent, tuple(notes))
