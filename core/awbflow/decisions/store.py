"""Appends decisions, with all that follows from each. None is ever changed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from types import SimpleNamespace
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, select

from awbflow.audit import store as audit
from awbflow.db import statements, tables
from awbflow.db.tables import approvals, decisions
from awbflow.decisions import cases, filings, moved_originals, notify_targets, review_copies, same_bytes, urgency
from awbflow.decisions.document_counts import DocumentCounts
from awbflow.decisions.filings import StoredFiling
from awbflow.domain import dispositions
from awbflow.domain.decisions import (
    SYSTEM,
    Decision,
    Disposition,
    Document,
    Filing,
    Pins,
    Recommendation,
    Source,
    Weighing,
    by_shipment,
)
from awbflow.domain.dispositions import PROVED_NEEDLESS, Documents, open_pages, pages_of, pages_open_for
from awbflow.domain.ids import now
from awbflow.domain.outcomes import FOREMOST, HELD, ONLY_A_PERSON_RELEASES, ORIGINAL_LEFT, UNAIDED, Reason, Status
from awbflow.domain.priorities import Priority
from awbflow.duplicates import screenings
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Candidates, Decided, Matched
from awbflow.infra.release.installed import pinned
from awbflow.queue import outbox, overflow
from awbflow.submissions import family_progress, store as submissions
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
    documents: Documents = ()
    """Every page is in one, even if it was made without any."""
    was_cut: bool = True
    """Whether it was made with documents."""

    @property
    def is_final(self) -> bool:
        """Whether nothing is left for the system to decide."""
        return dispositions.is_final(self.status, self.documents)


def current(db: Connection, submission: Submission) -> CurrentDecision | None:
    return _made(db, submission, submission.version) if submission.version else None


def _made(db: Connection, submission: Submission, version: int) -> CurrentDecision:
    row = db.execute(select(decisions).filter_by(submission_id=submission.id, version=version)).one()
    stored = SimpleNamespace(**row._asdict() | {"documents": row.documents or ()})
    one = msgspec.convert(stored, CurrentDecision, from_attributes=True)
    if one.documents:
        return one
    its = tuple(filings.by_version(db, submission.id)[version])
    outcome = Recommendation(Status(one.status), one.reason, one.method, its, one.proposals, one.weighing)
    return replace(one, documents=dispositions.documents_of(outcome, submission.pages), was_cut=False)


def append(db: Connection, submission: Submission, decision: Decision, clean: str = "") -> list[Matched]:
    """Record a decision with the actions that follow from it. The caller emits the events that this returns."""
    before = filed(db, submission.id) if submission.version else ()
    followers = _followers(db, submission, decision, before)
    events = append_alone(db, submission, decision, clean)
    for twin, same in followers:
        submissions.copy_pages(db, submission.id, twin.id)
        events += append_alone(db, replace(twin, depth=submission.depth, pages=submission.pages), same, clean)
    arrival = {one.id: one.arrival for one in (submission, *(twin for twin, _ in followers))}
    events.sort(key=lambda event: arrival[event.submission_id])  # screening waits for the oldest copy
    if submission.version and decision.outcome.status is Status.REJECTED:
        events += _reopen_followers(db, submission, decision)
    if submission.version and set(before) != set(decision.outcome.filings):
        _drop_proposals(db, submission.site, [submission.id, *(twin.id for twin, _ in followers)])
    return events


def filed(db: Connection, submission_id: str) -> tuple[Filing, ...]:
    """What stands filed, with one filing for each AWB."""
    standing = select(_FILING.awb, _FILING.pages).filter_by(submission_id=submission_id, withdrawn_at=None)
    return by_shipment(Filing(*row) for row in db.execute(standing.order_by(_FILING.position)))


def _followers(
    db: Connection, submission: Submission, decision: Decision, before: tuple[Filing, ...]
) -> list[tuple[Submission, Decision]]:
    """The copies of the same bytes that take over a decision, each with its own.

    They take it for their open pages, and on refiling for the pages that were filed alike. Left behind, a copy that
    was held as its repeat would be printed under the wrong number.
    """
    documents = dispositions.documents_of(decision.outcome, submission.pages)
    by_a_person = decision.decided_by != SYSTEM
    if decision.outcome.status not in (Status.MATCHED, Status.NEEDS_REVIEW) or not _has_more_than_blanks(documents):
        return []
    found = []
    for twin in submissions.twins_of(db, submission, (*HELD, Status.MATCHED) if submission.version else HELD):
        if (standing := current(db, twin)) is None or (not by_a_person and _awaits_approval(db, twin)):
            continue
        is_tied = by_a_person or standing.pins.follows == submission.id
        is_alike = is_tied and standing.decided_by == SYSTEM and set(filed(db, twin.id)) == set(before)
        offered = same_bytes.documents_for(twin, submission, documents)
        taken = _taken_over(standing, offered, is_tied=is_tied, is_alike=is_alike)
        if dispositions.fates(taken) != dispositions.fates(standing.documents):
            outcome = Recommendation.of([replace(one, weighing=None) for one in taken])
            # While it has open pages it keeps its own reading, by which they are shown and decided.
            pins = standing.pins if outcome.reason else Pins(list_version=decision.pins.list_version)
            pins = pinned(replace(pins, follows=submission.id))
            found.append((twin, Decision(twin.id, twin.version + 1, outcome, pins, decision.decided_at)))
    return found


def _taken_over(standing: CurrentDecision, theirs: Documents, *, is_tied: bool, is_alike: bool) -> Documents:
    """A copy's documents once it has followed. `is_tied`: theirs are a person's word, or it followed them before."""
    own, barred = standing.documents, (Reason.PRINT_FAILED,) if is_tied else _NOT_BY_A_COPY
    if not own or standing.status == Status.QUARANTINED or standing.reason in UNAIDED:  # decided whole or not at all
        return own if open_pages(theirs) or standing.reason in barred else theirs
    settled = dispositions.without(theirs, open_pages(theirs))
    ours = dispositions.fates(one for one in own if one.disposition is Disposition.FILED)
    if not is_tied and any(ours.get(page, fate) != fate for page, fate in dispositions.fates(settled).items()):
        return own  # its open pages may belong with those that the two disagree on
    pages = set(pages_of(own) if is_alike else open_pages(own)).difference(pages_open_for(own, barred))
    return dispositions.replaced(own, dispositions.only(settled, pages))


def _has_more_than_blanks(documents: Sequence[Document]) -> bool:
    return any(one.disposition not in (Disposition.OPEN, *PROVED_NEEDLESS) for one in documents)


def _awaits_approval(db: Connection, submission: Submission) -> bool:
    """Whether a person's decision on it waits for a second person."""
    return db.scalar(select(approvals.c.submission_id).filter_by(submission_id=submission.id)) is not None


