"""Decides, approves and retries a case, and warns of what is doubtful in that or follows from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.decisions import candidates, cases, manual_review, repeat_warnings, store as decisions
from awbflow.decisions.cases import Claim
from awbflow.domain.decisions import Filing
from awbflow.domain.formats import grouped, is_valid, named
from awbflow.domain.manual_decisions import ManualDecision, cover_all_pages, pages_in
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
    filings: tuple[Filing, ...]
    awaits_approval: bool
    doubts: list[str]
    repeats: list[str]
    """What becomes of other files that repeat its pages."""

    @property
    def warnings(self) -> list[str]:
        return self.doubts + self.repeats


def parse_filings(site: Site, submission: Submission, typed: Iterable[str]) -> tuple[Filing, ...]:
    """Parses filings such as 794627639561:1-3. One without pages takes the rest."""
    parts, last = (one.partition(":") for one in typed), submission.pages or 0
    return tuple(Filing(manual_entry.number(awb, site), pages_in(pages, last)) for awb, _, pages in parts)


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
    """Files, refiles, rejects or withdraws. Doubts only warn, but raise InDoubt until the person is `sure`."""
    submission = submissions.get(db, site.name, submission_id, lock=True)
    ruling, _ = manual_review.validate(db, submission, ruling, by, claim)
    # Before the decision, which would lay an unaided case's reading open.
    if (doubted := doubts(db, site, submission, ruling)) and not sure:
        raise InDoubt(doubted)
    links = repeat_warnings.of(db, site.name, submission_id)
    waits = isinstance(manual_review.decide(db, site.name, submission_id, ruling, by, claim), manual_review.Approval)
    return Decided(ruling.filings, waits, doubted, repeat_warnings.warnings(db, links))


def approve(db: Connection, site: str, submission_id: str, by: str, asked_at: datetime | None = None) -> Decided:
    """Agrees as the second person."""
    links = repeat_warnings.of(db, site, submission_id)
    filings = manual_review.approve(db, site, submission_id, by, asked_at).outcome.filings
    return Decided(filings, awaits_approval=False, doubts=[], repeats=repeat_warnings.warnings(db, links))


def retry(db: Connection, site: str, submission_id: str, by: str, why: str | None = None) -> None:
    """Reads a held file again, and keeps its case off the queue meanwhile."""
    manual_review.retry(db, site, submission_id)
    cases.hide_while_rereading(db, submission_id)
    audit.record(db, site, by, "case.retried", submission_id, why=why)


def doubts(db: Connection, site: Site, submission: Submission, ruling: ManualDecision) -> list[str]:
    """Warnings before filing: a failed check digit, a master number, or a page that shows another AWB.

    An unaided case has no sightings, so its doubts tell nothing of what was read.
    """
    formats = named(site.list_formats)
    said = [f"{grouped(one.awb)} fails its check digit." for one in ruling.filings if not is_valid(one.awb, formats)]
    decision = decisions.current(db, submission)
    if ruling.filings and (seen := candidates.sightings(db, decision)):
        if len(seen) == candidates.MOST_SIGHTINGS:
            said.append("It has too many numbers for each page to be checked against them.")
        filings = cover_all_pages(ruling.filings, submission.pages or 0)
        found, awbs = candidates.ranked(db, site, decision, seen), {one.awb for one in filings}
        masters = (one.value for one in found if one.value in awbs and one.is_master)
        said += (f"{grouped(awb)} is given only as the master number of several pieces." for awb in masters)
        for page, awb in candidates.left_out(filings, found):
            said.append(f"Page {page} shows {grouped(awb)}, but would not be filed under it.")
    more = len(said) - _MOST_DOUBTS
    return said if more <= 1 else [*said[:_MOST_DOUBTS], f"There are {more:,} more such doubts."]
