"""Rate limits that all replicas share.

An allowance holds a period's requests and refills evenly. Its whole state is the time at which it will be full again.
"""

from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import BigInteger, Connection, bindparam, case, delete, select, update

from awbflow.db import statements
from awbflow.db.tables import allowances

_MINUTE = timedelta(minutes=1)
_FULL_AT, _AT = allowances.c.full_at, bindparam("at", type_=BigInteger)
_TAKE = update(allowances).where(bindparam("latest") >= _FULL_AT)
_TAKE = _TAKE.values(full_at=case((_FULL_AT > _AT, _FULL_AT), else_=_AT) + bindparam("cost"))


def take(db: Connection, site: str, kind: str, most: int, time: datetime, period: timedelta = _MINUTE) -> timedelta:
    """Counts a request. Returns zero if it may go on, or else the wait until one may. A refused one costs nothing."""
    whole = period // timedelta(microseconds=1)
    at, cost = round(time.timestamp() * 1e6), whole // most
    latest, first = at + whole - cost, {"site": site, "kind": kind, "full_at": at + cost}
    take = partial(statements.where, db, _TAKE, {"at": at, "cost": cost, "latest": latest}, site=site, kind=kind)
    # The second try is for when another has just added the row.
    if take().rowcount or statements.add_if_new(db, allowances, first) is not None or take().rowcount:
        return timedelta()
    return timedelta(microseconds=db.execute(select(_FULL_AT).filter_by(site=site, kind=kind)).scalar_one() - latest)


def reset(db: Connection, site: str, kind: str) -> None:
    db.execute(delete(allowances).filter_by(site=site, kind=kind))
