"""The decide stage: observations and the list in, a decision or a request for more reading out."""

from datetime import timedelta
from functools import partial

import structlog
from sqlalchemy import Connection

from awbflow.db.database import CommitStep, commit_step
from awbflow.decisions import case_retries, companions, manual_review, store as decisions
from awbflow.decisions.store import CurrentDecision
from awbflow.domain import dispositions
from awbflow.domain.archive import each_of
from awbflow.domain.decisions import SYSTEM, Decision, Pins
from awbflow.domain.ids import now
from awbflow.domain.shipment_list import DEFAULT_GRACE
from awbflow.domain.sites import Site
from awbflow.infra.messages.events import Candidates, Event
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.sites import applicable, store as sites
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission
from awbflow.worker.stage import RetryLater, Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_match import observations
from awbflow_match.decide import archive_answers
from awbflow_match.decide.archive_lookup import ArchiveLookup, asks_archive
from awbflow_match.decide.judging import Judgement, judgement_of, request_for
from awbflow_match.decide.membership import Sweeper
from awbflow_match.decide.recheck import Rechecker, mark_urgent_filings, release_stopped
from awbflow_match.evidence import Evidence
from awbflow_match.listing import await_references
from awbflow_match.observations import Origin
from awbflow_match.rules.recommend import ReadMore
from awbflow_match.thresholds import LOGIC

log = structlog.get_logger()


def stage(settings: Settings) -> Stage:
    lookup, sweeper, rechecker = ArchiveLookup(settings), Sweeper(), Rechecker()

    def tick(ports: Ports) -> bool:
        lookup.tick(ports)
        sweeper.tick(ports)
        rechecker.tick(ports)
        case_retries.send_some(ports.database, LOGIC)
        return any([mark_urgent_filings(ports), release_stopped(ports)])

    def close() -> None:
        rechecker.close()
        lookup.close()

    handle = partial(decide, grace=timedelta(hours=settings.list_grace_hours), lookup=lookup)
    return Stage("decide", (Candidates,), handle, tick=tick, close=close, is_quick=True)


def decide(
    event: Candidates, work: UnitOfWork, grace: timedelta = DEFAULT_GRACE, lookup: ArchiveLookup | None = None
) -> None:
    with work.ports.database.reading() as db:
        given = applicable.to(db, work.site, event.submission_id)
        origin, evidence = observations.load(db, event.observations, event.submission_id)
        was_due = _is_due(given.submission, decisions.current(db, given.submission), evidence)
    judged = None
    if was_due:  # before the transaction opens, since the store and the archive may be slow
        judged = judgement_of(work.ports, given, event.observations, origin, evidence, grace=grace, lookup=lookup)
    change = partial(_apply, event, work, given.site, origin, evidence, judged, lookup)
    if given.submission.version or given.submission.is_in_family:
        change(work.db)  # alone, since it may lock other files, their filings and its family
    else:
        work.write(change)


class _SiteCheck(CommitStep):
    """Checks last of all that no site has changed since its files were judged, such as by a stop of filing."""

    def __init__(self) -> None:
        self.judged_by: list[Site] = []

    def before_commit(self, db: Connection) -> None:
        current = {name: sites.get(db, name) for name in {site.name for site in self.judged_by}}
        if any(current[site.name] != site for site in self.judged_by):
            raise RetryLater


def _apply(
    event: Candidates,
    work: UnitOfWork,
    site: Site,
    origin: Origin,
    evidence: Evidence,
    judged: Judgement | Event | None,
    lookup: ArchiveLookup | None,
    db: Connection,
) -> None:
    submission = submissions.get(db, work.site, event.submission_id, lock=True)
    before = decisions.current(db, submission)
    if submission.is_retried:
        submissions.mark_retried(db, [submission.id], is_retried=False)
    if not _is_due(submission, before, evidence):
        return
    if judged is None:
        raise RetryLater
    commit_step(db, _SiteCheck).judged_by.append(site)
    if isinstance(judged, Event):
        _request_reading(work, submission, judged)
        return
    if lookup and asks_archive(site):
        archive_answers.set_waiting(db, work.site, event, judged.pins.archive)
    submission = decisions.hurry_case(db, submission, judged.listed)
    if isinstance(fresh := judged.step.outcome, ReadMore):
        submissions.set_depth(db, submission.id, fresh.depth)
        _request_reading(work, submission, request_for(submission.id, origin, fresh))
    elif fresh:
        standing, has_lost = before.documents if before else (), judged.pins.has_lost_relatives
        outcome = dispositions.merged(standing, fresh, submission.pages, has_lost_relatives=has_lost)
        await_references(db, submission.id, judged.step.evidence, outcome)
        decision = Decision(submission.id, submission.version + 1, outcome, judged.pins, now())
        if before is None or _is_worth_recording(db, submission, before, decision):
            _record(work, submission, decision, origin.clean)
    elif submission.is_retried:  # it waits for its relatives, and no tick need send it again
        submissions.mark_retried(db, [submission.id], is_retried=True)
    judged.membership.report(work, judged.step)


def _is_due(submission: Submission, before: CurrentDecision | None, evidence: Evidence) -> bool:
    """False if nothing is left to decide, or a deeper reading has come or is on its way and is decided in its turn."""
    return not (before and before.is_final) and evidence.survey.depth >= (submission.depth or 0)


def _request_reading(work: UnitOfWork, submission: Submission, request: Event) -> None:
    """Emits a request for more reading. A retry stays marked meanwhile, or every tick would send it once more."""
    if submission.is_retried:
        submissions.mark_retried(work.db, [submission.id], is_retried=True)
    work.emit(request)


def _is_worth_recording(db: Connection, submission: Submission, before: CurrentDecision, decision: Decision) -> bool:
    """Whether a document or the evidence has changed, and no person's request waits that says otherwise."""
    asked = manual_review.approval_of(db, submission.site, submission.id)
    if asked and not asked.ruling.is_met_by(decision.outcome.filings):
        return False
    has_new_evidence = before.decided_by == SYSTEM and _evidence_in(before.pins) != _evidence_in(decision.pins)
    return has_new_evidence or not dispositions.is_same(before.documents, decision.outcome, submission.pages)


def _evidence_in(pins: Pins) -> tuple[object, ...]:
    return pins.observations, pins.relatives, [(one.answer, one.is_dormant) for one in each_of(pins.archive)]


def _record(work: UnitOfWork, submission: Submission, decision: Decision, clean: str) -> None:
    for matched in decisions.append(work.db, submission, decision, clean):
        work.emit(matched)
    if submission.context.carrier or submission.context.is_mail_text:  # a person may have been quicker than its reading
        companions.catch_up(work.db, work.site, submission.id)
    if submission.is_in_family and submission.version:
        companions.follow(work.db, work.site, submission.id)
    outcome = decision.outcome
    awbs = [filing.awb for filing in outcome.filings]
    work.on_commit.append(metrics.DECISIONS.labels(work.site, outcome.status).inc)
    work.on_commit.append(lambda: log.info("decided", status=outcome.status, reason=outcome.reason, awbs=awbs))
