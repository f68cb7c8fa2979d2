"""Finds where the originals of repeated pages have gone, once they are refiled, withdrawn or erased."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, select

from awbflow.db import tables
from awbflow.decisions import filings
from awbflow.domain.decisions import Document, Source
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.screening import Original, Repeat, RepeatStatus

_FILING, _FILE, _DECISION = tables.filings.c, tables.submissions.c, tables.decisions.c
_WITHDRAWN = (
    select(
        _FILING.id, _FILING.submission_id, _FILING.awb, _FILE.status, _FILE.reason, *_DECISION["method", "documents"]
    )
    .join_from(tables.filings, tables.submissions)
    .join(tables.decisions, (_DECISION.submission_id == _FILE.id) & (_DECISION.version == _FILE.version))
    .where(_FILING.withdrawn_at.is_not(None))
)


@dataclass(frozen=True)
class Move:
    """Where an original page is now."""

    submission_id: str | None = None
    """None once it is erased."""
    awbs: tuple[str, ...] = ()
    """Empty if it is filed nowhere."""
    method: Source | None = None
    is_screened: bool = True
    """Whether it has been screened where it is now, and so can be an original there."""


def of(db: Connection, repeats: Iterable[Repeat]) -> dict[int, Move]:
    """The moves of these pages' originals. For a page that is printed anyway, only a new number counts."""
    proven = [one for one in repeats if one.standing is not RepeatStatus.POSSIBLE]
    moves = find(db, [one.original for one in proven])
    return {
        one.page: move
        for one in proven
        if (move := moves.get(one.original)) and (move.awbs or one.standing is RepeatStatus.HELD)
    }


def find(db: Connection, originals: Collection[Original]) -> dict[Original, Move]:
    """A move for each page whose filing no longer stands.

    One that only failed to print is where it was last filed, so its repeat is printed there in its place.
    """
    ids = {one.filing_id for one in originals if one.filing_id}
    withdrawn = {row.id: row for row in db.execute(_WITHDRAWN.where(_FILING.id.in_(ids)))} if ids else {}
    standing = {one: filings.in_force(db, one) for one in {row.submission_id for row in withdrawn.values()}}
    stored = {row.submission_id: row.documents or () for row in withdrawn.values()}
    by_page = {
        file: {page: one for one in reversed(msgspec.convert(its, list[Document])) for page in one.pages}
        for file, its in stored.items()
    }
    moves = {one: Move() for one in originals if not (one.filing_id or one.document)}
    for original in (one for one in originals if one.filing_id in withdrawn):
        file = withdrawn[original.filing_id]
        now_in = [one for one in standing[file.submission_id] if original.page in one.pages]
        its = by_page[file.submission_id].get(original.page)
        if now_in or not (file.status == Status.QUARANTINED or (its or file).reason == Reason.PRINT_FAILED):
            method, is_screened = (its or file).method, all(one.screening for one in now_in)
            method = method and Source(method)
            moves[original] = Move(file.submission_id, tuple(one.awb for one in now_in), method, is_screened)
        elif file.awb not in (last := _last_filed(db, file.submission_id, original.page)).awbs:
            moves[original] = last
    return moves


def _last_filed(db: Connection, submission_id: str, page: int) -> Move:
    by_version = filings.by_version(db, submission_id)
    version = max(version for version, filed in by_version.items() if any(page in one.pages for one in filed))
    method = db.scalar(select(_DECISION.method).filter_by(submission_id=submission_id, version=version))
    awbs = tuple(one.awb for one in by_version[version] if page in one.pages)
    return Move(submission_id, awbs, method and Source(method))


def out_of(awb: str, moves: dict[int, Move]) -> dict[int, Move]:
    """Those that took the original out of this shipment."""
    return {page: move for page, move in moves.items() if awb not in move.awbs}
