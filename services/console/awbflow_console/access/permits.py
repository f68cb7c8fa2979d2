"""Permits: who may take emergency access to which site, and up to which role."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from awbflow.db import records, statements
from awbflow.db.tables.access import emergency_permits as permits
from awbflow.domain.roles import EVERY_SITE, Role

ROLES = Role.VIEWER, Role.REVIEWER, Role.SUPERVISOR
_IN_ORDER = select(permits).order_by(permits.c.account, permits.c.site)


@dataclass(frozen=True)
class Permit:
    account: str
    site: str
    role: Role

    def covers(self, site: str, role: Role) -> bool:
        return self.site in (site, EVERY_SITE) and self.role.rank >= role.rank


def put(db: Connection, permit: Permit) -> None:
    statements.put(db, permits, vars(permit))


def remove(db: Connection, account: str, site: str) -> bool:
    return db.execute(delete(permits).filter_by(account=account, site=site)).rowcount > 0


def of(db: Connection, account: str) -> list[Permit]:
    return records.every(db, Permit, _IN_ORDER.filter_by(account=account))


def at(db: Connection, site: str) -> list[Permit]:
    return records.every(db, Permit, _IN_ORDER.where(permits.c.site.in_((site, EVERY_SITE))))
