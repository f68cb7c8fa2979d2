"""The files in PROCESSED. Each holds kept pages of one filing, and a shipment's are numbered as they come."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, func, insert, select, update

from awbflow.db import effects
from awbflow.db.tables import processed
from awbflow.domain.ids import new_id, now
from awbflow.domain.sites import Site
from awbflow.domain.targets import PROCESSED


def name_of(awb: str, number: int) -> str:
    return f"{awb}.pdf" if number == 1 else f"{awb}_{number}.pdf"


def standing(db: Connection, filing_id: str) -> dict[str, list[int]]:
    """The pages of each of its files, by the file's id."""
    rows = db.execute(select(processed.c.id, processed.c.pages).filter_by(filing_id=filing_id, withdrawn_at=None))
    return {row.id: row.pages for row in rows}


def add(db: Connection, site: Site, awb: str, filing_id: str, pages: Sequence[int], key: str) -> None:
    """Under the shipment's lock."""
    number = 1 + (db.scalar(select(func.max(processed.c.number)).filter_by(site=site.name, awb=awb)) or 0)
    row = {"id": (file_id := new_id()), "site": site.name, "awb": awb, "number": number, "filing_id": filing_id}
    db.execute(insert(processed), row | {"pages": pages})
    effects.deliver(db, site, file_id, f"{PROCESSED}/{name_of(awb, number)}", "filed", key=key, awbs=[awb])


def withdraw(db: Connection, filing_id: str, only: Collection[str] | None = None) -> list[str]:
    """Takes back the filing's files, or those with these ids. Returns their names."""
    theirs = update(processed).filter_by(filing_id=filing_id, withdrawn_at=None).values(withdrawn_at=now())
    theirs = theirs if only is None else theirs.where(processed.c.id.in_(only))
    rows = sorted(db.execute(theirs.returning(processed.c.number, processed.c.awb, processed.c.id)))
    for row in rows:
        effects.take_back(db, row.id, PROCESSED)
    return [name_of(row.awb, row.number) for row in rows]
