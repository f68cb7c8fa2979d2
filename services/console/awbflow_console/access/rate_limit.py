"""Rate limits on sign-in attempts, by account and by address, across replicas."""

import zlib
from datetime import timedelta
from http import HTTPStatus
from math import ceil

from fastapi import HTTPException, Request

from awbflow.db.database import Database
from awbflow.domain.ids import now
from awbflow.domain.roles import EVERY_SITE
from awbflow.queue import rate_limits

PER_ACCOUNT = 8, timedelta(minutes=16)
_PER_ADDRESS = 120, timedelta(minutes=1)  # a whole station may be behind one


def count_attempt(database: Database, request: Request, name: str, *, exists: bool = True) -> None:
    """Counts an attempt, or raises 429. Call it before checking the password, so that parallel guesses gain nothing."""
    limits = {
        f"sign-in from {_bucket(request.client.host if request.client else '')}": _PER_ADDRESS,
        f"sign-in as {name}" if exists else f"sign-in to {_bucket(name)}": PER_ACCOUNT,
    }
    for kind, (most, period) in limits.items():
        with database.transaction() as db:
            seconds = ceil(rate_limits.take(db, EVERY_SITE, kind, most, now(), period).total_seconds())
        if seconds:
            detail = f"There have been too many tries. Wait {seconds} seconds, then try again."
            raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, detail, {"Retry-After": str(seconds)})


def reset(database: Database, name: str) -> None:
    with database.transaction() as db:
        rate_limits.reset(db, EVERY_SITE, f"sign-in as {name}")


def _bucket(text: str) -> int:
    """Hashes text to one of a fixed set of keys, so that made-up names and addresses cannot fill the table."""
    return zlib.crc32(ascii(text).encode()) % 65_536
