"""The tables of resumable uploads and their pieces."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from awbflow.db import records
from awbflow.db.tables import upload_pieces, uploads
from awbflow.domain.ids import now
from awbflow.sites import store as sites
from awbflow.submissions.pending_objects import LONGEST_WRITE

_REMEMBERED_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Upload:
    id: str
    site: str
    length: int
    metadata: str
    """The header as it came."""
    idempotency_key: str | None
    traceparent: str | None
    expires_at: datetime
    received: int = 0
    pieces: int = 0
    submission_id: str | None = None


def add(db: Connection, upload: Upload, most_open: int) -> bool:
    """Records a new upload. False if the site has too many open."""
    sites.get(db, upload.site, lock=True)  # so that replicas count in turn
    if db.execute(select(func.count()).where(uploads.c.site == upload.site, _is_open())).scalar_one() >= most_open:
        return False
    db.execute(insert(uploads).values(vars(upload)))
    return True


def get(db: Connection, site: str, upload_id: str) -> Upload | None:
    unexpired = select(uploads).where(uploads.c.expires_at > now())
    return records.first(db, Upload, unexpired.filter_by(site=site, id=upload_id))


def reserve_piece(db: Connection, upload: Upload, key: str) -> None:
    """Records a piece before it is written, so that whatever a crash leaves in the store is found."""
    db.execute(insert(upload_pieces).values(key=key, upload_id=upload.id, announced_at=now()))


def append_piece(db: Connection, upload: Upload, key: str, size: int, expires_at: datetime) -> Upload | None:
    """Adds a stored piece. None if the upload has moved on or ended, so one of two rival pieces gets in."""
    unmoved = update(uploads).filter_by(id=upload.id, received=upload.received).where(_is_open())
    longer = unmoved.values(received=upload.received + size, pieces=upload.pieces + 1, expires_at=expires_at)
    if appended := records.first(db, Upload, longer.returning(uploads)):
        db.execute(update(upload_pieces).filter_by(key=key).values(position=upload.pieces))
    return appended


def pieces_of(db: Connection, upload: Upload) -> list[str]:
    appended = select(upload_pieces.c.key).filter_by(upload_id=upload.id).where(upload_pieces.c.position.is_not(None))
    return list(db.scalars(appended.order_by(upload_pieces.c.position)))


def finish(db: Connection, upload: Upload, submission_id: str) -> None:
    """Records the upload's submission. The row stays a while, for a client that never got the last answer."""
    done = {"submission_id": submission_id, "expires_at": now() + _REMEMBERED_FOR}
    db.execute(update(uploads).filter_by(id=upload.id).values(done))


def end(db: Connection, upload: Upload) -> None:
    db.execute(delete(uploads).filter_by(id=upload.id))


def end_expired(db: Connection) -> None:
    db.execute(delete(uploads).where(uploads.c.expires_at <= now()))


def unused_pieces(db: Connection, most: int) -> list[str]:
    """The keys of pieces that no upload needs, and that nobody is still writing."""
    needed = select(uploads.c.id).where(uploads.c.id == upload_pieces.c.upload_id, uploads.c.submission_id.is_(None))
    written = upload_pieces.c.position.is_not(None) | (upload_pieces.c.announced_at < now() - LONGEST_WRITE)
    return list(db.scalars(select(upload_pieces.c.key).where(~needed.exists(), written).limit(most)))


def forget_pieces(db: Connection, keys: Collection[str]) -> None:
    db.execute(delete(upload_pieces).where(upload_pieces.c.key.in_(keys)))


def _is_open() -> ColumnElement[bool]:
    return uploads.c.submission_id.is_(None) & (uploads.c.expires_at > now())