def _reopen_followers(db: Connection, submission: Submission, decision: Decision) -> list[Matched]:
    """Reopens the pages of copies that only followed a withdrawn file, or one would be printed in its place."""
    events = []
    for twin in submissions.twins_of(db, submission, (Status.MATCHED, Status.NEEDS_REVIEW)):
        standing = _made(db, twin, twin.version)
        if standing.pins.follows != submission.id:
            continue
        made = (_made(db, twin, version) for version in range(twin.version - 1, 0, -1))
        own = next(one for one in made if not one.pins.follows)
        if own.status not in HELD:
            continue
        if not own.was_cut:
            outcome = Recommendation(Status(own.status), own.reason, proposals=own.proposals, weighing=own.weighing)
        else:
            waiting = [one for one in own.documents if one.disposition is Disposition.OPEN]
            outcome = Recommendation.of(dispositions.replaced(standing.documents, waiting))
        why = f"Submission {submission.id}, which it followed, was withdrawn."
        reopening = Decision(twin.id, twin.version + 1, outcome, own.pins, decision.decided_at, why=why)
        events += append_alone(db, twin, reopening, "")
    return events


def _drop_proposals(db: Connection, site: str, originals: Collection[str]) -> None:
    """Takes back what was proposed for the cases of these files' repeats. It went by where they were filed before."""
    case = tables.submissions.c
    waiting = select(case.id).join(decisions, _IS_CURRENT).where(case.site == site, case.reason.in_(FOREMOST))
    theirs = case.status == Status.NEEDS_REVIEW, decisions.c.pins["original"].as_string().in_(originals)
    for case_id in db.scalars(waiting.where(*theirs).order_by(case.arrival)).all():
        repeat = submissions.get(db, site, case_id, lock=True)
        own = _made(db, repeat, repeat.version)
        left = [replace(one, awb=None, tie=None) if one.reason in ORIGINAL_LEFT else one for one in own.documents]
        if (outcome := Recommendation.of(left)).proposals != own.proposals and not _awaits_approval(db, repeat):
            why = f"Submission {own.pins.original}, whose pages it repeats, has been decided again."
            append_alone(db, repeat, Decision(case_id, repeat.version + 1, outcome, own.pins, now(), why=why), "")


