"""Looks up the database's records of stored objects, a page at a time."""

from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from itertools import islice
from typing import TypeVar

from sqlalchemy import Connection, literal, select, union_all

from awbflow.db.tables import strays, submissions
from awbflow.infra.objects import keys
from awbflow_outbox.retention.orphans import RECORDED

T = TypeVar("T")
AT_A_TIME = 500
ORIGINALS, DERIVED, BATCHES = "originals", "derived", "batches"


class Claim(StrEnum):
    """What the database says of a stored original."""

    SUBMISSION = "submission"
    ANNOUNCED = "announced"
    CONDEMNED = "condemned"


def pages(things: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(things)
    while page := list(islice(rest, AT_A_TIME)):
        yield page


def site_of(key: str) -> str:
    return keys.owner_of(key) or ""


def kind_of(key: str) -> str:
    """The kind of an object under sites/. Empty for a half-written one, and for one that is in no place of ours."""
    parts = key.split("/")
    return parts[2] if len(parts) > 4 and parts[2] in RECORDED and not parts[-1].startswith(".") else ""


def batch_of(key: str) -> str:
    return key.rpartition("/")[2][:36]


def claims(db: Connection, originals: Collection[str]) -> dict[str, Claim]:
    """Each original's claim, in one statement, so that a key passing between the two tables is seen in one of them."""
    stray = select(strays.c.key).where(strays.c.key.in_(originals))
    found = union_all(
        select(submissions.c.original, literal(Claim.SUBMISSION.value)).where(submissions.c.original.in_(originals)),
        stray.add_columns(literal(Claim.ANNOUNCED.value)).where(~strays.c.condemned),
        stray.add_columns(literal(Claim.CONDEMNED.value)).where(strays.c.condemned),
    )
    return {key: Claim(claim) for key, claim in db.execute(found)}


def recorded(db: Connection, page: Collection[str]) -> set[str]:
    """Of these keys under sites/, those that are not originals and have a record."""
    by_kind = {kind: [key for key in page if kind_of(key) == kind] for kind in RECORDED if kind != ORIGINALS}
    return {key for kind, theirs in by_kind.items() if theirs for key in RECORDED[kind](db, theirs)}
