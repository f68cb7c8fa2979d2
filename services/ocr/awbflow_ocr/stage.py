"""The ocr stage: the fast read of the pages that render could not read. A stored reading is reused."""

from functools import partial

from awbflow.domain.ids import derived_id
from awbflow.infra.messages.events import OcrDone, Rendered
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.submissions import clean_copies
from awbflow.submissions.derivatives import Derivatives, load_reading
from awbflow.worker.stage import Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_ocr.fast_reader import FastReader


def stage(settings: Settings) -> Stage:
    reader = FastReader(settings.limits)
    return Stage("ocr", (Rendered,), partial(read, reader), close=reader.close)


def read(reader: FastReader, event: Rendered, work: UnitOfWork) -> None:
    if not event.ocr_pages:
        work.emit(OcrDone(event.submission_id, event.sha256, event.clean, event.readings))
        return
    derivatives = Derivatives(work.ports, work.site, event.sha256)
    formats = work.policy_for(event.submission_id).numbers.formats
    key = derivatives.key(f"ocr-{derived_id(reader.versions, formats, event.clean, event.ocr_pages)}.json")
    is_stored = derivatives.find_reading(key) is not None
    metrics.CACHE.labels("ocr", "hit" if is_stored else "miss").inc()
    if not is_stored:
        text = load_reading(work.ports.objects, event.readings[0])
        with clean_copies.opened(work.ports, event.clean) as clean:
            derivatives.store({key: reader.read(clean, event.ocr_pages, formats, text)})
    work.emit(OcrDone(event.submission_id, event.sha256, event.clean, (*event.readings, key)))
