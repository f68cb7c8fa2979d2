"""The second half of batch: a closed batch becomes its PDF and TIFF."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from sqlalchemy import Connection

from awbflow.db import decisions, outbox, sites
from awbflow.disk import scratch_file
from awbflow.domain.errors import Failed
from awbflow.domain.outcomes import Reason
from awbflow.domain.sites import Site
from awbflow.messages.envelope import Envelope
from awbflow.messages.events import BatchClosed, Batched
from awbflow.objects import keys
from awbflow.objects.port import Objects
from awbflow.settings import Settings
from awbflow.worker.stage import Stage
from awbflow.worker.work import Work
from awbflow_batch import batches, parts
from awbflow_batch.batches import Batch
from awbflow_batch.cover import Cover
from awbflow_batch.packing import COVER_PAGES
from awbflow_batch.parts import Placed
from awbflow_batch.printer import Part, Printer, Section, Unprintable


def stage(settings: Settings) -> Stage:
    printer = Printer(settings.limits)
    return Stage("build", (BatchClosed,), partial(build, printer), give_up=_give_up, close=printer.close)


def build(printer: Printer, event: BatchClosed, work: Work) -> None:
    objects = work.ports.objects
    with work.ports.database.reading() as db:
        site, batch = sites.get(db, work.site), batches.get(db, work.site, event.batch_id)
        placed = parts.placed_in(db, batch.id)
    pdf_key, tiff_key = (keys.batch_file(site.name, batch.id, suffix) for suffix in ("pdf", "tiff"))
    with scratch_file() as pdf, scratch_file() as tiff:
        printer.build(list(_sections(site, batch, placed, objects)), pdf, tiff)
        objects.put(pdf_key, pdf)
        objects.put(tiff_key, tiff)
    batches.mark_built(work.db, batch.id)
    work.emit(Batched(batch.id, batch.name, pdf_key, tiff_key))


def _sections(site: Site, batch: Batch, placed: list[Placed], objects: Objects) -> Iterator[Section]:
    shipments = [list(shipment) for _, shipment in groupby(placed, lambda part: part.awb)]
    batch_pages = COVER_PAGES * len(shipments) + sum(len(part.pages) for part in placed)
    batch_page = 1
    for shipment in shipments:
        pages = sum(len(part.pages) for part in shipment)
        cover = Cover(
            awb=shipment[0].awb,
            seq=shipment[0].seq,
            batch=batch.name,
            site=site.name,
            documents=len(shipment),
            pages=pages,
            batch_page=batch_page,
            batch_pages=batch_pages,
            time=site.local(batch.closed_at),
            continued_from=shipment[0].continues,
            urgent=any(part.urgent for part in shipment),
        )
        yield Section(
            cover, [Part(partial(objects.open, part.clean), part.pages, part.submission_id) for part in shipment]
        )
        batch_page += COVER_PAGES + pages


def _give_up(db: Connection, site: str, event: BatchClosed, failure: Failed) -> None:
    """One unprintable document leaves the batch, which is built again. If none is to blame, all are quarantined."""
    if not batches.exists(db, site, event.batch_id):
        return
    placed = parts.placed_in(db, event.batch_id)
    inside = {part.submission_id for part in placed}
    leaving = {failure.part.submission_id} if isinstance(failure, Unprintable) else inside
    for submission_id in sorted(leaving):
        decisions.quarantine(db, site, submission_id, Reason.PRINT_FAILED)
    parts.take_out(db, event.batch_id, leaving)
    if inside - leaving:
        outbox.add(db, Envelope.new(site), event, urgent=any(part.urgent for part in placed))
