"""The decide stage: observations and the list in, a decision or a request for more reading out."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import structlog
from sqlalchemy import Connection

from awbflow.decisions import manual_review, store as decisions, urgency
from awbflow.decisions.store import CurrentDecision
from awbflow.domain.archive import Answer, ArchiveAnswer
from awbflow.domain.decisions import SYSTEM, Decision, Pins
from awbflow.domain.ids import now
from awbflow.domain.outcomes import ONLY_A_PERSON_RELEASES, Reason, Status
from awbflow.domain.reading import Depth
from awbflow.domain.shipment_list import DEFAULT_GRACE
from awbflow.domain.sites import Site
from awbflow.infra.messages.events import Candidates, Event, OcrDeep, OcrDone, Rendered, Submitted
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.lists import store as lists
from awbflow.sites import calibrators, policies, store as sites
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission
from awbflow.worker.stage import Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_match import observations, stored_facts
from awbflow_match.decide import archive_answers
from awbflow_match.decide.archive_lookup import ArchiveLookup, asks_archive
from awbflow_match.decide.decision_pins import pins_of
from awbflow_match.decide.recheck import mark_urgent_filings, recheck_cases, release_stopped
from awbflow_match.evidence import Evidence
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.listing import listing_for
from awbflow_match.observations import Origin
from awbflow_match.rules import unlisted
from awbflow_match.rules.policy_gate import Terms, judge
from awbflow_match.rules.recommend import ReadMore

log = structlog.get_logger()


def stage(settings: Settings) -> Stage:
    lookup = ArchiveLookup(settings)

    def tick(ports: Ports) -> bool:
        lookup.tick(ports)
        return any([recheck_cases(ports), mark_urgent_filings(ports), release_stopped(ports)])

    handle = partial(decide, grace=timedelta(hours=settings.list_grace_hours), lookup=lookup)
    return Stage("decide", (Candidates,), handle, tick=tick, close=lookup.close)


def decide(
    event: Candidates, work: UnitOfWork, grace: timedelta = DEFAULT_GRACE, lookup: ArchiveLookup | None = None
) -> None:
    grace_since = now() - grace if grace else None
    with work.ports.database.reading() as db:
        site = sites.get(db, work.site)
        origin, evidence = observations.load(db, event.observations, event.submission_id)
    try:
        evidence, has_facts = stored_facts.added_to(evidence, origin, work.ports.objects), True
    except MissingObject:
        has_facts = False
    heard = None
    if has_facts and lookup and asks_archive(site):
        heard = _ask_archive(event, evidence, work.ports, site, grace_since, lookup)

    db = work.db
    submission = submissions.get(db, work.site, event.submission_id, lock=True)
    before = decisions.current(db, submission)
    if submission.is_retried:
        submissions.mark_retried(db, [submission.id], is_retried=False)
    if _is_final(before):
        return

    survey = evidence.survey
    if survey.depth < (submission.depth or 0):
        return  # a deeper reading has come or is on its way, and is decided in its turn
    if not has_facts:
        _request_reading(
            work, submission, Submitted(submission.id, origin.sha256, submission.original or "", is_retry=True)
        )
        return
    site = sites.get(db, work.site)  # afresh: a stop must not be missed
    policy_at = site.policy_instant(submission.received_at)
    version = policies.in_force(db, site.name, policy_at)
    if survey.rules != version.policy.numbers:  # a version has been published in place of the one that it was read by
        is_same_search = survey.rules.formats == version.policy.numbers.formats  # OCR looked only for the old ones
        readings = origin.readings if is_same_search else origin.readings[:1]
        _request_reading(work, submission, OcrDone(submission.id, origin.sha256, origin.clean, readings))
        return
    list_version = lists.current_version(db, work.site)
    listing = listing_for(db, work.site, list_version, evidence, grace_since)
    calibrator = calibrators.get(db, site.name, version.policy.automation.calibrator)
    terms = Terms(version.policy, calibrator, submission.channel, submission.id, site.all_to_review)
    outcome = judge(evidence, listing, terms)
    if lookup and asks_archive(site):
        if not isinstance(outcome, ReadMore) and outcome.reason is Reason.NOT_LISTED:
            terms = replace(
                terms, archive=_archive_answer(site, _number_to_ask(db, site.name, evidence, listing), heard)
            )
            outcome = unlisted.second_read(evidence, listing) or judge(evidence, listing, terms)
        archive_answers.set_waiting(db, work.site, event, terms.archive)
    listed = {seen.value for seen in evidence.observations if not seen.hidden and seen.value in listing}
    submission = urgency.mark_by_numbers(db, submission, listed)
    if isinstance(outcome, ReadMore):
        submissions.set_depth(db, submission.id, outcome.depth)
        _request_reading(work, submission, request_for(submission.id, origin, outcome))
        return
    asked = manual_review.approval_of(db, site.name, submission.id) if before else None
    if asked and not (outcome.filings and outcome.filings == asked.ruling.filings):
        return  # a person has decided otherwise, and waits for a second
    pins = pins_of(
        event.observations,
        evidence,
        terms,
        policy=version.version,
        policy_at=policy_at,
        list_version=list_version,
        grace_since=grace_since,
    )
    is_same_evidence = before and _evidence_in(before.pins) == _evidence_in(pins)
    if before and is_same_evidence and (before.status, before.reason) == (outcome.status, outcome.reason):
        return

    decision = Decision(submission.id, submission.version + 1, outcome, pins, now())
    for matched in decisions.append(db, submission, decision, origin.clean):
        work.emit(matched)
    awbs = [filing.awb for filing in outcome.filings]
    work.on_commit.append(metrics.DECISIONS.labels(work.site, outcome.status).inc)
    work.on_commit.append(lambda: log.info("decided", status=outcome.status, reason=outcome.reason, awbs=awbs))


def _request_reading(work: UnitOfWork, submission: Submission, request: Event) -> None:
    """Emits a request for more reading. A retry stays marked meanwhile, or every tick would send it once more."""
    if submission.is_retried:
        submissions.mark_retried(work.db, [submission.id], is_retried=True)
    work.emit(request)


def _is_final(decision: CurrentDecision | None) -> bool:
    if decision is None:
        return False
    return (
        decision.decided_by != SYSTEM or decision.status == Status.MATCHED or decision.reason in ONLY_A_PERSON_RELEASES
    )


def _ask_archive(
    event: Candidates, evidence: Evidence, ports: Ports, site: Site, grace_since: datetime | None, lookup: ArchiveLookup
) -> ArchiveAnswer | None:
    """Asks about an unlisted number before the transaction opens, so that no lock is held meanwhile."""
    with ports.database.reading() as db:
        if _is_final(decisions.current(db, submissions.get(db, site.name, event.submission_id))):
            return None
        listing = listing_for(db, site.name, lists.current_version(db, site.name), evidence, grace_since)
        number = _number_to_ask(db, site.name, evidence, listing)
    return lookup.ask(ports, site, number) if number else None


def _number_to_ask(db: Connection, site: str, evidence: Evidence, listing: ListSnapshot) -> str | None:
    """The number to ask the archive about. One that was removed from the list by hand is not asked about."""
    number = unlisted.number_to_ask(evidence, listing)
    was_listed = lists.entry(db, site, number) if number else None
    return None if was_listed and was_listed.removed_by_hand else number


def _archive_answer(site: Site, number: str | None, heard: ArchiveAnswer | None) -> ArchiveAnswer | None:
    if not (number and site.archive):
        return None
    if heard and heard.value == number:
        return heard
    return ArchiveAnswer(number, Answer.UNKNOWN, site.archive.company, now())  # the list has changed meanwhile


def _evidence_in(pins: Pins) -> tuple[object, ...]:
    return pins.observations, pins.archive and (pins.archive.answer, pins.archive.is_dormant)


def request_for(submission_id: str, origin: Origin, more: ReadMore) -> Rendered | OcrDeep:
    if more.depth is Depth.FAST:
        return Rendered(submission_id, origin.sha256, origin.clean, origin.readings, more.pages)
    return OcrDeep(submission_id, origin.sha256, origin.clean, origin.readings, more.loose_ends, more.pages)
