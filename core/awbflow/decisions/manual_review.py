"""Manual decisions: deciding a case, refiling, withdrawing, retrying, and approval by a second person."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from awbflow.audit import store as audit
from awbflow.db import records, tables
from awbflow.db.tables import approvals, observation_sets
from awbflow.decisions import cases, filings, store as decisions, urgency
from awbflow.decisions.cases import Claim
from awbflow.domain import dispositions
from awbflow.domain.decisions import Decision, Disposition, Filing, Pins, Recommendation, by_shipment
from awbflow.domain.dispositions import Documents, open_pages, pages_of
from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.filenames import as_text
from awbflow.domain.ids import now
from awbflow.domain.manual_decisions import ManualDecision, outcome_of, pages_to_decide, spelled_out
from awbflow.domain.outcomes import UNAIDED, Status
from awbflow.domain.policy import ApprovalReason
from awbflow.domain.priorities import Priority
from awbflow.domain.wording import numbered
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Submitted
from awbflow.infra.release.installed import pinned
from awbflow.lists import store as lists
from awbflow.queue import outbox
from awbflow.sites import policies, store as sites
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission

_DECIDED_WHOLE = (Status.QUARANTINED, Status.REJECTED)


class NeedsReason(Refused):
    pass


class PartlyFiled(Refused):
    """A rejection does not say whether it means a case's filed pages too."""


@dataclass(frozen=True)
class Checked:
    ruling: ManualDecision
    """With each page that it means named."""
    outcome: Recommendation
    weighty: list[ApprovalReason]


@dataclass(frozen=True)
class Approval:
    """A manual decision that waits for a second person."""

    submission_id: str
    ruling: ManualDecision
    weighty: tuple[ApprovalReason, ...]
    asked_by: str
    asked_at: datetime


def decide(
    db: Connection, site: str, submission_id: str, ruling: ManualDecision, by: str, claim: Claim | None = None
) -> Decision | Approval:
    submission = submissions.get(db, site, submission_id, lock=True)
    checked = validate(db, submission, ruling, by, claim)
    ruling, weighty = checked.ruling, checked.weighty
    # The stricter of then and now, so that tightening the rule covers old files too.
    rules = policies.for_submission(db, sites.get(db, site), submission), policies.in_force(db, site, now())
    if needing_two := tuple(one for one in weighty if any(one in each.policy.people.two_for for each in rules)):
        approval = Approval(submission.id, ruling, needing_two, by, now())
        db.execute(delete(approvals).filter_by(submission_id=submission.id))
        db.execute(insert(approvals), vars(approval) | {"site": site})
        unfiled = {"left_out_pages": ruling.left_out, "not_printed_pages": ruling.not_printed}
        facts: dict[str, Any] = {name: pages for name, pages in unfiled.items() if pages}
        audit.record(db, site, by, "approval.requested", submission.id, filings=ruling.filings, why=ruling.why, **facts)
        return approval
    return _append(db, submission, checked, by, None)


def validate(db: Connection, submission: Submission, ruling: ManualDecision, by: str, claim: Claim | None) -> Checked:
    """What a decision would do. It refuses as `decide` does."""
    cases.check_free_for(db, submission.id, by, claim)
    checked, standing = _checked(db, submission, ruling), decisions.current(db, submission)
    if ruling.is_rejection and not ruling.whole_file and standing:
        _refuse_if_partly_filed(standing.documents)
    if not checked.ruling.why and (checked.weighty or checked.outcome.status is Status.REJECTED):
        raise NeedsReason(_why_a_reason_is_needed(db, submission, checked))
    return checked


def _why_a_reason_is_needed(db: Connection, submission: Submission, checked: Checked) -> str:
    if ApprovalReason.OVERRIDE_LIST in checked.weighty:
        first, *others = _unlisted(db, submission, checked.outcome)
        which = f"{first.awb} ({numbered('page', first.pages)})" + f" and {len(others):,} more" * bool(others)
        return f"A number that is not on the list needs a reason: {which}."
    if checked.weighty:
        return "It has gone out under its present filing, so changing that needs a reason."
    return "A rejection needs a reason."