def append_alone(db: Connection, submission: Submission, decision: Decision, clean: str) -> list[Matched]:
    """Records a decision that no copy of the same bytes takes over."""
    outcome, before = decision.outcome, current(db, submission)
    documents = dispositions.documents_of(outcome, submission.pages)
    list_seen = decision.pins.list_version
    is_as_compared = before and (list_seen, decision.pins.observations) == (
        before.pins.list_version,
        before.pins.observations,
    )
    if outcome.reason and before and (decision.decided_by != SYSTEM or is_as_compared):
        # A person pins today's list, but has not compared the pages that stay open with it.
        list_seen = db.scalars(select(tables.submissions.c.list_seen).filter_by(id=submission.id)).one()
    if not submissions.advance(db, submission.id, decision.version, outcome, list_seen):
        raise StaleDecision
    if submission.version:
        db.execute(delete(approvals).filter_by(submission_id=submission.id))  # it is overtaken
    identity = {"submission_id": submission.id, "version": decision.version, "site": submission.site}
    said = {name: getattr(outcome, name) for name in ("status", "reason", "method", "proposals", "weighing")}
    said |= {"documents": outcome.documents} if outcome.documents else {}
    made = {name: getattr(decision, name) for name in ("pins", "decided_by", "approved_by", "why", "decided_at")}
    statements.add(db, decisions, identity | said | made)
    earlier = filings.in_force(db, submission.id, lock=True) if submission.version else []
    withdrawn = filings.changed_by(earlier, outcome.filings)
    added = filings.store(db, submission, decision, earlier, clean)
    if withdrawn:
        screenings.screen_repeats_again(db, select(_FILING.id).filter_by(submission_id=submission.id))
    if any(one.screening and not one.screening.kept_pages for one in earlier):
        screenings.sync_rejected_copy(db, submission)
    _record(db, submission, decision, withdrawn)
    notify_targets.of_decision(db, submission, decision, earlier)
    review_copies.sync(db, submission, before.documents if before else (), decision, documents)
    cases.sync(db, submission, decision, documents)
    told = decision.version, outcome.status, outcome.reason, decision.decided_by != SYSTEM, submission.received_at
    outbox.add(db, Envelope.new(submission.site), Decided(submission.id, *told, *DocumentCounts.of(outcome.documents)))
    if before and (confirmed := set(pages_open_for(before.documents, ORIGINAL_LEFT)).difference(open_pages(documents))):
        added |= _confirm_kept(db, submission, confirmed)
    return [Matched(submission.id, filing_id, awb) for filing_id, awb in added.items()]


def _confirm_kept(db: Connection, submission: Submission, settled: Collection[int]) -> dict[str, str]:
    """Clears the kept filings' repeats whose originals have left: settling those pages says that they belong here.

    Returns the AWB of each filing that had any, by its id.
    """
    confirmed: dict[str, str] = {}
    for one in filings.in_force(db, submission.id):
        if screening := one.screening:
            repeats = [repeat for repeat in screening.repeats if repeat.page in settled]
            pages = moved_originals.out_of(one.awb, moved_originals.of(db, repeats))
            screenings.record(db, submission, one.id, screening.rescreened(pages, {}, screening.unchecked))
            confirmed |= {one.id: one.awb} if pages else {}
    return confirmed


