"""User accounts and password hashing: local accounts, and those of an identity provider."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from threading import BoundedSemaphore

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, null, select, update

from awbflow.db import records
from awbflow.db.database import upsert
from awbflow.db.tables import accounts
from awbflow.domain.errors import Refused
from awbflow.domain.ids import derived_id, now

SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 256
_NAME = re.compile(r"[a-z0-9][a-z0-9._@+-]{0,99}")  # plain letters, so that no name can pass for another
_HASHER = PasswordHasher()
_hashing = BoundedSemaphore(2)  # each takes 64 MB


@dataclass(frozen=True)
class Account:
    name: str
    password_hash: str | None
    issuer: str | None
    disabled_at: datetime | None
    invited_by: str | None
    """Who made its latest link in the console, and so may know its password."""
    password_sites: list[str] | None
    """The only sites that its password opens. None for any."""

    def opens(self, site: str) -> bool:
        """Whether its password may be used at this site."""
        return self.password_sites is None or site in self.password_sites


def actor(name: str) -> str:
    """A person's name as records give it. The prefix keeps anyone from passing for the system, a key or a command."""
    return f"user {name}"


def parse_name(typed: str) -> str:
    if not _NAME.fullmatch(name := typed.strip().lower()):
        raise Refused("A name may have up to 100 of the letters a to z, digits and . _ @ + -, such as a mail address.")
    return name


def find(db: Connection, name: str, *, lock: bool = False) -> Account | None:
    """The account of that name, if any. With `lock`, nobody resets its password until this transaction ends."""
    query = select(accounts).with_for_update(key_share=True) if lock else select(accounts)
    return records.first(db, Account, query.filter_by(name=name)) if _NAME.fullmatch(name) else None


def get(db: Connection, name: str) -> Account:
    if found := find(db, name.strip().lower()):
        return found
    raise Refused("There is no account of that name.")


def every(db: Connection) -> list[Account]:
    return records.every(db, Account, select(accounts).order_by(accounts.c.name))


def create(db: Connection, name: str, issuer: str | None = None, subject: str | None = None) -> bool:
    """Creates an account without a password. False if the name is taken."""
    row = upsert(db, accounts).values(name=name, issuer=issuer, subject=subject, created_at=now())
    return db.scalar(row.on_conflict_do_nothing().returning(accounts.c.name)) is not None


def find_or_create_oidc(db: Connection, issuer: str, subject: str, called: str) -> Account:
    """The account of an OIDC issuer and subject, which alone say who it is. A name in use is never taken over."""
    plain = unicodedata.normalize("NFKD", called).encode("ascii", "ignore").decode().lower()
    wanted = re.sub(r"[^a-z0-9._@+-]+", ".", plain).strip("._@+-")[:90] or "user"
    theirs = select(accounts.c.name).filter_by(issuer=issuer, subject=subject)
    for name in wanted, f"{wanted}+{derived_id(issuer, subject)[:8]}":
        create(db, name, issuer, subject)
    return get(db, db.scalar(theirs) or "")


def set_disabled(db: Connection, name: str, *, is_disabled: bool) -> None:
    db.execute(update(accounts).filter_by(name=name).values(disabled_at=now() if is_disabled else None))


def set_password(db: Connection, name: str, password_hash: str | None) -> None:
    db.execute(update(accounts).filter_by(name=name).values(password_hash=password_hash))


def set_inviter(db: Connection, name: str, invited_by: str | None, sites: Collection[str] | None) -> None:
    limit = null() if sites is None else sorted(sites)
    db.execute(update(accounts).filter_by(name=name).values(invited_by=invited_by, password_sites=limit))


def hash_new_password(password: str, again: str, name: str) -> str:
    """Checks a new password and hashes it. Slow on purpose, so call it outside any transaction."""
    if password != again:
        raise Refused("The two passwords differ.")
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise Refused(f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters. A few words will do.")
    if len(set(password)) < 5 or password.lower() in name:
        raise Refused("That password is too easy to guess. A few unrelated words will do.")
    with _hashing:
        return _HASHER.hash(_normalised(password))


def verify_password(account: Account | None, password: str) -> bool:
    """Checks a password, as slowly for an account that does not exist. Call it outside any transaction."""
    known = account and not account.disabled_at and account.password_hash
    with _hashing, suppress(VerificationError):
        return _HASHER.verify(known or _dummy_hash(), _normalised(password)) and bool(known)
    return False


def _normalised(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@cache
def _dummy_hash() -> str:
    return _HASHER.hash("")
