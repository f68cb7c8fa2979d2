"""Appends decisions, with all that follows from each. None is ever changed."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec
from sqlalchemy import Connection, delete, select

from awbflow.actions import enqueue
from awbflow.audit import store as audit
from awbflow.db import records, statements, tables
from awbflow.db.tables import approvals, decisions
from awbflow.decisions import cases, filings, moved_originals, notify_targets
from awbflow.decisions.filings import StoredFiling
from awbflow.domain.decisions import SYSTEM, Decision, Filing, Pins, Recommendation, Source, Weighing
from awbflow.domain.ids import now
from awbflow.domain.outcomes import HELD, ONLY_A_PERSON_RELEASES, UNAIDED, Reason, Status
from awbflow.domain.screening import Screened
from awbflow.domain.targets import NEEDS_REVIEW, REJECTED
from awbflow.duplicates import screenings
from awbflow.duplicates.screenings import ORIGINAL_LEFT
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Candidates, Decided, Matched
from awbflow.infra.release.installed import pinned
from awbflow.queue import outbox
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission

_NOT_BY_A_COPY = (*ONLY_A_PERSON_RELEASES, *UNAIDED, Reason.ALL_TO_REVIEW)
_FILING = tables.filings.c
_IS_CURRENT = (decisions.c.submission_id == tables.submissions.c.id) & (
    decisions.c.version == tables.submissions.c.version
)
_LOCKED_PAGES = select(_FILING.pages).filter_by(withdrawn_at=None).with_for_update(key_share=True)


class StaleDecision(Exception):
    """The decision that a new one supersedes is no longer the current one."""


@dataclass(frozen=True)
class CurrentDecision:
    """The decision that stands."""

    status: str
    reason: Reason | None
    method: Source | None
    proposals: tuple[Filing, ...]
    weighing: Weighing | None
    pins: Pins
    decided_by: str
    approved_by: str | None
    why: str | None
    decided_at: datetime


def current(db: Connection, submission: Submission) -> CurrentDecision | None:
    if submission.version == 0:
        return None
    row = db.execute(select(decisions).filter_by(submission_id=submission.id, version=submission.version)).one()
    return msgspec.convert(row, CurrentDecision, from_attributes=True)


def append(db: Connection, submission: Submission, decision: Decision, clean: str = "") -> list[Matched]:
    """Record a decision with the actions that follow from it. The caller emits the events that this returns."""
    before = filed(db, submission.id) if submission.version else ()
    events = _append(db, submission, decision, clean)
    followers = _followers(db, submission, decision, before)
    for twin in followers:
        submissions.copy_pages(db, submission.id, twin.id)
        pins = pinned(Pins(list_version=decision.pins.list_version, follows=submission.id))
        same = Decision(twin.id, twin.version + 1, replace(decision.outcome, weighing=None), pins, decision.decided_at)
        events += _append(db, replace(twin, depth=submission.depth), same, clean)
    if before and decision.outcome.status is Status.REJECTED:
        _reopen_followers(db, submission, decision)
    if submission.version and set(before) != set(decision.outcome.filings):
        _drop_proposals(db, submission.site, [one.id for one in (submission, *followers)])
    return events


def filed(db: Connection, submission_id: str) -> tuple[Filing, ...]:
    standing = select(_FILING.awb, _FILING.pages).filter_by(submission_id=submission_id, withdrawn_at=None)
    return tuple(Filing(awb, tuple(pages)) for awb, pages in db.execute(standing.order_by(_FILING.position)))


def _followers(
    db: Connection, submission: Submission, decision: Decision, before: tuple[Filing, ...]
) -> list[Submission]:
    """The copies that take over a decision: open cases of the same bytes, and on refiling those filed with it.

    Left behind, a copy that was held as its repeat would be printed under the wrong number.
    """

    def follows(twin: Submission) -> bool:
        standing = current(db, twin)
        if standing is None or standing.decided_by != SYSTEM or standing.reason is Reason.PRINT_FAILED:
            return False
        is_tied = decision.decided_by != SYSTEM or standing.pins.follows == submission.id
        if decision.decided_by == SYSTEM and _awaits_approval(db, twin):
            return False
        if twin.status in HELD:
            return is_tied or standing.reason not in _NOT_BY_A_COPY
        return is_tied and filed(db, twin.id) == before

    if decision.outcome.status is not Status.MATCHED:
        return []
    return list(filter(follows, submissions.twins_of(db, submission, (*HELD, Status.MATCHED) if before else HELD)))


def _awaits_approval(db: Connection, submission: Submission) -> bool:
    """Whether a person's decision on it waits for a second person."""
    return db.scalar(select(approvals.c.submission_id).filter_by(submission_id=submission.id)) is not None


