"""Screens a filing for repeats. The same event again screens it afresh, against the originals as they then stand."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import partial

import structlog
from sqlalchemy import Connection

from awbflow.decisions import moved_originals, store as decisions
from awbflow.domain.errors import Failed
from awbflow.domain.screening import Evidence, Repeat, RepeatStatus, Screening, Unchecked
from awbflow.duplicates import amendments, screenings
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Deduped, Matched
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.queue import outbox
from awbflow.sites import applicable
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission
from awbflow.worker.stage import RetryLater, Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_dedup import originals, refile_repeats, rescreen, unprinted_notes
from awbflow_dedup.archive.cache import ArchiveCache
from awbflow_dedup.compare.comparer import Comparer
from awbflow_dedup.fingerprint_cache import FingerprintCache
from awbflow_dedup.originals import Filed
from awbflow_dedup.repeat_search import RepeatSearch

log = structlog.get_logger()


def stages(settings: Settings, workers: int) -> Iterator[Stage]:
    cache = ArchiveCache(settings)
    yield Stage("second-looks", tick=partial(rescreen.request, cache), tick_seconds=5, close=cache.close)
    for screener in (Screener(settings, cache) for _ in range(workers)):
        yield Stage("dedup", (Matched,), screener.screen, give_up=_let_through, close=screener.close, is_quick=True)


class Screener:
    def __init__(self, settings: Settings, cache: ArchiveCache) -> None:
        self._seconds = settings.screening_seconds
        self._comparer = Comparer(settings.limits)
        self.cache = cache

    def screen(self, event: Matched, work: UnitOfWork) -> None:
        with work.ports.database.reading() as db:
            pages = originals.pages_if_first(db, event.filing_id)
            if pages and (given := applicable.to(db, work.site, event.submission_id)).site.archive is None:
                if not given.submission.urgent and originals.earlier_copy_is_pending(db, given.submission, event.awb):
                    raise RetryLater
                work.write(partial(_pass_first, event, work, given.submission, pages))
                return
        self._compare(event, work)

    def _compare(self, event: Matched, work: UnitOfWork) -> None:
        """Screens against whatever it may repeat. That may be slow, and has a transaction of its own."""
        with work.ports.database.reading() as db:
            if (filed := originals.filing(db, event.filing_id)) is None:
                return
            given = applicable.to(db, work.site, event.submission_id)
            site, submission, rules = given.site, given.submission, given.version.policy.duplicates
            before, look_back = screenings.get(db, event.filing_id), timedelta(days=rules.look_back_days)
            # In this order, so that an original that leaves meanwhile is in one of the three.
            earlier = originals.of(db, submission, event.awb, look_back)
            moves = moved_originals.of(db, before.repeats) if before else {}
            refiled = [] if before else originals.refiled(db, submission, event.awb, look_back)
            batched = originals.batched_pages(db, event.filing_id)
            pages = before.open_pages(batched) if before else filed.pages
            gone_on = before.kept_pages if before else screenings.kept_earlier(db, submission, event.awb)
            their_repeats = originals.repeats_among(db, earlier) if gone_on else set()
            search = self._search(work, filed, pages)
            search.among_same_files(unprinted_notes.left_out_of(db, work.ports.objects, filed, earlier))
            is_first_look = before is None and len(search.repeats) < len(pages) and not submission.urgent
            if is_first_look and originals.earlier_copy_is_pending(db, submission, event.awb):
                raise RetryLater
            asks_archive = site.archive is not None and bool(search.not_held or (before and before.kept_pages))
            batched_at = originals.first_batched_at(db, submission.id) if asks_archive else None
        if not all(move.is_screened for move in moves.values()):
            return  # the original comes first where it is now, and its screening sends this event again
        if moved_originals.out_of(event.awb, moves):
            _follow(event, work)
            return

        # Before any comparing, which would be wasted if the event is put off for the archive's answer.
        archived = self.cache.documents_soon(work.ports, site, event.awb) if asks_archive else None
        search.among_filings(earlier)  # slow, so it is done before any lock is taken and checked after
        search.spare(gone_on, their_repeats)
        if copies := self._copies_of(refiled, work, filed, search.not_held, rules.hold):
            _follow(event, work, copies)
            return
        if archived and search.not_held:
            documents = originals.in_archive(archived.documents, submission, look_back, batched_at)
            search.among_archived(documents, archived.unchecked)
        screening = (before or Screening(tuple(filed.pages))).rescreened(pages, search.repeats, search.unchecked)

        db = work.db
        if screening.repeats:  # of a stack's filings, the last to be screened must see whether all are repeats
            submissions.get(db, site.name, submission.id, lock=True)
        screenings.lock_shipment(db, site.name, event.awb)
        if decisions.lock_filing(db, event.filing_id) is None:
            return
        now_standing = (
            screenings.get(db, event.filing_id),
            originals.of(db, submission, event.awb, look_back, lock=True),
            originals.batched_pages(db, event.filing_id),
        )
        if now_standing != (before, earlier, batched):
            raise RetryLater
        screening = screening.with_holds_only_on(rules.hold).with_released(screenings.released_by(db, submission))
        screening = screening.whole() if rules.keep_whole else screening
        screenings.replace(db, submission, event.filing_id, event.awb, before, screening)
        if before or search.amendments:
            amendments.record(db, site.name, event.filing_id, pages, search.amendments)
        work.emit(Deduped(event.submission_id, event.filing_id, event.awb, screening.kept_pages))
        work.on_commit.append(lambda: _report(site.name, screening))

    def close(self) -> None:
        self._comparer.close()

    def _search(self, work: UnitOfWork, filed: Filed, pages: Collection[int]) -> RepeatSearch:
        return RepeatSearch(filed, pages, FingerprintCache(self._comparer, work.ports, work.site), self._seconds)

    def _copies_of(
        self, refiled: list[Filed], work: UnitOfWork, filed: Filed, pages: Collection[int], proofs: Collection[Evidence]
    ) -> list[Repeat]:
        """Those of the pages that are proved to repeat pages that have left the shipment."""
        search = self._search(work, filed, pages)
        search.among_same_files(refiled)
        search.among_filings(refiled)
        return [one for one in search.repeats.values() if one.standing is RepeatStatus.HELD and one.evidence in proofs]


def _pass_first(event: Matched, work: UnitOfWork, submission: Submission, pages: list[int], db: Connection) -> None:
    """Lets a shipment's first filing through whole, if it is still the first."""
    screenings.lock_shipment(db, work.site, event.awb)
    if originals.pages_if_first(db, event.filing_id, lock=True) != pages:
        raise RetryLater
    screenings.replace(db, submission, event.filing_id, event.awb, None, screening := Screening(tuple(pages)))
    work.emit(Deduped(event.submission_id, event.filing_id, event.awb, screening.kept_pages))
    work.on_commit.append(lambda: _report(work.site, screening))


