"""The files in PROCESSED. Each holds kept pages of one filing, and a shipment's are numbered as they come."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, bindparam, func, select, update

from awbflow.actions import enqueue
from awbflow.db import statements
from awbflow.db.tables import processed, shipments
from awbflow.domain.ids import new_id, now
from awbflow.domain.sites import Site
from awbflow.domain.targets import PROCESSED

_LAST_NUMBERS = select(
    *(
        select(func.max(number)).filter_by(site=bindparam("site"), awb=bindparam("awb")).scalar_subquery()
        for number in (processed.c.number, shipments.c.last_erased_file)
    )
)


def name_of(awb: str, number: int) -> str:
    return f"{awb}.pdf" if number == 1 else f"{awb}_{number}.pdf"


def held_any(filed: Sequence[int], withdrawn_at: datetime | None, pages: Sequence[int], then: datetime) -> bool:
    """Whether a file of the pages `filed` had one of `pages`, and had not been withdrawn by then."""
    return not (withdrawn_at and withdrawn_at <= then) and not set(filed).isdisjoint(pages)


def add(db: Connection, site: Site, awb: str, filing_id: str, pages: Sequence[int], key: str) -> None:
    """Numbers a shipment's next file, and queues its delivery. Call it under the shipment's lock."""
    number = 1 + _last_number(db, site.name, awb)
    row = {"id": (file_id := new_id()), "site": site.name, "awb": awb, "number": number, "filing_id": filing_id}
    statements.add(db, processed, row | {"pages": pages})
    enqueue.deliver(db, site, file_id, f"{PROCESSED}/{name_of(awb, number)}", "filed", key=key, awbs=[awb])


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
    statements.change(db, shipments, {"last_erased_file": _last_number(db, site, awb)}, site=site, awb=awb)


def _last_number(db: Connection, site: str, awb: str) -> int:
    return max(number or 0 for number in db.execute(_LAST_NUMBERS, {"site": site, "awb": awb}).one())
