"""The second half of match: observations and the list in, a decision out."""

import structlog

from awbflow.db import decisions, lists, submissions
from awbflow.domain.decisions import SYSTEM, Decision, Pins
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason, Status
from awbflow.messages.events import Candidates
from awbflow.telemetry import metrics
from awbflow.worker.stage import Stage
from awbflow.worker.work import Work
from awbflow_match import observations, rules
from awbflow_match.sweep import sweep

log = structlog.get_logger()


def stage() -> Stage:
    return Stage("decide", (Candidates,), decide, tick=sweep)


def decide(event: Candidates, work: Work) -> None:
    db = work.db
    submission = submissions.get(db, work.site, event.submission_id, lock=True)
    before = decisions.current(db, submission)
    if before and (before.decided_by != SYSTEM or before.status == Status.MATCHED):
        return
    if before and before.reason == Reason.SEVERAL_NUMBERS:
        return  # one of them leaving the list does not make the file the other's

    survey, seen = observations.load(db, event.observations, submission.id)
    list_version = lists.current_version(db, work.site)
    listed = lists.listed(db, work.site, list_version, {one.value for one in seen})
    outcome = rules.recommend(seen, listed, survey.pages)
    if before and (before.status, before.reason) == (outcome.status, outcome.reason):
        return

    pins = Pins((event.observations,), list_version, rules.POLICY, survey.readers)
    decision = Decision(submission.id, submission.version + 1, outcome, pins, now())
    for matched in decisions.append(db, submission, decision, survey.clean):
        work.emit(matched)
    awbs = [filing.awb for filing in outcome.filings]
    work.on_commit.append(metrics.DECISIONS.labels(work.site, outcome.status).inc)
    work.on_commit.append(lambda: log.info("decided", status=outcome.status, reason=outcome.reason, awbs=awbs))
