"""Sign-in sessions. They are kept in the database, so all replicas know them and one can be ended at once."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, delete, insert, select

from awbflow.db import records
from awbflow.db.tables import accounts, sign_ins
from awbflow.domain.ids import digest_of_token, now


@dataclass(frozen=True)
class Session:
    sha256: str
    account: str
    csrf: str
    secret: str


def begin(db: Connection, account: str, lasting: timedelta) -> str:
    """Starts a session, and returns the token for its cookie."""
    db.execute(delete(sign_ins).where(sign_ins.c.until < now()))
    token, csrf, secret = (secrets.token_urlsafe(32) for _ in range(3))
    session = Session(digest_of_token(token), account, csrf, secret)
    db.execute(insert(sign_ins), vars(session) | {"until": now() + lasting})
    return token


def find(db: Connection, token: str) -> Session | None:
    query = select(sign_ins).filter_by(sha256=digest_of_token(token)).where(sign_ins.c.until > now())
    return records.first(db, Session, query.join(accounts).where(accounts.c.disabled_at.is_(None)))


def end(db: Connection, session: Session) -> None:
    db.execute(delete(sign_ins).filter_by(sha256=session.sha256))


def end_all(db: Connection, account: str) -> None:
    db.execute(delete(sign_ins).filter_by(account=account))
