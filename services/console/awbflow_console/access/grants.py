"""Role grants: who has which role at which site. Of several that apply, the highest counts.

Whoever makes the link for a password can come to know it. So a password whose link came from an administrator of some
sites opens only those that the account had then, and a role elsewhere waits for a new link.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from awbflow.db import records, tables
from awbflow.db.tables import grants
from awbflow.domain.ids import now
from awbflow.domain.roles import EVERY_SITE, Role
from awbflow_console.access import accounts, permits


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
    limit_password_sites(db, grant.account)
    revoke(db, grant.account, grant.kind, grant.site)
    db.execute(insert(grants), vars(grant))


def revoke(db: Connection, account: str, kind: Kind, site: str | None = None) -> bool:
    theirs = delete(grants).filter_by(account=account, kind=kind)
    return db.execute(theirs.filter_by(site=site) if site else theirs).rowcount > 0


def limit_password_sites(db: Connection, name: str) -> None:
    """Keeps a password to its present sites, if the maker of its link has ceased to administer every site."""
    account = accounts.find(db, name, lock=True)
    if account and account.invited_by and account.password_sites is None:
        theirs = sites_of(db, name)
        if EVERY_SITE not in theirs | administered_by(db, account.invited_by):
            accounts.set_inviter(db, name, account.invited_by, theirs)


def given_to(db: Connection, account: str) -> list[Grant]:
    """All of an account's unexpired grants, with those that it cannot use."""
    return _unexpired(db, grants.c.account == account)


def usable_by(db: Connection, account: str) -> list[Grant]:
    """The grants that an account can use: at sites that its password opens, and in an emergency only under a permit."""
    held = given_to(db, account)
    if (limit := accounts.get(db, account).password_sites) is not None:
        held = [replace(one, site=site) for one in held for site in limit if one.site in (site, EVERY_SITE)]
    return [one for one in held if one.kind is not Kind.EMERGENCY or may_take(db, held, one.site, one.role)]


def at(db: Connection, site: str) -> list[Grant]:
    """The grants that apply at a site, with those that wait for a new password link."""
    found = _unexpired(db, grants.c.site.in_((site, EVERY_SITE)))
    return [one for one in found if one.kind is not Kind.EMERGENCY or one in usable_by(db, one.account)]


def may_take(db: Connection, held: Sequence[Grant], site: str, role: Role) -> bool:
    """Whether the holder of these grants may take that role at that site in an emergency."""
    return is_supervisor(held) and any(one.covers(site, role) for one in permits.of(db, held[0].account))


def is_supervisor(held: Iterable[Grant]) -> bool:
    """Whether they are a supervisor or higher at any site. An emergency grant does not count."""
    return any(one.kind is not Kind.EMERGENCY and one.role.rank >= Role.SUPERVISOR.rank for one in held)


def sites_of(db: Connection, account: str) -> set[str]:
    """The sites where an account has a role or a permit."""
    return {one.site for one in given_to(db, account)} | {one.site for one in permits.of(db, account)}


def administered_by(db: Connection, account: str) -> set[str]:
    if accounts.get(db, account).disabled_at:
        return set()
    return {one.site for one in usable_by(db, account) if one.role is Role.ADMINISTRATOR}


def any_administrator(db: Connection) -> bool:
    return bool(_unexpired(db, grants.c.role == Role.ADMINISTRATOR))


def roles_by_site(db: Connection, held: Iterable[Grant]) -> dict[str, Role]:
    """The highest role at each site, in the order of the sites' names."""
    names = db.scalars(select(tables.sites.c.name)).all()
    roles: dict[str, Role] = {}
    for grant in sorted(held, key=lambda one: one.role.rank):
        roles |= {name: grant.role for name in names if grant.site in (name, EVERY_SITE)}
    return dict(sorted(roles.items()))


def _unexpired(db: Connection, which: ColumnElement[bool]) -> list[Grant]:
    query = select(grants).where(which, grants.c.until.is_(None) | (grants.c.until > now()))
    return records.every(db, Grant, query.order_by(grants.c.account, grants.c.site, grants.c.kind))
