"""The ocr-deep stage: reads in resumable turns, in its own consumer group, so hard scans delay no easy one."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import BytesIO

import msgspec

from awbflow.decisions import deferred_reads
from awbflow.domain.ids import derived_id
from awbflow.domain.overload import Shedding
from awbflow.infra.messages.events import OcrDeep, OcrDone
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.queue import load_shedding
from awbflow.submissions import clean_copies, store as submissions
from awbflow.submissions.derivatives import Derivatives
from awbflow.worker.stage import Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_ocr.deep_reader import DeepReader, Progress, Request


def stage(settings: Settings) -> Stage:
    reader = DeepReader(settings.limits)
    return Stage("ocr-deep", (OcrDeep,), partial(read_deeply, reader, settings), close=reader.close)


def read_deeply(reader: DeepReader, settings: Settings, event: OcrDeep, work: UnitOfWork) -> None:
    derivatives = Derivatives(work.ports, work.site, event.sha256)
    request = Request(event.loose_ends, event.pages, work.policy_for(event.submission_id).numbers.formats)
    name = f"deep-{derived_id(reader.versions, event.clean, request)}"
    key = derivatives.key(f"{name}.json")
    is_stored = derivatives.find_reading(key) is not None
    metrics.CACHE.labels("ocr-deep", "hit" if is_stored else "miss").inc()

    if not is_stored and _is_shed(event, work):
        deferred_reads.add(work.db, work.site, event)
        return
    if not is_stored:
        progress = Progress()
        if event.checkpoint and name in event.checkpoint:  # else an upgrade has changed the readers since
            with suppress(MissingObject):
                progress = msgspec.json.decode(work.ports.objects.read(event.checkpoint), type=Progress)
        # A replay's worker stands still for some of that time.
        total = settings.deep_total_seconds / (1 if work.replay_id is None else 1 - settings.replay_courtesy)
        seconds = min(settings.deep_turn_seconds, total - progress.seconds)
        with clean_copies.opened(work.ports, event.clean) as clean:
            progress = reader.advance(clean, request, progress, seconds)
        reading = reader.reading(request, progress)
        if reading.shortfall:  # a partial read is never kept under the whole one's key
            partial_name = f"{name}-{event.submission_id}-{len(progress.done)}"
            if progress.seconds < total:
                checkpoint = derivatives.key(f"{partial_name}.checkpoint")
                derivatives.store({checkpoint: BytesIO(msgspec.json.encode(progress))})
                work.emit(replace(event, checkpoint=checkpoint))  # to the back of the queue
                return
            key = derivatives.key(f"{partial_name}.json")
        derivatives.store({key: reading})
    work.emit(OcrDone(event.submission_id, event.sha256, event.clean, (*event.readings, key)))


def _is_shed(event: OcrDeep, work: UnitOfWork) -> bool:
    with work.ports.database.reading() as db:
        is_shed = work.replay_id is None and load_shedding.of(db, work.site) >= Shedding.DEEP_READS
        return is_shed and not submissions.get(db, work.site, event.submission_id).urgent