def _reopen_followers(db: Connection, submission: Submission, decision: Decision) -> None:
    """Reopens the cases of copies that only followed a withdrawn file, or one would be printed in its place."""
    for twin in submissions.twins_of(db, submission, (Status.MATCHED,)):
        every = select(decisions).filter_by(submission_id=twin.id).order_by(decisions.c.version.desc())
        made = records.every(db, CurrentDecision, every)
        own = next(one for one in made if not one.pins.follows)
        if made[0].pins.follows == submission.id and own.status in HELD:
            outcome = Recommendation(Status(own.status), own.reason, proposals=own.proposals, weighing=own.weighing)
            why = f"Submission {submission.id}, which it followed, was withdrawn."
            _append(db, twin, Decision(twin.id, twin.version + 1, outcome, own.pins, decision.decided_at, why=why), "")


def _drop_proposals(db: Connection, site: str, originals: Collection[str]) -> None:
    """Takes back what was proposed for the cases of these files' repeats. It went by where they were filed before."""
    case = tables.submissions.c
    waiting = select(case.id).join(decisions, _IS_CURRENT).where(case.site == site, case.reason.in_(ORIGINAL_LEFT))
    theirs = case.status == Status.NEEDS_REVIEW, decisions.c.pins["original"].as_string().in_(originals)
    for case_id in db.scalars(waiting.where(*theirs).order_by(case.arrival)).all():
        repeat = submissions.get(db, site, case_id, lock=True)
        own = current(db, repeat)
        if own and own.reason in ORIGINAL_LEFT and own.proposals and not _awaits_approval(db, repeat):
            outcome = Recommendation(Status.NEEDS_REVIEW, own.reason, own.method, filed(db, case_id))
            why = f"Submission {own.pins.original}, whose pages it repeats, has been decided again."
            _append(db, repeat, Decision(case_id, repeat.version + 1, outcome, own.pins, now(), why=why), "")


def _append(db: Connection, submission: Submission, decision: Decision, clean: str) -> list[Matched]:
    outcome = decision.outcome
    if not submissions.advance(db, submission.id, decision.version, outcome, decision.pins.list_version):
        raise StaleDecision
    if submission.version:
        db.execute(delete(approvals).filter_by(submission_id=submission.id))  # it is overtaken
    identity = {"submission_id": submission.id, "version": decision.version, "site": submission.site}
    said = {name: getattr(outcome, name) for name in ("status", "reason", "method", "proposals", "weighing")}
    made = {name: getattr(decision, name) for name in ("pins", "decided_by", "approved_by", "why", "decided_at")}
    statements.add(db, decisions, identity | said | made)
    earlier = filings.in_force(db, submission.id, lock=True) if submission.version else []
    withdrawn = filings.changed_by(earlier, outcome.filings)
    added = filings.store(db, submission, decision, earlier, clean)
    if withdrawn:
        screenings.screen_repeats_again(db, select(_FILING.id).filter_by(submission_id=submission.id))
    if any(one.screening and one.screening.outcome is Screened.REJECTED for one in withdrawn):
        enqueue.take_back(db, submission.id, REJECTED)
    _record(db, submission, decision, withdrawn)
    notify_targets.of_decision(db, submission, decision, earlier)
    _sync_review_folder(db, submission, decision)
    cases.sync(db, submission, outcome)
    told = decision.version, outcome.status, outcome.reason, decision.decided_by != SYSTEM, submission.received_at
    outbox.add(db, Envelope.new(submission.site), Decided(submission.id, *told))
    if len(earlier) > len(withdrawn) and submission.status in HELD and outcome.status is Status.MATCHED:
        added |= _confirm_kept(db, submission)
    return [Matched(submission.id, filing_id, awb) for filing_id, awb in added.items()]


