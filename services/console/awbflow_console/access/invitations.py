"""Invitations and password resets: one-time links at which a person chooses a password. There is no default one."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, delete, insert, select

from awbflow.db.tables import invitations
from awbflow.domain.errors import Refused
from awbflow.domain.ids import digest_of_token, now
from awbflow.domain.roles import EVERY_SITE
from awbflow_console import paths
from awbflow_console.access import accounts, grants, sessions
from awbflow_console.access.accounts import Account

DAYS = 3


@dataclass(frozen=True)
class Invitation:
    account: str | None
    """None for the first administrator, who chooses a name."""


def for_first_administrator(db: Connection) -> str | None:
    """The path of a link that creates the first administrator. None if there is one already."""
    return None if grants.any_administrator(db) else _issue(db, None)


def invite(db: Connection, name: str, by: str | None = None) -> str:
    """Resets a password, and returns its link's path. Old sessions end too, since they may be why it is reset.

    `by` is an administrator's account, or None for a command. Whoever has the link has the account, so it must reach
    nothing that they do not.
    """
    if (account := accounts.find(db, name, lock=True)) and account.issuer:
        raise Refused(f"{name} signs in at the identity provider, and has no password here.")
    limit = None
    if by and EVERY_SITE not in (theirs := grants.administered_by(db, by)):
        limit = grants.sites_of(db, name)
        if not (limit and limit <= theirs):
            raise Refused(f"Only an administrator of all the sites of {name} can reset that password.")
    accounts.set_password(db, name, None)
    accounts.set_inviter(db, name, by, limit)
    sessions.end_all(db, name)
    return _issue(db, name)


def find(db: Connection, token: str) -> Invitation | None:
    query = select(invitations.c.account).filter_by(sha256=digest_of_token(token)).where(invitations.c.until > now())
    # The account is locked before the link, as `invite` does it.
    account = accounts.find(db, db.scalar(query) or "", lock=True)
    if db.execute(query.with_for_update()).first() is None:
        return None
    if account is None:
        return None if grants.any_administrator(db) else Invitation(None)
    return Invitation(account.name) if _is_inviter_authorised(db, account) else None


def new_link_warning(name: str) -> str:
    return (
        f"That is recorded, but {name} cannot use it yet: whoever made their password's link may know the password. "
        "It waits for a new link from an administrator of all their sites."
    )


def withdraw(db: Connection, account: str | None) -> None:
    db.execute(delete(invitations).filter_by(account=account))


def _is_inviter_authorised(db: Connection, account: Account) -> bool:
    """Whether the link's maker still administers every site that it opens."""
    theirs = grants.administered_by(db, account.invited_by) if account.invited_by else {EVERY_SITE}
    return EVERY_SITE in theirs or (account.password_sites is not None and set(account.password_sites) <= theirs)


def _issue(db: Connection, account: str | None) -> str:
    withdraw(db, account)
    token, until = secrets.token_urlsafe(32), now() + timedelta(days=DAYS)
    db.execute(insert(invitations), {"sha256": digest_of_token(token), "account": account, "until": until})
    return f"{paths.ROOT}/welcome/{token}"
