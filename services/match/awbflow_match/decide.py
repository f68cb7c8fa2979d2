"""The second half of match: observations and the list in, a decision or a request for more reading out."""

from datetime import timedelta
from functools import partial

import structlog

from awbflow.db import decisions, lists, submissions, urgency
from awbflow.domain.decisions import SYSTEM, Decision, Pins
from awbflow.domain.ids import now
from awbflow.domain.listing import DEFAULT_GRACE
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.reading import Depth
from awbflow.messages.events import Candidates, OcrDeep, Rendered
from awbflow.settings import Settings
from awbflow.telemetry import metrics
from awbflow.worker.stage import Stage
from awbflow.worker.work import Work
from awbflow_match import observations
from awbflow_match.observations import Origin
from awbflow_match.rules import ReadMore, recommend
from awbflow_match.sweep import sweep
from awbflow_match.thresholds import POLICY

log = structlog.get_logger()

# Each was held for a second number. That number leaving the list does not make the file the first's.
_ONLY_A_PERSON_RELEASES = (
    Reason.SEVERAL_NUMBERS,
    Reason.NAME_CONTRADICTED,
    Reason.READINGS_DISAGREE,
    Reason.UNCONFIRMED_NUMBER,
)


def stage(settings: Settings) -> Stage:
    handle = partial(decide, grace=timedelta(hours=settings.list_grace_hours))
    return Stage("decide", (Candidates,), handle, tick=sweep)


def decide(event: Candidates, work: Work, grace: timedelta = DEFAULT_GRACE) -> None:
    db = work.db
    submission = submissions.get(db, work.site, event.submission_id, lock=True)
    before = decisions.current(db, submission)
    if before and (before.decided_by != SYSTEM or before.status == Status.MATCHED):
        return
    if before and before.reason in _ONLY_A_PERSON_RELEASES:
        return

    origin, evidence = observations.load(db, event.observations, submission.id)
    survey = evidence.survey
    if survey.depth < (submission.depth or 0):
        return  # a deeper reading has come or is on its way, and is decided in its turn
    list_version = lists.current_version(db, work.site)
    grace_since = now() - grace if grace else None
    listing = observations.listing_for(db, work.site, list_version, evidence, grace_since)
    outcome = recommend(evidence, listing)
    listed = {seen.value for seen in evidence.observations if not seen.hidden and seen.value in listing}
    submission = urgency.by_numbers(db, submission, listed)
    if isinstance(outcome, ReadMore):
        submissions.set_depth(db, submission.id, outcome.depth)
        work.emit(_request(submission.id, origin, outcome))
        return
    pins = Pins((event.observations,), list_version, POLICY, survey.readers, survey.rules, grace_since)
    is_same_evidence = before and before.pins.observations == pins.observations
    if before and is_same_evidence and (before.status, before.reason) == (outcome.status, outcome.reason):
        return

    decision = Decision(submission.id, submission.version + 1, outcome, pins, now())
    for matched in decisions.append(db, submission, decision, origin.clean):
        work.emit(matched)
    awbs = [filing.awb for filing in outcome.filings]
    work.on_commit.append(metrics.DECISIONS.labels(work.site, outcome.status).inc)
    work.on_commit.append(lambda: log.info("decided", status=outcome.status, reason=outcome.reason, awbs=awbs))


def _request(submission_id: str, origin: Origin, more: ReadMore) -> Rendered | OcrDeep:
    if more.depth is Depth.FAST:
        return Rendered(submission_id, origin.sha256, origin.clean, origin.readings, more.pages)
    return OcrDeep(submission_id, origin.sha256, origin.clean, origin.readings, more.loose_ends, more.pages)
