"""A submission's whole history: where it came from, why it was filed so, and where it went."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection, func, select

from awbflow.db import records, tables
from awbflow.db.tables import (
    actions,
    batch_parts,
    batches,
    decisions,
    filings,
    observation_sets,
    observations,
    repeats,
    screenings,
)
from awbflow.decisions import results
from awbflow.decisions.filings import by_version
from awbflow.decisions.results import Result
from awbflow.domain.actions import Kind
from awbflow.domain.decisions import Filing
from awbflow.domain.dispositions import Documents
from awbflow.domain.outcomes import UNAIDED
from awbflow.domain.page_results import DocumentResult, PageResults
from awbflow.domain.reading import Box
from awbflow.domain.screening import Screened
from awbflow.submissions import store as submissions, unaided

MOST_OBSERVATIONS = 500
_IS_CURRENT = filings.c.withdrawn_at.is_(None)


@dataclass(frozen=True)
class Member:
    id: str
    file: str
    status: str


@dataclass(frozen=True)
class Decided:
    version: int
    status: str
    reason: str | None
    method: str | None
    filings: list[Filing]
    proposals: list[Filing]
    documents: list[DocumentResult]
    """Empty if the decision was made of the file as a whole."""
    weighing: dict[str, Any] | None
    pins: dict[str, Any]
    decided_by: str
    decided_at: datetime
    approved_by: str | None
    why: str | None


@dataclass(frozen=True)
class Seen:
    set: str
    """Decisions pin observations by their sets."""
    value: str
    source: str
    reader: str
    reader_version: str
    page: int | None = None
    box: Box | None = None
    confidence: float = 1.0
    caption: str | None = None
    hidden: str | None = None


@dataclass(frozen=True)
class Repeated:
    page: int
    original_submission: str | None
    original_document: str | None
    """Its id, if the original is in the archive."""
    original_page: int
    evidence: str
    standing: str
    distance: int | None
    """Bits between the perceptual hashes."""
    similarity: int | None
    """Of the texts, from 0 to 100."""
    released_by: str | None


@dataclass(frozen=True)
class Revision:
    """A filing with a new page, among its shipment's in order of receipt."""

    awb: str
    number: int
    of: int


@dataclass(frozen=True)
class Batched:
    id: str
    name: str
    awb: str
    pages: list[int]
    closed_at: datetime
    built_at: datetime | None


@dataclass(frozen=True)
class Delivery:
    id: str
    """The action's, which is its idempotency key."""
    batch: str | None
    """None if it concerns the submission alone."""
    target: str
    kind: Kind
    folder: str
    name: str
    """A file's, or a webhook's type."""
    state: str
    attempts: int
    done_at: datetime | None


@dataclass(frozen=True)
class Lineage(Result):
    root: str | None
    sender: str | None
    subject: str | None
    members: list[Member]
    decisions: list[Decided]
    observations: list[Seen]
    observation_count: int
    repeats: list[Repeated]
    revisions: list[Revision]
    batches: list[Batched]
    deliveries: list[Delivery]


def of(db: Connection, site: str, submission_id: str) -> Lineage | None:
    if (result := results.one(db, site, submission_id)) is None:
        return None
    submission = submissions.get(db, site, submission_id)
    decided, batched = _decisions(db, submission_id), _batches(db, submission_id)
    named = {filing.awb for decision in decided for filing in (*decision.filings, *decision.proposals)}
    seen, count = _observations(db, submission_id, named)
    found = Lineage(
        **vars(result),
        root=submission.root_id,
        sender=submission.sender,
        subject=submission.subject,
        members=_members(db, site, submission_id),
        decisions=decided,
        observations=seen,
        observation_count=count,
        repeats=repeats_of(db, submission_id),
        revisions=_revisions(db, result),
        batches=batched,
        deliveries=_deliveries(db, submission_id, [batch.id for batch in batched]),
    )
    return _unaided(found) if found.reason in UNAIDED else found


def _unaided(found: Lineage) -> Lineage:
    """The lineage without anything that tells what the system read, or where the file stood before."""
    last = found.decisions[-1]
    held = replace(last, method=None, proposals=[], documents=[], weighing=None, pins=last.pins | {"archive": None})
    return replace(found, decisions=[held], observations=[], observation_count=0, batches=[], deliveries=[])


