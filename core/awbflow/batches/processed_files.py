"""The files in PROCESSED. Each holds kept pages of one filing, and a shipment's are numbered as they come."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, update

from awbflow.actions import enqueue
from awbflow.db import statements
from awbflow.db.tables import processed, shipments
from awbflow.domain.ids import new_id, now
from awbflow.domain.sites import Site
from awbflow.domain.targets import PROCESSED

_OF_SHIPMENT = (processed.c.site == shipments.c.site) & (processed.c.awb == shipments.c.awb)
_LAST_NUMBERS = select(
    *shipments.c["awb", "last_erased_file"], select(func.max(processed.c.number)).where(_OF_SHIPMENT).scalar_subquery()
).where(shipments.c.site == bindparam("site"), shipments.c.awb.in_(bindparam("awbs")))


class NewFile(NamedTuple):
    awb: str
    filing_id: str
    pages: Sequence[int]
    key: str


def name_of(awb: str, number: int) -> str:
    return f"{awb}.pdf" if number == 1 else f"{awb}_{number}.pdf"


def held_any(filed: Sequence[int], withdrawn_at: datetime | None, pages: Sequence[int], then: datetime) -> bool:
    """Whether a file of the pages `filed` had one of `pages`, and had not been withdrawn by then."""
    return not (withdrawn_at and withdrawn_at <= then) and not set(filed).isdisjoint(pages)


def add(db: Connection, site: Site, files: Sequence[NewFile]) -> None:
    """Numbers each shipment's next file, and queues its delivery. Call it under the shipments' locks."""
    last, rows = _last_numbers(db, site.name, [one.awb for one in files]), []
    for awb, filing_id, pages, key in files:
        last[awb] += 1
        row = {"id": (file_id := new_id()), "site": site.name, "awb": awb, "number": last[awb], "filing_id": filing_id}
        rows.append(row | {"pages": pages})
        enqueue.deliver(db, site, file_id, f"{PROCESSED}/{name_of(awb, last[awb])}", "filed", key=key, awbs=[awb])
    statements.add(db, processed, rows)


def withdraw(db: Connection, filing_id: str, only: Collection[str] | None = None) -> list[str]:
    """Takes back the filing's files, or those with these ids. Returns their names."""
    theirs = update(processed).filter_by(filing_id=filing_id, withdrawn_at=None).values(withdrawn_at=now())
    theirs = theirs if only is None else theirs.where(processed.c.id.in_(only))
    gone = sorted(db.execute(theirs.returning(processed.c.number, processed.c.awb, processed.c.id)))
    for row in gone:
        enqueue.take_back(db, row.id, PROCESSED)
    return [name_of(row.awb, row.number) for row in gone]


def retire_numbers(db: Connection, site: str, awb: str) -> None:
    """Records a shipment's last file number before its files are erased, so that no name is used twice."""
    last = _last_numbers(db, site, [awb]).get(awb)
    statements.change(db, shipments, {"last_erased_file": last}, site=site, awb=awb)


def _last_numbers(db: Connection, site: str, awbs: Sequence[str]) -> dict[str, int]:
    found = db.execute(_LAST_NUMBERS, {"site": site, "awbs": awbs})
    return {awb: max(number or 0 for number in numbers) for awb, *numbers in found}
