"""What became of each submission, as results.jsonl and the API give it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from awbflow.db.tables import batch_parts, batches, decisions, filings, screenings, submissions
from awbflow.domain.containers import Skipped

_PAGE_SIZE = 500


@dataclass(frozen=True)
class FilingResult:
    awb: str
    pages: list[int]
    batches: list[str]


@dataclass(frozen=True)
class Result:
    id: str
    parent: str | None
    file: str
    status: str
    awb: str | None
    method: str | None
    reason: str | None
    pages: int
    duplicate_pages: list[int]
    filings: list[FilingResult]
    site: str
    urgent: bool
    skipped: list[Skipped]

    def as_json(self) -> str:
        return json.dumps(asdict(self))


def one(db: Connection, site: str, submission_id: str) -> Result | None:
    return next(_matching(db, submissions.c.site == site, submissions.c.id == submission_id), None)


def in_order(db: Connection, site: str | None = None) -> Iterator[Result]:
    return _matching(db, *([submissions.c.site == site] if site else []))


def decided_since(db: Connection, time: datetime) -> set[str]:
    return set(db.scalars(select(decisions.c.submission_id).where(decisions.c.decided_at >= time)))


def _matching(db: Connection, *conditions: ColumnElement[bool]) -> Iterator[Result]:
    is_current = (decisions.c.submission_id == submissions.c.id) & (decisions.c.version == submissions.c.version)
    query = select(submissions, decisions.c.method, decisions.c.reason).outerjoin(decisions, is_current)
    query = query.where(*conditions).order_by(submissions.c.arrival).limit(_PAGE_SIZE)
    after = 0
    while rows := db.execute(query.where(submissions.c.arrival > after)).all():
        filed, repeated = _filings(db, [row.id for row in rows])
        for row in rows:
            own = filed[row.id, row.version]
            yield Result(
                id=row.id,
                parent=row.parent_id,
                file=row.name,
                status=row.status,
                awb=own[0].awb if own else None,
                method=row.method,
                reason=row.reason,
                pages=row.pages or 0,
                duplicate_pages=sorted(repeated[row.id, row.version]),
                filings=own,
                site=row.site,
                urgent=row.urgent,
                skipped=msgspec.convert(row.skipped or [], list[Skipped]),
            )
        after = rows[-1].arrival


_Version = tuple[str, int]


def _filings(db: Connection, ids: list[str]) -> tuple[dict[_Version, list[FilingResult]], dict[_Version, list[int]]]:
    """Each decision version's filings, and its repeated pages."""
    theirs = filings.c.submission_id.in_(ids)
    printed_in: dict[str, list[str]] = defaultdict(list)
    built = select(filings.c.id, batches.c.name).join_from(filings, batch_parts).join(batches)
    for filing_id, name in db.execute(
        built.where(theirs, batches.c.built_at.is_not(None)).order_by(batches.c.closed_at)
    ):
        printed_in[filing_id].append(name)

    filed: dict[_Version, list[FilingResult]] = defaultdict(list)
    repeated: dict[_Version, list[int]] = defaultdict(list)
    screened = select(filings, screenings.c.repeats).outerjoin(screenings).where(theirs).order_by(filings.c.position)
    for row in db.execute(screened):
        filed[row.submission_id, row.version].append(FilingResult(row.awb, row.pages, printed_in[row.id]))
        repeated[row.submission_id, row.version] += [repeat["page"] for repeat in row.repeats or []]
    return filed, repeated
