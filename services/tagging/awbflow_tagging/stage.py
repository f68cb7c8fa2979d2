"""Tags one submission, or puts it back to wait. Nothing here can change its outcome."""

from contextlib import suppress
from datetime import timedelta
from functools import partial
from urllib.parse import urlsplit

import structlog
from sqlalchemy import Connection

from awbflow.domain.backoff import backoff
from awbflow.domain.errors import Failed, Unavailable
from awbflow.domain.sites import Site
from awbflow.domain.tagging import Ending, Tagged
from awbflow.domain.topology import Enrichment
from awbflow.enrichment import jobs, taggings, transcripts
from awbflow.enrichment.transcripts import Transcript
from awbflow.infra.messages.events import Tag
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.paperless import document_links
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow.worker.stage import Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_tagging import classifier, llm
from awbflow_tagging.llm import BadReply, Busy, ModelReply
from awbflow_tagging.prompt import Prompt
from awbflow_tagging.vocabulary_cache import VocabularyCache

log = structlog.get_logger()
_LONGEST_RETRY_SECONDS = 300


def stage(settings: Settings) -> Stage:
    feed = partial(jobs.feed, Enrichment.TAG)
    return Stage(Enrichment.TAG.value, (Tag,), Tagger(settings).handle, give_up=_give_up, tick=feed)


class Tagger:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sources = VocabularyCache(settings.paperless_timeout_seconds)

    def handle(self, event: Tag, work: UnitOfWork) -> None:
        with work.ports.database.reading() as db:
            site, waiting = sites.get(db, work.site), jobs.get(db, Enrichment.TAG, event.submission_id)
            may_run, transcript = jobs.may_run(db, Enrichment.TAG, site), transcripts.get(db, event.submission_id)
        if waiting is None:
            return
        if not (may_run and site.tagging):
            jobs.requeue(work.db, Enrichment.TAG, event.submission_id)
            return
        if (text := _text_of(work.ports, transcript)) is None:
            # It keeps its place meanwhile, so that no more is transcribed than the window has time for.
            transcripts.requeue(work.db, site.name, event.submission_id)
        elif text.strip():
            self._attempt(event.submission_id, text, site, waiting.failures, work)
        else:
            _finish(work.db, site, event.submission_id, Tagged(Ending.NO_TEXT, site.tagging.model))

    def _attempt(self, submission_id: str, text: str, site: Site, failures: int, work: UnitOfWork) -> None:
        assert site.tagging
        tagging, settings = site.tagging, self._settings

        def ask(prompt: Prompt) -> ModelReply:
            said = llm.ask(tagging, prompt, work.ports.home, settings.tagging_timeout_seconds, failures)
            metrics.PROMPT_TOKENS.labels(site.name).inc(max(0, said.prompt_tokens or 0))
            return said

        try:
            tagged = classifier.tag(text, self._sources.vocabulary(work.ports.home, site), tagging, ask)
        except Unavailable as outage:
            wait = timedelta(seconds=settings.tagging_rest_seconds)
            wait = max(wait, outage.wait) if isinstance(outage, Busy) else wait
            jobs.back_off(work.db, Enrichment.TAG, site.name, submission_id, wait, str(outage))
            result = "unavailable"
            log.warning("tagging_waits", cause=str(outage))
        except BadReply as bad:
            log.warning("tagging_reply_refused", cause=str(bad), attempt=failures + 1)
            jobs.end_backoff(work.db, stage=Enrichment.TAG, site=site.name)
            if failures + 1 < settings.max_attempts:
                wait = backoff(failures + 1, settings.retry_seconds, _LONGEST_RETRY_SECONDS)
                jobs.requeue(work.db, Enrichment.TAG, submission_id, wait, failures=failures + 1)
            else:
                _finish(work.db, site, submission_id, Tagged(Ending.FAILED, tagging.model, cause=str(bad)))
            result = "bad_reply"
        else:
            jobs.end_backoff(work.db, stage=Enrichment.TAG, site=site.name)
            _finish(work.db, site, submission_id, tagged)
            result = "tagged"
        work.on_commit.append(metrics.TAGGINGS.labels(site.name, result).inc)


def _text_of(ports: Ports, transcript: Transcript | None) -> str | None:
    """A transcript's text. None if it has yet to be made, or has expired."""
    with suppress(MissingObject):
        if transcript:
            return ports.objects.read(transcript.object).decode() if transcript.object else ""
    return None


def _give_up(db: Connection, site: str, event: Tag, failure: Failed) -> None:
    if jobs.get(db, Enrichment.TAG, event.submission_id) and (owner := sites.get(db, site)).tagging:
        failed = Tagged(Ending.FAILED, owner.tagging.model, cause=failure.reason.in_words)
        _finish(db, owner, event.submission_id, failed)


def _finish(db: Connection, site: Site, submission_id: str, tagged: Tagged) -> None:
    assert site.tagging
    if jobs.finish(db, Enrichment.TAG, submission_id):
        server = None if tagged.status is Ending.NO_TEXT else urlsplit(site.tagging.url).netloc
        taggings.record(db, site.name, submission_id, tagged, server)
        if tagged.status is Ending.TAGGED:
            document_links.queue_update(db, site, submissions.get(db, site.name, submission_id))