def _members(db: Connection, site: str, submission_id: str) -> list[Member]:
    column = tables.submissions.c
    query = select(column.id, column.name.label("file"), column.status).filter_by(site=site, parent_id=submission_id)
    return records.every(db, Member, query.order_by(column.received_at, column.arrival))  # as its index is


def _decisions(db: Connection, submission_id: str) -> list[Decided]:
    rows = db.execute(select(decisions).filter_by(submission_id=submission_id).order_by(decisions.c.version)).all()
    filed = by_version(db, submission_id)
    decided = []
    cut = unaided.with_ties_masked(db, [msgspec.convert(row.documents or (), Documents) for row in rows])
    for row, documents in zip(rows, cut, strict=True):
        proposals = msgspec.convert(row.proposals, list[Filing])
        outcome = row.status, row.reason, row.method, filed[row.version], proposals, PageResults.of(documents).documents
        decided.append(
            Decided(
                row.version, *outcome, row.weighing, row.pins, row.decided_by, row.decided_at, row.approved_by, row.why
            )
        )
    return decided


def _observations(db: Connection, submission_id: str, named: set[str]) -> tuple[list[Seen], int]:
    """The first few hundred and the count of all. Numbers that a decision names come first."""
    query = select(observations.c.set_id, observations.c.detail, func.count().over().label("total"))
    query = query.join_from(observations, observation_sets).where(observation_sets.c.submission_id == submission_id)
    order = observations.c.value.not_in(named), observation_sets.c.observed_at, observations.c.position
    rows = db.execute(query.order_by(*order).limit(MOST_OBSERVATIONS)).all()
    return [msgspec.convert(row.detail | {"set": row.set_id}, Seen) for row in rows], rows[0].total if rows else 0


def repeats_of(db: Connection, submission_id: str) -> list[Repeated]:
    original = filings.alias()
    query = select(repeats, original.c.submission_id.label("original_submission"))
    query = query.join_from(repeats, filings, filings.c.id == repeats.c.filing_id)
    query = query.outerjoin(original, original.c.id == repeats.c.original_filing)
    query = query.where(filings.c.submission_id == submission_id, _IS_CURRENT, repeats.c.superseded_at.is_(None))
    return records.every(db, Repeated, query.order_by(filings.c.position, repeats.c.page))


def _revisions(db: Connection, result: Result) -> list[Revision]:
    query = select(filings.c.submission_id).join(screenings).join(tables.submissions)
    query = query.where(filings.c.site == result.site, _IS_CURRENT, screenings.c.outcome != Screened.REJECTED)
    revisions = []
    for awb in dict.fromkeys(filing.awb for filing in result.filings):
        in_order = list(
            dict.fromkeys(db.scalars(query.where(filings.c.awb == awb).order_by(tables.submissions.c.arrival)))
        )
        if result.id in in_order:
            revisions.append(Revision(awb, in_order.index(result.id) + 1, len(in_order)))
    return revisions


def _batches(db: Connection, submission_id: str) -> list[Batched]:
    query = select(batches, batch_parts.c.awb, batch_parts.c.pages).join_from(filings, batch_parts).join(batches)
    query = query.where(filings.c.submission_id == submission_id)
    return records.every(db, Batched, query.order_by(batches.c.closed_at, batch_parts.c.position))


def _deliveries(db: Connection, submission_id: str, batch_ids: list[str]) -> list[Delivery]:
    files = select(tables.processed.c.id).join(filings).where(filings.c.submission_id == submission_id)
    reprints = select(batches.c.id).where(batches.c.reprint_of.in_(batch_ids))
    subject_ids = [submission_id, *batch_ids, *db.scalars(files.union(reprints))]
    query = select(
        batches.c.name.label("batch"),
        func.coalesce(actions.c.delivered_as, actions.c.name).label("name"),
        *actions.c["id", "kind", "target", "folder", "state", "attempts", "done_at"],
    ).outerjoin_from(actions, batches, batches.c.id == actions.c.subject_id)
    return records.every(db, Delivery, query.where(actions.c.subject_id.in_(subject_ids)).order_by(actions.c.number))
