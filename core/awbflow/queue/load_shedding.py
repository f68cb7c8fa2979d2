"""Each overloaded site's shedding level. It expires unless it is renewed."""

from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import Connection, bindparam, delete, select

from awbflow.db import statements
from awbflow.db.tables import overloads
from awbflow.domain.ids import now
from awbflow.domain.overload import Shedding

_EXPIRES_AFTER = timedelta(minutes=1)
_FRESH = select(overloads.c.site, overloads.c.shedding).where(overloads.c.judged_at > bindparam("since"))


def every(db: Connection) -> dict[str, Shedding]:
    return {site: Shedding(shedding) for site, shedding in db.execute(_FRESH, {"since": now() - _EXPIRES_AFTER})}


def of(db: Connection, site: str) -> Shedding:
    return every(db).get(site, Shedding.NOTHING)


def worst(db: Connection) -> Shedding:
    """The highest level of any site, for work that gives way to whichever is behind: all share the servers."""
    return max(every(db).values(), default=Shedding.NOTHING)


def replace(db: Connection, verdicts: Mapping[str, Shedding]) -> None:
    for site, shedding in sorted(verdicts.items()):
        statements.put(db, overloads, {"site": site, "shedding": int(shedding), "judged_at": now()})
    db.execute(delete(overloads).where(overloads.c.site.not_in(verdicts)))