def _confirm_kept(db: Connection, submission: Submission) -> dict[str, str]:
    """Clears the kept filings' repeats whose originals have left: closing a case says that they belong here.

    Returns the AWB of each filing that had any, by its id.
    """
    confirmed: dict[str, str] = {}
    for one in filings.in_force(db, submission.id):
        if screening := one.screening:
            pages = moved_originals.out_of(one.awb, moved_originals.of(db, screening.repeats))
            screenings.record(db, submission, one.id, screening.rescreened(pages, {}, screening.unchecked))
            confirmed |= {one.id: one.awb} if pages else {}
    return confirmed


def conclude(db: Connection, site: str, submission_id: str, outcome: Recommendation, why: str | None = None) -> None:
    """Give an outcome that rests on no reading, unless a person has decided."""
    submission = submissions.get(db, site, submission_id, lock=True)
    before = current(db, submission)
    if submission.status != Status.ERASED and (before is None or before.decided_by == SYSTEM):
        pins = before.pins if before else pinned(Pins())
        append(db, submission, Decision(submission.id, submission.version + 1, outcome, pins, now(), why=why))


def quarantine(db: Connection, site: str, submission_id: str, reason: Reason) -> None:
    conclude(db, site, submission_id, Recommendation(Status.QUARANTINED, reason))


def return_unprintable(db: Connection, site: str, submission_id: str, awbs: Collection[str]) -> None:
    """Opens a case for the file's pages under these numbers, even if a person filed them. Its other filings stand."""
    submission = submissions.get(db, site, submission_id, lock=True)
    standing, before = filed(db, submission.id), current(db, submission)
    others = tuple(one for one in standing if one.awb not in awbs)
    if before and others != standing:
        proposals = standing if submission.status == Status.MATCHED else before.proposals
        outcome = Recommendation(
            Status.NEEDS_REVIEW, Reason.PRINT_FAILED, before.method if others else None, others, proposals
        )
        append(db, submission, Decision(submission.id, submission.version + 1, outcome, before.pins, now()))


def decide_again(db: Connection, submission_ids: Collection[str]) -> int:
    """Sends them to be decided from their stored observations, by the list as it then stands. Returns how many."""
    case = tables.submissions.c
    query = select(case.id, case.site, decisions.c.pins).join(decisions, _IS_CURRENT).order_by(case.arrival)
    read = [row for row in db.execute(query.where(case.id.in_(submission_ids))) if row.pins["observations"]]
    fresh = set(submissions.mark_retried(db, [row.id for row in read], is_retried=True))
    for row in (row for row in read if row.id in fresh):
        outbox.add(db, Envelope.new(row.site), Candidates(row.id, row.pins["observations"][-1]))
    return len(fresh)


def lock_filing(db: Connection, filing_id: str) -> tuple[int, ...] | None:
    """A filing's pages, or None if it was withdrawn. Nobody withdraws or batches it until this transaction ends."""
    pages = statements.where(db, _LOCKED_PAGES, id=filing_id).scalar()
    return None if pages is None else tuple(pages)


def _record(db: Connection, submission: Submission, decision: Decision, withdrawn: list[StoredFiling]) -> None:
    outcome, pins = decision.outcome, decision.pins
    audit.record(
        db,
        submission.site,
        decision.decided_by,
        "decision.made",
        submission.id,
        version=decision.version,
        status=outcome.status,
        reason=outcome.reason,
        method=outcome.method,
        filings=outcome.filings,
        withdrawn=[one.awb for one in withdrawn],
        policy=pins.policy,
        list_version=pins.list_version,
        follows=pins.follows,
        approved_by=decision.approved_by,
        why=decision.why,
    )


def _sync_review_folder(db: Connection, submission: Submission, decision: Decision) -> None:
    was_held, is_held = submission.status in HELD, decision.outcome.status in HELD
    if is_held and not was_held:
        enqueue.copy_original(db, submission, NEEDS_REVIEW, cause=decision.version)
    elif was_held and not is_held:
        enqueue.take_back(db, submission.id, NEEDS_REVIEW)
