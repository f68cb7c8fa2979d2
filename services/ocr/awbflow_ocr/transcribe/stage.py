"""Transcribes in turns, so that a long file holds up no other and a crash costs little."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO

from sqlalchemy import Connection

from awbflow.decisions import manual_review
from awbflow.domain.errors import Failed
from awbflow.domain.ids import derived_id
from awbflow.domain.topology import Enrichment
from awbflow.enrichment import jobs, transcripts
from awbflow.enrichment.transcripts import Transcript
from awbflow.infra.messages.events import Transcribe
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.paperless import document_links
from awbflow.sites import store as sites
from awbflow.submissions import clean_copies, store as submissions
from awbflow.submissions.derivatives import Derivatives
from awbflow.worker.stage import Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_ocr.transcribe.transcriber import Transcriber

MOST_CHARACTERS = 1_000_000
_NONE = Transcript(None, is_whole=False)


def stage(settings: Settings) -> Stage:
    feed = partial(jobs.feed, Enrichment.TRANSCRIBE)
    reader = Transcriber(settings.limits)
    handle = partial(transcribe, reader, settings)
    return Stage(Enrichment.TRANSCRIBE.value, (Transcribe,), handle, give_up=_give_up, tick=feed, close=reader.close)


@dataclass(frozen=True)
class _Task:
    clean: str
    pages: int
    characters: int
    """It may stop once it has more than this."""
    derivatives: Derivatives
    edition: str

    def key(self, pages_done: int) -> str:
        return self.derivatives.key(f"text-{self.edition}-{pages_done}.txt")


def transcribe(reader: Transcriber, settings: Settings, event: Transcribe, work: UnitOfWork) -> None:
    with work.ports.database.reading() as db:
        site, submission = sites.get(db, work.site), submissions.get(db, work.site, event.submission_id)
        if jobs.get(db, Enrichment.TRANSCRIBE, submission.id) is None:
            return None
        may_run, clean = jobs.may_run(db, Enrichment.TRANSCRIBE, site), manual_review.clean_key_of(db, submission.id)
    if not may_run:
        return jobs.requeue(work.db, Enrichment.TRANSCRIBE, submission.id)
    if not (clean and submission.pages and submission.sha256):
        return _finish(work.db, work.site, submission.id, _NONE)
    is_for_tagging = site.tagging and not document_links.wants_text(site, submission)
    characters = site.tagging.max_characters if site.tagging and is_for_tagging else MOST_CHARACTERS
    edition = derived_id(reader.version, clean)
    task = _Task(clean, submission.pages, characters, Derivatives(work.ports, work.site, submission.sha256), edition)

    is_stored = work.ports.objects.is_sound(task.key(task.pages))
    metrics.CACHE.labels(Enrichment.TRANSCRIBE, "hit" if is_stored else "miss").inc()
    done, is_enough = (task.pages, True) if is_stored else _take_a_turn(reader, settings, task, event, work.ports)
    if is_enough:
        _finish(work.db, work.site, submission.id, Transcript(task.key(done), done == task.pages))
    elif jobs.mark_sent(work.db, Enrichment.TRANSCRIBE, submission.id):
        work.emit(replace(event, pages_done=done))  # to the back of the queue
    return None


def _take_a_turn(
    reader: Transcriber, settings: Settings, task: _Task, event: Transcribe, ports: Ports
) -> tuple[int, bool]:
    """Transcribes pages for one turn's time. Returns how many are now done, and whether that is enough."""
    text, done, ends_at = "", 0, time.monotonic() + settings.deep_turn_seconds
    if event.pages_done:
        with suppress(MissingObject):  # an upgrade may have changed the readers since
            text, done = ports.objects.read(task.key(event.pages_done)).decode(), event.pages_done
    with clean_copies.opened(ports, task.clean) as clean:
        while True:
            done += 1
            text = "\n\n".join(filter(None, (text, reader.page(clean, done))))
            if (is_enough := done == task.pages or len(text) > task.characters) or time.monotonic() >= ends_at:
                break
    task.derivatives.store({task.key(done): BytesIO(text.encode())})
    return done, is_enough


def _give_up(db: Connection, site: str, event: Transcribe, _: Failed) -> None:
    """Finishes without a transcript. The document keeps its outcome."""
    _finish(db, site, event.submission_id, _NONE)


def _finish(db: Connection, site: str, submission_id: str, transcript: Transcript) -> None:
    if jobs.finish(db, Enrichment.TRANSCRIBE, submission_id):
        transcripts.record(db, site, submission_id, transcript)
        owner, submission = sites.get(db, site), submissions.get(db, site, submission_id)
        if document_links.wants_text(owner, submission):
            document_links.queue_update(db, owner, submission)
        if (tagging := jobs.get(db, Enrichment.TAG, submission_id)) and tagging.is_sent:  # it has waited for this
            jobs.send(db, Enrichment.TAG, site, submission_id)
