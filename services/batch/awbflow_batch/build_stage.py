"""The build stage: a closed batch becomes its PDF and TIFF."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from math import ceil

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.batches import print_queue, store as batches
from awbflow.batches.print_queue import PlacedPart
from awbflow.batches.store import Batch, CoverEntry
from awbflow.decisions import store as decisions
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.errors import Failed
from awbflow.domain.ids import derived_id
from awbflow.domain.printing import COVER_PAGES, Note
from awbflow.domain.sites import Site
from awbflow.infra.disk import scratch_file
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import BatchClosed, Batched
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics, traces
from awbflow.lists import houses
from awbflow.lists.houses import Consolidation
from awbflow.queue import outbox
from awbflow.retention import checkpoints, replace_originals
from awbflow.sites import store as sites
from awbflow.submissions import clean_copies
from awbflow.worker.stage import RetryLater, Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_batch import tiff
from awbflow_batch.assemble import PARALLEL_SANDBOXES, Assembler, Part, Section, SheetCounts, Unprintable
from awbflow_batch.cover import Cover


def stages(settings: Settings, workers: int) -> Iterator[Stage]:
    return (stage(settings) for _ in range(ceil(workers / PARALLEL_SANDBOXES)))


def stage(settings: Settings) -> Stage:
    printer = Assembler(settings.limits)
    handle, tick = partial(build, printer), replace_originals.of_all
    return Stage("build", (BatchClosed,), handle, give_up=_give_up, tick=tick, tick_seconds=2, close=printer.close)


def build(printer: Assembler, event: BatchClosed, work: UnitOfWork) -> None:
    objects = work.ports.objects
    with work.ports.database.reading() as db:
        site, batch = sites.get(db, work.site), batches.get(db, work.site, event.batch_id)
        covers, placed = batches.covers(db, batch), print_queue.placed_in(db, batch.first_id)
        first = batches.get(db, site.name, batch.first_id)
        links = houses.consolidations(db, site.name, [one.awb for one in covers])
    if batch.built_at and (not batch.pdf or all(objects.is_sound(key or "") for key in (batch.pdf, batch.tiff))):
        return  # else an erasure has taken its files, or they are damaged
    if not batch.built_at:
        checkpoints.write(work.ports)  # so that no restore can give this batch's number again
    traces.link({part.submission_id for part in placed})
    sections = list(_sections(site, batch, first, covers, placed, links, work.ports))
    # The keys tell what the files hold, so those that an earlier attempt stored can be trusted.
    edition = derived_id(
        site.printing.paper, site.printing.tones, [one.cover for one in sections], [part.id for part in placed]
    )
    pdf_key, tiff_key = (keys.batch_file(site.name, batch.id, edition, suffix) for suffix in ("pdf", "tiff"))
    is_stored = objects.is_sound(pdf_key) and _is_sound(objects, tiff_key, sections[0].cover.batch_pages)
    metrics.CACHE.labels("build", "hit" if is_stored else "miss").inc()
    if not is_stored:
        with scratch_file() as pdf, scratch_file() as frames:
            needed = printer.build(sections, site.printing.tones, pdf, frames)
            if not (batch.built_at or batch.reprint_of) and _allot_sheets(work.ports, batch, placed, needed):
                raise RetryLater  # the covers' counts have changed
            objects.put(pdf_key, pdf)
            objects.put(tiff_key, frames)
    # A retried dead letter is a second event for the batch, and the first to finish says what is on paper.
    built = batches.get(work.db, site.name, batch.id, lock=True)
    if built != batch or print_queue.placed_in(work.db, batch.first_id, lock=True) != placed:
        for unused in {pdf_key, tiff_key} - ({built.pdf, built.tiff} if built != batch else set()):
            objects.purge(unused)
        if built != batch:
            return
        raise RetryLater  # one was refiled or erased meanwhile, and whoever did that was told that it is on no paper
    if batch.built_at:
        batches.replace_files(work.db, batch, pdf_key, tiff_key)
        audit.record(work.db, site.name, SYSTEM, "batch.remade", batch.id, name=batch.name, documents=len(placed))
        metrics.REBUILT.inc()
        return
    batches.mark_built(work.db, batch.id, pdf_key, tiff_key)
    print_queue.keep_only(work.db, batch.id, [part.id for part in placed])
    counts = {"shipments": len(covers), "documents": len(placed), "pages": sections[0].cover.batch_pages}
    facts = {"name": batch.name, "reprint_of": batch.reprint_of, "tones": site.printing.tones, **counts}
    audit.record(work.db, site.name, SYSTEM, "batch.built", batch.id, awbs=[one.awb for one in covers], **facts)
    work.emit(Batched(batch.id, batch.name, pdf_key, tiff_key))


def _allot_sheets(ports: Ports, batch: Batch, placed: list[PlacedPart], needed: SheetCounts) -> bool:
    """Gives each long page the sheets that it needs, and says whether any lacked them.

    Pages are first opened as their batch is built. Once it is, they keep their sheets, so that a reprint is the same.
    """
    changed = {}
    for part in placed:
        sheets = [page for page in dict.fromkeys(part.pages) for _ in range(needed[part.submission_id, page])]
        if sheets != part.pages:
            changed[part.id] = sheets
    if changed:
        with ports.database.transaction() as db:
            if batches.get(db, batch.site, batch.id, lock=True) == batch:
                for part_id, sheets in changed.items():
                    print_queue.set_pages(db, part_id, sheets)
    return bool(changed)


def _sections(
    site: Site,
    batch: Batch,
    first: Batch,
    covers: list[CoverEntry],
    placed: list[PlacedPart],
    links: Mapping[str, Consolidation],
    ports: Ports,
) -> Iterator[Section]:
    """Each shipment's cover and parts. One that lost all its documents keeps its cover, so no number goes missing."""
    batch_pages = COVER_PAGES * len(covers) + sum(len(part.pages) for part in placed)
    reprint = (Note(Note.Kind.REPRINT, first.name),) if batch.reprint_of else ()
    batch_page = 1
    for covered in covers:
        parts = [part for part in placed if part.awb == covered.awb]
        cover = Cover(
            awb=covered.awb,
            seq=covered.seq,
            batch=batch.name,
            site=site.name,
            documents=len(parts),
            pages=sum(len(part.pages) for part in parts),
            batch_page=batch_page,
            batch_pages=batch_pages,
            time=site.local(batch.closed_at),
            tier=covered.tier,
            notes=(*reprint, *covered.notes),
            urgent=covered.urgent and bool(parts),
            paper=site.printing.paper,
            masters=links[covered.awb].masters,
            houses=links[covered.awb].houses,
        )
        yield Section(
            cover, [Part(partial(clean_copies.opened, ports, one.clean), one.pages, one.submission_id) for one in parts]
        )
        batch_page += COVER_PAGES + cover.pages


