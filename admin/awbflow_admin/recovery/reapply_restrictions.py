"""Reapplies to a restored database the revocations of access, and longer retention, that came after its backup.

Nothing here gives access or shortens a period, so it is safe to repeat.
"""

from math import inf

from msgspec import structs
from sqlalchemy import Connection, delete, select, update

from awbflow.db.tables import accounts, api_keys, invitations, sign_ins
from awbflow.domain.ids import derived_id, now
from awbflow.domain.retention import Retention
from awbflow.domain.roles import Role
from awbflow.retention import checkpoint_store
from awbflow.retention.checkpoint_store import Contents
from awbflow.sites import store as sites
from awbflow.submissions import tombstones


def run(db: Connection, later: Contents) -> dict[str, list[str]]:
    """Returns the keys, accounts and sites that it changed, by what to tell of them."""
    for table in sign_ins, invitations:  # nobody can say which were ended or used
        db.execute(delete(table))
    revoked = update(api_keys).where(api_keys.c.id.in_(later.revoked_keys)).filter_by(revoked_at=None)
    again = revoked.values(revoked_at=now()).returning(api_keys.c.id)
    cleared = _clear_passwords(db, later)
    return {
        "API keys revoked again": sorted(db.scalars(again)),
        "Accounts disabled again": _disable(db, later),
        "Accounts whose roles were taken away or lowered again": _lower_roles(db, later),
        "Accounts whose password had changed, and which need a new one (awbflow users invite)": cleared,
        "Sites whose retention was lengthened again": _extend_retention(db, later),
    }


def _disable(db: Connection, later: Contents) -> list[str]:
    enabled, disabled = select(accounts.c.name).filter_by(disabled_at=None), set(later.disabled_accounts)
    names = sorted(name for name in db.scalars(enabled) if derived_id(name) in disabled)
    db.execute(update(accounts).where(accounts.c.name.in_(names)).values(disabled_at=now()))
    return names


def _clear_passwords(db: Connection, later: Contents) -> list[str]:
    """Clears the passwords that have changed since, because an old one may have leaked."""
    local, current = select(accounts).where(accounts.c.password_hash.is_not(None)), set(later.passwords)
    hashes = {row.name: checkpoint_store.hash_of_password(row.name, row.password_hash) for row in db.execute(local)}
    names = sorted(name for name in hashes if hashes[name] not in current)
    db.execute(update(accounts).where(accounts.c.name.in_(names)).values(password_hash=None))
    return names


def _lower_roles(db: Connection, later: Contents) -> list[str]:
    names = set()
    for table in checkpoint_store.ROLE_TABLES:
        for row in db.execute(select(table)).all():
            role = later.roles.get(checkpoint_store.hash_of_role(table, row))
            if role is None or Role(role).rank < Role(row.role).rank:
                change = delete(table) if role is None else update(table).values(role=role)
                db.execute(change.where(*(one == getattr(row, one.name) for one in table.primary_key)))
                names.add(row.account)
    return sorted(names)


def _extend_retention(db: Connection, later: Contents) -> list[str]:
    """Gives each site the longer of its two periods for each kind."""
    names = []
    for site in sites.every(db):
        if site.name in later.retention and not tombstones.is_site_erased(db, site.name):
            both = zip(structs.astuple(site.retention), structs.astuple(later.retention[site.name]), strict=True)
            longer = Retention(*(max(pair, key=lambda period: period or inf) for pair in both))
            if longer != site.retention:
                sites.change(db, structs.replace(site, retention=longer))
                names.append(site.name)
    return names