def conclude(db: Connection, site: str, submission_id: str, outcome: Recommendation, why: str | None = None) -> None:
    """Gives an outcome that rests on no reading, unless a person has decided. In a case it is for the open pages."""
    submission = submissions.get(db, site, submission_id, lock=True)
    if submission.status == Status.ERASED:
        return
    if submission.is_in_family:
        family_progress.give_up(db, site, [submission.id])
    if before := current(db, submission):
        if submission.status == Status.NEEDS_REVIEW and _has_more_than_blanks(before.documents):
            outcome = dispositions.merged(before.documents, outcome, submission.pages)
            if dispositions.is_same(before.documents, outcome, submission.pages):
                return
        elif before.decided_by != SYSTEM or (
            not before.pins.follows and any(map(dispositions.is_by_a_person, before.documents))
        ):
            return
    pins = before.pins if before else pinned(Pins())
    append(db, submission, Decision(submission.id, submission.version + 1, outcome, pins, now(), why=why))


def quarantine(db: Connection, site: str, submission_id: str, reason: Reason) -> None:
    conclude(db, site, submission_id, Recommendation(Status.QUARANTINED, reason))


def return_unprintable(
    db: Connection, site: str, submission_id: str, awbs: Collection[str], filing_ids: Collection[str] | None = None
) -> None:
    """Opens the file's pages under these numbers again, even if a person filed them. Its other filings stand.

    With `filing_ids`, only those are opened: others under the same numbers may be on paper.
    """
    submission = submissions.get(db, site, submission_id, lock=True)
    theirs = (one for one in filings.in_force(db, submission.id) if one.awb in awbs)
    failed = [one for one in theirs if filing_ids is None or one.id in filing_ids]
    if failed and (before := current(db, submission)):
        documents = before.documents
        for one in failed:
            documents = dispositions.reopened(documents, one.awb, one.pages, Reason.PRINT_FAILED)
        outcome = Recommendation.of(documents)
        append(db, submission, Decision(submission.id, submission.version + 1, outcome, before.pins, now()))


def hurry_case(db: Connection, submission: Submission, awbs: Collection[str]) -> Submission:
    """Sets a file's urgency by these numbers, and its case's if it has one whose open pages may be theirs."""
    submission = urgency.mark_by_numbers(db, submission, awbs)
    standing = current(db, submission) if submission.urgent and submission.status in HELD else None
    if standing and urgency.is_case_urgent(db, submission, standing.pins.observations, standing.documents):
        cases.mark_urgent(db, submission.id)
    return submission


def decide_again(db: Connection, submission_ids: Collection[str], priority: Priority | None = None) -> int:
    """Sends them to be decided from their stored observations, by the list as it then stands. Returns how many."""
    case = tables.submissions.c
    query = select(case.id, case.site, decisions.c.pins).join(decisions, _IS_CURRENT).order_by(case.arrival)
    read = [row for row in db.execute(query.where(case.id.in_(submission_ids))) if row.pins["observations"]]
    fresh = set(submissions.mark_retried(db, [row.id for row in read], is_retried=True))
    priority = priority or overflow.priority_of_many(len(fresh))
    for row in (row for row in read if row.id in fresh):
        outbox.add(db, Envelope.new(row.site), Candidates(row.id, row.pins["observations"][-1]), priority)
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
        **_unfiled_pages(outcome),
        withdrawn=[one.awb for one in withdrawn],
        policy=pins.policy,
        list_version=pins.list_version,
        follows=pins.follows,
        approved_by=decision.approved_by,
        why=decision.why,
    )


def _unfiled_pages(outcome: Recommendation) -> dict[str, Any]:
    """For the audit trail: the pages that are not filed, by what became of them, unless the status says it all."""
    found = {one.disposition for one in outcome.documents}
    if outcome.status is Status.REJECTED or found == {Disposition.OPEN}:
        return {}
    return {f"{one}_pages": pages_of(outcome.documents, one) for one in sorted(found - {Disposition.FILED})}
