"""Rate limits that all replicas share.

An allowance holds a period's requests and refills evenly. Its whole state is the time at which it will be full again.
"""

from datetime import datetime, timedelta

from sqlalchemy import Connection, case, delete, select

from awbflow.db.database import upsert
from awbflow.db.tables import allowances

_MINUTE = timedelta(minutes=1)


def take(db: Connection, site: str, kind: str, most: int, time: datetime, period: timedelta = _MINUTE) -> timedelta:
    """Zero if the request may go on, or else the wait until one may. A refused request costs nothing."""
    whole = period // timedelta(microseconds=1)
    at, cost, full_at = round(time.timestamp() * 1e6), whole // most, allowances.c.full_at
    latest = at + whole - cost
    row = upsert(db, allowances).values(site=site, kind=kind, full_at=at + cost)
    row = row.on_conflict_do_update(
        index_elements=["site", "kind"],
        set_={"full_at": case((full_at > at, full_at), else_=at) + cost},
        where=full_at <= latest,
    )
    if db.scalar(row.returning(full_at)):
        return timedelta()
    return timedelta(microseconds=db.execute(select(full_at).filter_by(site=site, kind=kind)).scalar_one() - latest)


def refill(db: Connection, site: str, kind: str) -> None:
    db.execute(delete(allowances).filter_by(site=site, kind=kind))
