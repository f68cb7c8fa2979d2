"""Fetches the part of the list that a decision can ask about."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection

from awbflow.decisions import case_index
from awbflow.domain.decisions import Recommendation
from awbflow.domain.dispositions import open_pages
from awbflow.domain.formats import named, valid_ends
from awbflow.domain.outcomes import Status
from awbflow.domain.reference_entries import reference_hash, rows_by_hash
from awbflow.lists import awaited_references, houses, references, store as lists
from awbflow_match.evidence import Evidence, misread_from
from awbflow_match.list_snapshot import ListSnapshot, neighbourhoods
from awbflow_match.page_facts import PageFacts


def listing_for(
    db: Connection, site: str, version: int, evidence: Evidence, grace_since: datetime | None
) -> ListSnapshot:
    """As much of that version of the list as a decision on this evidence, with its relatives', can ask about."""
    files = evidence, *evidence.relatives.values()
    first, has_references, has_houses = lists.outlook(db, site, version, grace_since)
    asked = {value for one in files for value in numbers_in(one)}
    listed, in_grace = lists.between(db, site, version, neighbourhoods(asked), first)
    rows = None
    if has_references and (hashes := _references_on(page for one in files for page in one.pages)):
        found = references.find(db, site, hashes, first, version)
        listed, in_grace, rows = listed | found.listed, in_grace | found.in_grace, rows_by_hash(found.entries)
        asked |= found.listed | found.in_grace
    links = houses.find(db, site, asked & (listed | in_grace), first, version) if has_houses else ()
    return ListSnapshot(listed, in_grace, rows, links)


def await_references(db: Connection, submission_id: str, evidence: Evidence, outcome: Recommendation) -> None:
    """Records the references by which a later list could file the open pages: their own, and the relatives'."""
    if outcome.status is Status.NEEDS_REVIEW:
        is_open = set(open_pages(outcome.documents)) or {page.page for page in evidence.pages}
        pages = [page for page in evidence.pages if page.page in is_open]
        pages += (page for one in evidence.relatives.values() for page in one.pages)
        awaited_references.record(db, submission_id, _references_on(pages))
        case_index.make_one_due(db, submission_id)  # even if no decision is recorded, it may have been read anew


def _references_on(pages: Iterable[PageFacts]) -> set[int]:
    values = {one.value for page in pages for one in page.references}
    return {hashed for value in values if (hashed := reference_hash(value)) is not None}


def numbers_in(evidence: Evidence) -> set[str]:
    """The numbers that the list is asked about: those that were read, and those of which they may be misreadings."""
    formats = named(evidence.survey.rules.formats)
    numbers = {seen.value for seen in evidence.observations if seen.is_whole}
    for seen in evidence.observations:
        numbers.update(valid_ends(seen.value, formats), misread_from(seen, formats))
    return numbers
