"""One-time links at which a person chooses a password. So there is no default one, and nobody else learns it."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, delete, insert, select

from awbflow.db.tables import invitations
from awbflow.domain.errors import Refused
from awbflow.domain.ids import digest_of_token, now
from awbflow_console import paths
from awbflow_console.access import accounts, grants, sessions
from awbflow_console.access.accounts import Account

DAYS = 3


@dataclass(frozen=True)
class Invitation:
    account: str | None
    """None for the first administrator, who chooses a name."""


def for_first_administrator(db: Connection) -> str | None:
    """This and `invite` give the link's path."""
    return None if grants.any_administrator(db) else _issue(db, None)


def invite(db: Connection, account: Account) -> str:
    """Its old password and sign-ins end now, since they may be why a new one is wanted."""
    if account.issuer:
        raise Refused(f"{account.name} signs in at the identity provider, and has no password here.")
    accounts.set_password(db, account.name, None)
    sessions.end_all(db, account.name)
    return _issue(db, account.name)


def find(db: Connection, token: str) -> Invitation | None:
    query = select(invitations.c.account).filter_by(sha256=digest_of_token(token)).where(invitations.c.until > now())
    row = db.execute(query.with_for_update()).first()
    return Invitation(row.account) if row and (row.account or not grants.any_administrator(db)) else None


def withdraw(db: Connection, account: str | None) -> None:
    db.execute(delete(invitations).filter_by(account=account))


def _issue(db: Connection, account: str | None) -> str:
    withdraw(db, account)
    token, until = secrets.token_urlsafe(32), now() + timedelta(days=DAYS)
    db.execute(insert(invitations), {"sha256": digest_of_token(token), "account": account, "until": until})
    return f"{paths.ROOT}/welcome/{token}"