def _is_sound(objects: Objects, key: str, pages: int) -> bool:
    with suppress(MissingObject), objects.open(key) as stored:
        return tiff.is_sound(stored, pages)
    return False


def _give_up(db: Connection, site: str, event: BatchClosed, failure: Failed) -> None:
    """Takes the unprintable document out of a batch that keeps failing, and has it built again.

    If none is to blame they all leave. But none leaves a batch that is on paper already.
    """
    if (batch := batches.find(db, site, event.batch_id)) is None:
        return
    is_awaited = not batch.reprint_of and (not batch.built_at or batches.is_undelivered(db, batch))
    placed = print_queue.placed_in(db, batch.first_id)
    leaving = {part.submission_id for part in placed}
    if is_awaited and isinstance(failure, Unprintable):
        leaving &= {failure.part.submission_id}
    elif batch.built_at or not is_awaited:
        leaving.clear()
    for submission_id in sorted(leaving):
        its = [one for one in placed if one.submission_id == submission_id]
        decisions.return_unprintable(db, site, submission_id, {one.awb for one in its}, {one.filing_id for one in its})
    if leaving or (is_awaited and isinstance(failure, Unprintable)):
        outbox.add(db, Envelope.new(site), event, batches.priority_for(batches.covers(db, batch)))
    elif not batch.built_at:
        batches.mark_finished(db, batch.id)
        audit.record(db, site, SYSTEM, "batch.given_up", batch.id, name=batch.name, reason=failure.reason)