def _refuse_if_partly_filed(documents: Documents) -> None:
    waiting = open_pages(documents)
    if waiting and (filed := pages_of(dispositions.without(documents, waiting), Disposition.FILED)):
        raise PartlyFiled(
            f"Only part of it is open ({numbered('page', waiting)}). Rejecting it would also withdraw what is filed"
            f" ({numbered('page', filed)})."
        )


def approval_of(db: Connection, site: str, submission_id: str) -> Approval | None:
    """The request that waits for a second person. None too once a later decision has overtaken it."""
    found = records.first(db, Approval, select(approvals).filter_by(site=site, submission_id=submission_id))
    return found if found and found.ruling.supersedes == submissions.get(db, site, submission_id).version else None


def approve(db: Connection, site: str, submission_id: str, by: str, asked_at: datetime | None = None) -> Decision:
    """Approves a request. `asked_at` names the one that the approver has read, which may have been replaced since."""
    submission = submissions.get(db, site, submission_id, lock=True)
    approval = _waiting(db, site, submission_id)
    if asked_at and asked_at != approval.asked_at:
        raise Conflict("The request has been changed since you read it.")
    if by.casefold() == approval.asked_by.casefold():
        raise Refused("You asked for this yourself, so someone else must approve it.")
    audit.record(db, site, by, "approval.given", submission.id, asked_by=approval.asked_by)
    return _append(db, submission, _checked(db, submission, approval.ruling), approval.asked_by, by)


def decline(db: Connection, site: str, submission_id: str, by: str, why: str | None = None) -> None:
    submission = submissions.get(db, site, submission_id, lock=True)
    approval = _waiting(db, site, submission_id)
    db.execute(delete(approvals).filter_by(submission_id=submission_id))
    if submission.status == Status.NEEDS_REVIEW:
        decisions.decide_again(db, [submission_id])  # the system has stood back meanwhile
    cases.add_note(db, submission_id, f"Declined the request of {approval.asked_by}. {why or ''}".strip(), by)
    audit.record(db, site, by, "approval.declined", submission_id, asked_by=approval.asked_by, why=why)


def retry(db: Connection, site: str, submission_id: str, priority: Priority = Priority.NORMAL) -> None:
    """Reads a held file again."""
    submission = submissions.get(db, site, submission_id, lock=True)
    if submission.status not in (Status.NEEDS_REVIEW, Status.QUARANTINED):
        raise Conflict(f"It is {submission.status}, and only a file that waits for a person can be retried.")
    if not (submission.sha256 and submission.original):
        raise Refused("Its bytes were never stored, so it must be sent again.")
    if (standing := decisions.current(db, submission)) and standing.is_final and standing.reason:
        raise Refused(f"Reading it again would change nothing: {standing.reason.in_words}. A person must decide it.")
    submissions.reset_depth(db, submission.id)
    again = Submitted(submission.id, submission.sha256, submission.original, is_retry=True)
    outbox.add(db, Envelope.new(site), again, priority)


def clean_key_of(db: Connection, submission_id: str) -> str | None:
    """The key of its clean copy, if it has been opened."""
    latest = select(observation_sets.c.origin).filter_by(submission_id=submission_id)
    if origin := db.scalar(latest.order_by(observation_sets.c.observed_at.desc()).limit(1)):
        return str(origin["clean"])
    key: str | None = db.scalar(select(tables.filings.c.clean).filter_by(submission_id=submission_id).limit(1))
    return key or db.scalar(select(tables.submissions.c.clean).filter_by(id=submission_id))


