"""Records which of the messages still in a mailbox were taken, skipped or failed. A row goes when its message does."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection, case, delete, select, update

from awbflow.db.database import upsert
from awbflow.db.tables import mail_messages, mailboxes
from awbflow.domain.ids import derived_id
from awbflow.domain.mail import MailChannel

TAKEN = "taken"
_ROWS_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class SeenMessage:
    verdict: str | None = None
    """TAKEN, or a hash of the rules under which it was left, so that other rules look at it again."""
    failures: int = 0


@dataclass(frozen=True, slots=True)
class Position:
    """Where the last whole poll ended. Mail that has come since has this UID or a higher one."""

    epoch: str
    next_uid: int
    began_at: datetime


class SeenMessages:
    def __init__(self, site: str, mailbox: str, channel: MailChannel, validity: int) -> None:
        """A UID means something only in one folder, and only while its UIDVALIDITY lasts."""
        self._owner = {"site": site, "mailbox": mailbox}
        self._mailbox = {"site": site, "name": mailbox}
        self._epoch = derived_id(ascii((channel.host, channel.user, channel.folder)), validity)

    def load(self, db: Connection) -> dict[int, SeenMessage]:
        query = select(*mail_messages.c["uid", "verdict", "failures"]).filter_by(**self._owner, epoch=self._epoch)
        return {uid: SeenMessage(verdict, failures) for uid, verdict, failures in db.execute(query)}

    def forget(self, db: Connection, uids: Collection[int]) -> None:
        """Deletes the rows of these UIDs, and all of an earlier UIDVALIDITY."""
        own, ordered = delete(mail_messages).filter_by(**self._owner), sorted(uids)
        db.execute(own.where(mail_messages.c.epoch != self._epoch))
        for start in range(0, len(ordered), _ROWS_AT_ONCE):
            db.execute(own.where(mail_messages.c.uid.in_(ordered[start : start + _ROWS_AT_ONCE])))

    def position(self, db: Connection) -> Position | None:
        stored = db.scalar(select(mailboxes.c.position).filter_by(**self._mailbox))
        found = msgspec.convert(stored, Position | None)
        return found if found and found.epoch == self._epoch else None

    def advance(self, db: Connection, next_uid: int, began_at: datetime) -> None:
        position = Position(self._epoch, next_uid, began_at)
        db.execute(update(mailboxes).filter_by(**self._mailbox).values(position=position))

    def count_failure(self, db: Connection, uid: int) -> None:
        self._write(db, uid, {"failures": 1}, {"failures": mail_messages.c.failures + 1})

    def first_body_hash(self, db: Connection, uid: int, fingerprint: str, body_hash: str) -> str:
        """Records and returns the hash that the message had when first fetched, whatever bytes come for it now."""
        first = {"fingerprint": fingerprint, "body_hash": body_hash}
        is_pinned = mail_messages.c.fingerprint == fingerprint
        kept = case((is_pinned, mail_messages.c.body_hash), else_=body_hash)
        return str(self._write(db, uid, first, {"fingerprint": fingerprint, "body_hash": kept}))

    def set_verdict(self, db: Connection, uid: int, verdict: str) -> None:
        self._write(db, uid, {"verdict": verdict}, {"verdict": verdict})

    def _write(self, db: Connection, uid: int, new: dict[str, Any], changed: dict[str, Any]) -> str | None:
        row = upsert(db, mail_messages).values({**self._owner, "epoch": self._epoch, "uid": uid, "failures": 0} | new)
        row = row.on_conflict_do_update(index_elements=list(mail_messages.primary_key), set_=changed)
        body_hash: str | None = db.scalar(row.returning(mail_messages.c.body_hash))
        return body_hash


def erase(db: Connection, site: str, mailbox: str) -> None:
    db.execute(delete(mail_messages).filter_by(site=site, mailbox=mailbox))