def _follow(event: Matched, work: UnitOfWork, found: Collection[Repeat] = ()) -> None:
    if not refile_repeats.follow(work.db, work.site, event, found):
        raise RetryLater  # the original has come back, or this filing has gone


def _report(site: str, screening: Screening) -> None:
    metrics.SCREENINGS.labels(site, screening.outcome).inc()
    if screening.unchecked:
        metrics.UNCHECKED.labels(site, screening.unchecked).inc()
    for repeat in screening.repeats:
        metrics.REPEATS.labels(site, repeat.evidence).inc()
    held = sum(repeat.standing is RepeatStatus.HELD for repeat in screening.repeats)
    log.info("screened", outcome=screening.outcome, held_pages=held, unchecked=screening.unchecked)


def _let_through(db: Connection, site: str, event: Matched, _: Failed) -> None:
    """Prints a document that screening keeps failing on, since it is still filed rightly."""
    if refile_repeats.follow(db, site, event):
        return
    screenings.lock_shipment(db, site, event.awb)
    if (pages := decisions.lock_filing(db, event.filing_id)) is None:
        return
    before = screenings.get(db, event.filing_id) or Screening(pages, unchecked=Unchecked.COMPARISON_FAILED)
    screening = before.rescreened(before.open_pages(set()), {}, Unchecked.COMPARISON_FAILED)
    screenings.record(db, submissions.get(db, site, event.submission_id), event.filing_id, screening)
    outbox.add(db, Envelope.new(site), Deduped(event.submission_id, event.filing_id, event.awb, screening.kept_pages))