def _checked(db: Connection, submission: Submission, ruling: ManualDecision) -> Checked:
    if submission.status == Status.ERASED:
        raise Conflict("It has been erased.")
    if submission.status in (Status.PENDING, Status.EXPANDED):
        raise Conflict(
            "It is still being read." if submission.version == 0 else "It is a container: decide its members."
        )
    before = decisions.current(db, submission)
    if ruling.supersedes != submission.version or before is None:
        raise Conflict(f"It has been decided meanwhile, by {before and before.decided_by}. Look at it again.")
    if (ruling.filings or ruling.accept) and submission.sha256 and not submission.original:
        raise Refused("Its original is past its retention, so it cannot be filed anew.")
    if not ruling.is_rejection and not (submission.pages and clean_key_of(db, submission.id)):
        raise Refused("It could not be opened, so it cannot be filed. Retry it, or reject it.")
    ruling = replace(spelled_out(ruling, before.documents), why=as_text(ruling.why or "").strip() or None)
    outcome = outcome_of(ruling, before.documents)
    needs_every_page = not ruling.is_rejection and (submission.status in _DECIDED_WHOLE or before.reason in UNAIDED)
    if needs_every_page and (unnamed := set(pages_to_decide(before.documents)) - ruling.fates.keys()):
        raise Refused(f"Page {min(unnamed)} would be filed nowhere. This file must be decided whole.")
    if outcome.status == submission.status and dispositions.is_same(before.documents, outcome, submission.pages):
        raise Conflict("That is how it stands already.")
    return Checked(ruling, outcome, _approval_reasons(db, submission, outcome))


def _approval_reasons(db: Connection, submission: Submission, outcome: Recommendation) -> list[ApprovalReason]:
    """What in the decision may need a second person. Filings that it keeps or adds to do not count."""
    standing = filings.in_force(db, submission.id)
    # Once screened it is in PROCESSED, or about to be. Refiling a file takes along the copies that are filed alike.
    copies = submissions.twins_of(db, submission, [Status.MATCHED, Status.NEEDS_REVIEW]) if standing else []
    filed, theirs = set(by_shipment(standing)), [filings.in_force(db, copy.id) for copy in copies]
    standing += [one for its in theirs if set(by_shipment(its)) == filed for one in its]
    applies = {
        ApprovalReason.OVERRIDE_LIST: bool(_unlisted(db, submission, outcome)),
        ApprovalReason.REVERSE_DELIVERED: any(one.screening for one in filings.changed_by(standing, outcome.filings)),
    }
    return [weighty for weighty, holds in applies.items() if holds]


def _unlisted(db: Connection, submission: Submission, outcome: Recommendation) -> list[Filing]:
    """The outcome's filings under numbers that are new to the file, and are not on the list."""
    new = {one.awb for one in outcome.filings} - {one.awb for one in decisions.filed(db, submission.id)}
    new -= lists.listed(db, submission.site, lists.current_version(db, submission.site), new)
    return [one for one in outcome.filings if one.awb in new]


def _waiting(db: Connection, site: str, submission_id: str) -> Approval:
    if (approval := approval_of(db, site, submission_id)) is None:
        raise Conflict("Nothing about it waits for a second person.")
    return approval


def _append(db: Connection, submission: Submission, checked: Checked, by: str, approved_by: str | None) -> Decision:
    site, before = sites.get(db, submission.site), decisions.current(db, submission)
    seen = before.pins if before else Pins()
    policy_at = site.policy_instant(submission.received_at)
    policy, listed = policies.in_force(db, site.name, policy_at).version, lists.current_version(db, site.name)
    pins = pinned(Pins(seen.observations, seen.readers, listed, policy=policy, policy_at=policy_at))
    pins = replace(pins, relatives=seen.relatives, unread_relatives=seen.unread_relatives)
    ruling, outcome = checked.ruling, checked.outcome
    decision = Decision(submission.id, submission.version + 1, outcome, pins, now(), by, ruling.why, approved_by)
    submission = urgency.mark_by_numbers(db, submission, [filing.awb for filing in ruling.filings])
    was_asked_about = approval_of(db, site.name, submission.id) is not None
    for matched in decisions.append(db, submission, decision, clean_key_of(db, submission.id) or ""):
        outbox.add(db, Envelope.new(site.name), matched)
    if was_asked_about and outcome.status is Status.NEEDS_REVIEW:
        decisions.decide_again(db, [submission.id])  # the system has stood back meanwhile
    return decision
