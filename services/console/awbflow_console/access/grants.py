"""Who has which role at which site. Of several that apply, the highest counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from awbflow.db import tables
from awbflow.db.tables import grants
from awbflow.domain.ids import now
from awbflow.domain.roles import EVERY_SITE, Role


class Kind(StrEnum):
    GIVEN = "given"
    """By an administrator."""
    PROVIDER = "provider"
    """Claimed at the latest sign-in."""
    EMERGENCY = "emergency"


@dataclass(frozen=True)
class Grant:
    account: str
    site: str
    role: Role
    kind: Kind = Kind.GIVEN
    until: datetime | None = None
    why: str | None = None


def give(db: Connection, grant: Grant) -> None:
    take_away(db, grant.account, grant.kind, grant.site)
    db.execute(insert(grants), vars(grant))


def take_away(db: Connection, account: str, kind: Kind, site: str | None = None) -> bool:
    theirs = delete(grants).filter_by(account=account, kind=kind)
    return db.execute(theirs.filter_by(site=site) if site else theirs).rowcount > 0


def of(db: Connection, account: str) -> list[Grant]:
    return _standing(db, grants.c.account == account)


def at(db: Connection, site: str) -> list[Grant]:
    return _standing(db, grants.c.site.in_((site, EVERY_SITE)))


def any_administrator(db: Connection) -> bool:
    return bool(_standing(db, grants.c.role == Role.ADMINISTRATOR))


def roles_by_site(db: Connection, held: Iterable[Grant]) -> dict[str, Role]:
    """In the order of the sites' names."""
    names = db.scalars(select(tables.sites.c.name)).all()
    roles: dict[str, Role] = {}
    for grant in sorted(held, key=lambda one: one.role.rank):
        roles |= {name: grant.role for name in names if grant.site in (name, EVERY_SITE)}
    return dict(sorted(roles.items()))


def _standing(db: Connection, which: ColumnElement[bool]) -> list[Grant]:
    query = select(grants).where(which, grants.c.until.is_(None) | (grants.c.until > now()))
    rows = db.execute(query.order_by(grants.c.account, grants.c.site, grants.c.kind)).all()
    return msgspec.convert(rows, list[Grant], from_attributes=True)
