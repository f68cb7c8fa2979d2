"""What became of each submission, as results.jsonl and the API give it."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, select, tuple_

from awbflow.db.tables import batch_parts, batches, decisions, filings, repeats, screenings, sites, submissions
from awbflow.domain.containers import Skipped
from awbflow.domain.decisions import Recommendation
from awbflow.domain.dispositions import Documents, documents_of
from awbflow.domain.errors import Refused
from awbflow.domain.formats import FORMATS, format_of
from awbflow.domain.page_results import DocumentResult, PageResults
from awbflow.domain.screening import RepeatStatus, Screened
from awbflow.domain.tagging import Tagged
from awbflow.enrichment import taggings
from awbflow.lists import houses
from awbflow.sites import store as site_store
from awbflow.submissions import shipment_search, unaided

_PAGE_SIZE = 500
IS_CURRENT = (decisions.c.submission_id == submissions.c.id) & (decisions.c.version == submissions.c.version)
_WITH_DECISION = select(submissions, *decisions.c["method", "proposals", "documents"]).outerjoin(decisions, IS_CURRENT)


@dataclass(frozen=True)
class FilingResult:
    awb: str
    pages: list[int]
    batches: list[str]
    screening: str | None
    """None until it has been screened for repeats."""
    unchecked: str | None
    """Why some comparison was left undone."""
    resend: bool
    masters: tuple[str, ...] = ()
    """Of a house."""
    houses: tuple[str, ...] = ()
    """Of a master."""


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
    open_pages: list[int]
    blank_pages: list[int]
    left_out_pages: list[int]
    not_printed_pages: list[int]
    documents: list[DocumentResult]
    possible_duplicate_pages: list[int]
    site: str
    urgent: bool
    skipped: list[Skipped]
    channel: str
    received_at: datetime
    size: int
    sha256: str | None
    version: int
    """Of its decision, or 0."""
    tagging: Tagged | None

    def as_json(self) -> str:
        return json.dumps(msgspec.to_builtins(self))


@dataclass(frozen=True)
class Search:
    awb: str | None = None
    status: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    parent: str | None = None


def one(db: Connection, site: str, submission_id: str) -> Result | None:
    return next(iter(several(db, site, [submission_id])), None)


def several(db: Connection, site: str, submission_ids: Collection[str]) -> list[Result]:
    """These submissions' results, newest first. An id that is not the site's is left out."""
    rows = db.execute(_WITH_DECISION.where(submissions.c.id.in_(submission_ids)))
    return _results(db, sorted((row for row in rows if row.site == site), key=lambda row: -row.arrival))


def in_order(
    db: Connection, site: str | None = None, *, awb: str | None = None, status: str | None = None
) -> Iterator[Result]:
    conditions = [submissions.c.status == status] if status else []
    if awb:
        names = [site] if site else db.scalars(select(sites.c.name)).all()
        _check_whole(db, names, awb)
        ids = {one for name in names for one in db.scalars(shipment_search.submission_ids(name, awb))}
        conditions.append(submissions.c.id.in_(ids))
    elif site:
        conditions.append(submissions.c.site == site)
    return _matching(db, *conditions)


def decided_since(db: Connection, time: datetime) -> set[str]:
    return set(db.scalars(select(decisions.c.submission_id).where(decisions.c.decided_at >= time)))


def batched_since(db: Connection, time: datetime) -> set[str]:
    batched = select(filings.c.submission_id).join_from(filings, batch_parts).join(batches)
    return set(db.scalars(batched.where(batches.c.built_at >= time)))


def newest(db: Connection, site: str, search: Search, most: int, after: str | None = None) -> list[Result]:
    """A page of the results that fit, newest first, going on after the submission with that id."""
    column = submissions.c
    if search.awb:  # the site is asked in the subquery alone, or SQLite would walk all its submissions by time
        _check_whole(db, [site], search.awb)
        query = _WITH_DECISION.where(column.id.in_(shipment_search.submission_ids(site, search.awb)))
    else:
        query = _WITH_DECISION.where(column.site == site)
    if search.status:
        query = query.where(column.status == search.status)
    if search.since:
        query = query.where(column.received_at >= search.since)
    if search.until:
        query = query.where(column.received_at < search.until)
    if search.parent:
        query = query.where(column.parent_id == search.parent)
    if after:
        if not (last := db.execute(select(column.received_at, column.arrival).filter_by(site=site, id=after)).first()):
            raise Refused("cursor: give the next_cursor of an earlier page.")
        query = query.where(tuple_(column.received_at, column.arrival) < tuple(last))
    return _results(db, db.execute(query.order_by(column.received_at.desc(), column.arrival.desc()).limit(most)).all())


def _check_whole(db: Connection, names: Sequence[str], awb: str) -> None:
    """Refuses a few digits that are no house number at any of these sites: finding nothing for them would mislead."""
    if awb.isdigit() and len(awb) < min(one.length for one in FORMATS.values()):
        filed = select(filings.c.id).where(filings.c.site.in_(names), filings.c.awb == awb).limit(1)
        if not (db.scalar(filed) or any(format_of(awb, site_store.get(db, name).formats) for name in names)):
            raise Refused(f"awb: give a whole number, such as 794627639561. {awb} is only a part of one.")


def _matching(db: Connection, *conditions: ColumnElement[bool]) -> Iterator[Result]:
    query = _WITH_DECISION.where(*conditions).order_by(submissions.c.arrival).limit(_PAGE_SIZE)
    after = 0
    while rows := db.execute(query.where(submissions.c.arrival > after)).all():
        yield from _results(db, rows)
        after = rows[-1].arrival


def _results(db: Connection, rows: Sequence[Any]) -> list[Result]:
    ids = [row.id for row in rows]
    (filed, repeated), tagged = _filings(db, ids), taggings.of(db, ids)
    merged = _with_links(db, [row.site for row in rows], [_merged(filed[row.id, row.version]) for row in rows])
    documents = unaided.with_ties_masked(db, list(map(_documents, rows, merged)))
    return [
        _result(row, its_filings, its_documents, repeated[row.id, row.version], tagged.get(row.id))
        for row, its_filings, its_documents in zip(rows, merged, documents, strict=True)
    ]


def _with_links(db: Connection, owners: Sequence[str], filed: list[list[FilingResult]]) -> list[list[FilingResult]]:
    """Adds masters and houses to the filings of submissions, whose sites are given in the same order."""
    awbs = defaultdict[str, set[str]](set)
    for site, its in zip(owners, filed, strict=True):
        awbs[site].update(one.awb for one in its)
    links = {site: houses.consolidations(db, site, its) for site, its in awbs.items()}
    return [
        [replace(one, **vars(links[site][one.awb])) for one in its] for site, its in zip(owners, filed, strict=True)
    ]


def _documents(row: Any, filed: list[FilingResult]) -> Documents:
    if row.proposals is None:  # it has no decision
        return ()
    said = {name: getattr(row, name) for name in ("status", "reason", "method", "proposals")}
    said |= {"filings": [vars(one) for one in filed], "documents": row.documents or ()}
    return documents_of(msgspec.convert(said, Recommendation), row.pages)


def _merged(filed: Sequence[FilingResult]) -> list[FilingResult]:
    """One for each AWB. Pages that joined a shipment later were screened and batched by themselves."""
    by_awb = defaultdict(list)
    for one in filed:
        by_awb[one.awb].append(one)
    return [
        FilingResult(
            awb,
            sorted(page for one in parts for page in one.pages),
            list(dict.fromkeys(name for one in parts for name in one.batches)),
            _screening_of({one.screening for one in parts}),
            next((one.unchecked for one in parts if one.unchecked), None),
            any(one.resend for one in parts),
        )
        for awb, parts in by_awb.items()
    ]


def _screening_of(parts: set[str | None]) -> str | None:
    if len(parts) > 1 and Screened.REJECTED in parts:
        parts = parts | {Screened.SPLIT}
    foremost = None, Screened.SPLIT, Screened.KEPT_WHOLE, Screened.CLEAN_UNCHECKED, *parts
    return next(one for one in foremost if one in parts)


def _result(
    row: Any, filed: list[FilingResult], documents: Documents, repeated: list[Any], tagged: Tagged | None
) -> Result:
    return Result(
        id=row.id,
        parent=row.parent_id,
        file=row.name,
        status=row.status,
        awb=filed[0].awb if filed else None,
        method=row.method,
        reason=row.reason,
        pages=row.pages or 0,
        duplicate_pages=sorted({one.page for one in repeated if one.standing == RepeatStatus.HELD}),
        filings=filed,
        **vars(PageResults.of(documents)),
        possible_duplicate_pages=sorted({one.page for one in repeated if one.standing == RepeatStatus.POSSIBLE}),
        site=row.site,
        urgent=row.urgent,
        skipped=msgspec.convert(row.skipped or [], list[Skipped]),
        channel=row.channel,
        received_at=row.received_at,
        size=row.size,
        sha256=row.sha256,
        version=row.version,
        tagging=tagged,
    )


_Version = tuple[str, int]


def _filings(db: Connection, ids: list[str]) -> tuple[dict[_Version, list[FilingResult]], dict[_Version, list[Any]]]:
    """Each decision version's filings, and its repeated pages."""
    theirs = filings.c.submission_id.in_(ids)
    printed_in: dict[str, list[str]] = defaultdict(list)
    built = select(filings.c.id, batches.c.name).join_from(filings, batch_parts).join(batches)
    for filing_id, name in db.execute(
        built.where(theirs, batches.c.built_at.is_not(None)).order_by(batches.c.closed_at)
    ):
        if name not in printed_in[filing_id]:
            printed_in[filing_id].append(name)

    filed: dict[_Version, list[FilingResult]] = defaultdict(list)
    for row in db.execute(select(filings, screenings).outerjoin(screenings).where(theirs).order_by(filings.c.position)):
        screening = row.outcome, row.unchecked, bool(row.is_resend)
        filed[row.submission_id, row.version].append(FilingResult(row.awb, row.pages, printed_in[row.id], *screening))

    repeated: dict[_Version, list[Any]] = defaultdict(list)
    found = select(filings.c.submission_id, filings.c.version, repeats.c.page, repeats.c.standing)
    for row in db.execute(found.where(theirs, repeats.c.filing_id == filings.c.id, repeats.c.superseded_at.is_(None))):
        repeated[row.submission_id, row.version].append(row)
    return filed, repeated
