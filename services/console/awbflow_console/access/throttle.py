"""Slows the guessing of passwords, across replicas."""

import zlib
from datetime import timedelta
from http import HTTPStatus
from math import ceil

from fastapi import HTTPException, Request

from awbflow.db import allowances
from awbflow.db.database import Database
from awbflow.domain.ids import now
from awbflow.domain.roles import EVERY_SITE

TRIES_OF_A_NAME = 8, timedelta(minutes=16)
_TRIES_OF_AN_ADDRESS = 120, timedelta(minutes=1)  # a whole station may be behind one


def charge(database: Database, request: Request, name: str) -> None:
    """Before the password is looked at, so that guesses sent together gain nothing."""
    limits = {_kind("address", request.client.host if request.client else ""): _TRIES_OF_AN_ADDRESS}
    for kind, (most, period) in (limits | {_kind("name", name): TRIES_OF_A_NAME}).items():
        with database.transaction() as db:
            seconds = ceil(allowances.take(db, EVERY_SITE, kind, most, now(), period).total_seconds())
        if seconds:
            detail = f"There have been too many tries. Wait {seconds} seconds, then try again."
            raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, detail, {"Retry-After": str(seconds)})


def forgive(database: Database, name: str) -> None:
    with database.transaction() as db:
        allowances.refill(db, EVERY_SITE, _kind("name", name))


def _kind(what: str, which: str) -> str:
    """In buckets, so that made-up names cannot fill the table."""
    return f"sign-in {what} {zlib.crc32(ascii(which).encode()) % 65_536}"
