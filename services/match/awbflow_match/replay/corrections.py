"""Appends a confirmed correction, exactly as it was previewed. Its effects go out on the live lane."""

from dataclasses import dataclass, replace

import msgspec
from sqlalchemy import Connection

from awbflow.decisions import manual_review, store as decisions
from awbflow.domain import dispositions
from awbflow.domain.decisions import SYSTEM, Decision, Disposition, Pins, Recommendation
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.release.installed import pinned
from awbflow.queue import outbox
from awbflow.replays import replay_items
from awbflow.replays.store import Replay
from awbflow.sites import policies, store as sites
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission
from awbflow_match import observations
from awbflow_match.decide.archive_lookup import asks_archive
from awbflow_match.decide.archive_step import has_unlisted
from awbflow_match.evidence import Evidence
from awbflow_match.observations import Origin


@dataclass(frozen=True)
class Correction:
    supersedes: int
    outcome: Recommendation
    pins: Pins
    origin: Origin
    evidence: Evidence
    """It may be new, and is then stored only with the decision."""


def correct(db: Connection, replay: Replay, submission_id: str) -> None:
    correction = msgspec.convert(replay_items.correction_of(db, replay.id, submission_id), Correction)
    submission = submissions.get(db, replay.site, submission_id, lock=True)
    why_stale = None
    if not _is_corrected_by_copy(db, submission, correction) and not (
        why_stale := _why_stale(db, submission, correction)
    ):
        _append(db, replay, submission, correction)
    replay_items.record_correction(db, replay.id, submission_id, why_stale)


def _is_corrected_by_copy(db: Connection, submission: Submission, correction: Correction) -> bool:
    """Whether the correction of another copy of the file has already made this one."""
    standing = decisions.current(db, submission)
    is_new = submission.version != correction.supersedes and standing and standing.pins.follows
    return bool(standing and is_new and dispositions.is_same(standing.documents, correction.outcome, submission.pages))


def _why_stale(db: Connection, submission: Submission, correction: Correction) -> str | None:
    standing, pins = decisions.current(db, submission), correction.pins
    if (standing and standing.decided_by != SYSTEM) or manual_review.approval_of(db, submission.site, submission.id):
        return "a person has decided it since"
    if submission.version != correction.supersedes:
        return "it has been decided again since"
    if policies.in_force(db, submission.site, pins.policy_at or submission.received_at).version != pins.policy:
        return "another policy has been published for its time since"
    return None


def _append(db: Connection, replay: Replay, submission: Submission, correction: Correction) -> None:
    outcome, pins, depth = correction.outcome, correction.pins, correction.evidence.survey.depth
    observations.store(db, pins.observations[-1], submission.id, correction.origin, correction.evidence)
    submissions.set_pages(db, submission.id, correction.evidence.survey.page_kinds)
    submissions.set_depth(db, submission.id, depth)
    why, approved_by = f"Corrected by replay {replay.id}.", " and ".join(replay.confirmed_by)
    decision = Decision(submission.id, submission.version + 1, outcome, pins, now(), SYSTEM, why, approved_by)
    for matched in decisions.append(db, replace(submission, depth=depth), decision, correction.origin.clean):
        outbox.add(db, Envelope.new(replay.site), matched)
    if outcome.status is not Status.MATCHED:
        _recall_followers(db, submission, decision)
    if has_unlisted(outcome) and asks_archive(sites.get(db, replay.site)):
        decisions.decide_again(db, [submission.id])  # a replay never asks the archive


def _recall_followers(db: Connection, submission: Submission, decision: Decision) -> None:
    """Opens the same pages of copies filed only on this one's word, or they would be printed in its place."""
    waiting = [replace(one, weighing=None) for one in decision.outcome.documents if one.disposition is Disposition.OPEN]
    for twin in submissions.twins_of(db, submission, (Status.MATCHED, Status.NEEDS_REVIEW)):
        standing = decisions.current(db, twin)
        if standing and standing.pins.follows == submission.id:
            if not (filed := dispositions.pages_of(standing.documents, Disposition.FILED)):
                continue
            outcome = replace(decision.outcome, weighing=None)
            if outcome.documents:
                if not (opened := dispositions.only(waiting, filed)):
                    continue
                outcome = Recommendation.of(dispositions.replaced(standing.documents, opened))
            pins = pinned(replace(standing.pins, list_version=decision.pins.list_version))
            same = replace(decision, submission_id=twin.id, version=twin.version + 1, outcome=outcome, pins=pins)
            decisions.append(db, twin, same)
