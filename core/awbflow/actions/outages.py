"""Each target's circuit breaker. One that is down gets a backoff, and is then tried with a single action."""

from sqlalchemy import Connection, delete, select

from awbflow.db import statements
from awbflow.db.tables import actions, target_outages
from awbflow.domain.backoff import Outage

TARGET_IS_DOWN = select(target_outages).filter_by(site=actions.c.site, target=actions.c.target).exists()
_OUTAGE = select(*target_outages.c["failures", "rests_until"])


def get(db: Connection, site: str, target: str) -> Outage | None:
    row = statements.where(db, _OUTAGE, site=site, target=target).first()
    return Outage(*row) if row else None


def record(db: Connection, site: str, target: str, outage: Outage) -> None:
    statements.put(db, target_outages, {"site": site, "target": target, **vars(outage)})


def end(db: Connection, **which: str) -> None:
    db.execute(delete(target_outages).filter_by(**which))
