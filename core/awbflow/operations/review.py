"""Decides, approves and retries a case, and warns of what is doubtful in that or follows from it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.decisions import (
    candidates,
    case_retries,
    cases,
    companions,
    manual_review,
    repeat_warnings,
    store as decisions,
    tie_warnings,
)
from awbflow.decisions.cases import Claim
from awbflow.domain.decisions import Filing, Recommendation
from awbflow.domain.dispositions import fates, open_pages
from awbflow.domain.errors import Refused
from awbflow.domain.formats import flaw_in, grouped, is_valid
from awbflow.domain.manual_decisions import ManualDecision, outcome_of, pages_in, spelled_out
from awbflow.domain.outcomes import Reason
from awbflow.domain.sites import Site
from awbflow.lists.parse import manual_entry
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission

_MOST_DOUBTS = 4


@dataclass
class InDoubt(Exception):
    doubts: list[str]


@dataclass(frozen=True)
class Decided:
    ruling: ManualDecision
    """With each page that it means named."""
    outcome: Recommendation
    """How the whole file stands, or will once it is approved."""
    awaits_approval: bool
    doubts: list[str]
    repeats: list[str]
    """What becomes of other files that repeat its pages."""

    @property
    def filings(self) -> tuple[Filing, ...]:
        return self.ruling.filings

    @property
    def warnings(self) -> list[str]:
        return self.doubts + self.repeats


def parse_filings(site: Site, submission: Submission, typed: Iterable[str]) -> tuple[Filing, ...]:
    """Parses filings such as 794627639561:1-3. One without pages takes the rest."""
    parts, last = (one.partition(":") for one in typed), submission.pages or 0
    return tuple(Filing(manual_entry.number(awb, site), pages_in(pages, last)) for awb, _, pages in parts)


def parse_pages(db: Connection, submission: Submission, typed: Iterable[str]) -> tuple[int, ...]:
    """Parses page ranges such as 1-3,7. The word open stands for all the open pages."""
    pages: list[int] = []
    for text in typed:
        decision = decisions.current(db, submission) if text.strip().lower() == "open" else None
        if not (some := open_pages(decision.documents) if decision else pages_in(text, submission.pages or 0)):
            raise Refused("None of its pages is open." if decision else "Name the pages, as in 1-3,7.")
        pages += some
    return tuple(pages)


def decide(
    db: Connection,
    site: Site,
    submission_id: str,
    ruling: ManualDecision,
    by: str,
    claim: Claim | None = None,
    *,
    sure: bool = True,
) -> Decided:
    """Settles, refiles, rejects or withdraws. Doubts only warn, but raise InDoubt until the person is `sure`."""
    submission = submissions.get(db, site.name, submission_id, lock=True)
    checked = manual_review.validate(db, submission, ruling, by, claim)
    # Before the decision, which would lay an unaided case's reading open.
    if (doubted := doubts(db, site, submission, ruling)) and not sure:
        raise InDoubt(doubted)
    links = repeat_warnings.of(db, site.name, submission_id)
    waits = isinstance(manual_review.decide(db, site.name, submission_id, ruling, by, claim), manual_review.Approval)
    if not waits:
        companions.follow(db, site.name, submission_id)
    return Decided(checked.ruling, checked.outcome, waits, doubted, repeat_warnings.warnings(db, links))


def approve(db: Connection, site: str, submission_id: str, by: str, asked_at: datetime | None = None) -> Decided:
    """Agrees as the second person."""
    links = repeat_warnings.of(db, site, submission_id)
    submissions.get(db, site, submission_id, lock=True)
    asked = manual_review.approval_of(db, site, submission_id)
    outcome = manual_review.approve(db, site, submission_id, by, asked_at).outcome
    companions.follow(db, site, submission_id)
    assert asked
    return Decided(asked.ruling, outcome, awaits_approval=False, doubts=[], repeats=repeat_warnings.warnings(db, links))


def retry(db: Connection, site: str, submission_id: str, by: str, why: str | None = None) -> None:
    """Reads a held file again, and keeps its case off the queue meanwhile."""
    manual_review.retry(db, site, submission_id)
    cases.hide_while_rereading(db, submission_id)
    audit.record(db, site, by, "case.retried", submission_id, why=why)


def retry_all(db: Connection, site: Site, by: str, reasons: Collection[Reason] = ()) -> case_retries.Queued:
    """Queues all a site's cases to be retried, or those with one of these reasons."""
    if (queued := case_retries.queue(db, site, reasons)).retried:
        audit.record(db, site.name, by, "cases.retried", count=queued.retried, reasons=sorted(reasons))
    return queued


def doubts(db: Connection, site: Site, submission: Submission, ruling: ManualDecision) -> list[str]:
    """Warnings before filing, such as of a failed check digit, or of a page that shows another AWB.

    An unaided case has no sightings, so its doubts tell nothing of what was read.
    """
    decision = decisions.current(db, submission)
    if decision is None or ruling.is_rejection:
        return []
    ruling, stands = spelled_out(ruling, decision.documents), fates(decision.documents)
    changed = {page: fate for page, fate in sorted(ruling.fates.items()) if fate != stands[page]}
    awbs = [one.awb for one in ruling.filings if not changed.keys().isdisjoint(one.pages)]
    said = [f"{flaw_in(awb, site.formats)}." for awb in awbs if not is_valid(awb, site.formats)]
    for page, fate in changed.items():
        if len(under := sorted(grouped(awb) for _, awb in fate if awb)) > 1:
            said.append(f"Page {page} would be printed {len(under)} times, under {' and '.join(under)}.")
    asked = manual_review.approval_of(db, site.name, submission.id)
    if asked and not asked.ruling.fates.keys() <= ruling.fates.keys():
        said.append(f"It ends the request of {asked.asked_by} about other pages, which waited for a second person.")
    said += tie_warnings.of(db, submission, decision.documents, ruling)
    if seen := candidates.sightings(db, decision):
        if len(seen) == candidates.MOST_SIGHTINGS:
            said.append("It has too many numbers for each page to be checked against them.")
        found = candidates.ranked(db, site, decision, seen)
        masters = (one.value for one in found if one.value in awbs and one.is_master)
        said += (f"{grouped(awb)} is given only as the master number of several pieces." for awb in masters)
        # A page is kept unprinted for the very reason that it shows many numbers.
        asked_about = changed.keys() - ruling.not_printed
        for page, awb in candidates.left_out(outcome_of(ruling, decision.documents).filings, found):
            said += [f"Page {page} shows {grouped(awb)}, but would not be filed under it."] * (page in asked_about)
    more = len(said) - _MOST_DOUBTS
    return said if more <= 1 else [*said[:_MOST_DOUBTS], f"There are {more:,} more such doubts."]
