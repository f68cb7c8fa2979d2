"""Reads a query's rows as dataclasses, whose fields are named as its columns are."""

from typing import TypeVar

import msgspec
from sqlalchemy import Connection, Executable

T = TypeVar("T")


def every(db: Connection, kind: type[T], query: Executable) -> list[T]:
    return [msgspec.convert(row, kind, from_attributes=True) for row in db.execute(query).all()]


def first(db: Connection, kind: type[T], query: Executable) -> T | None:
    row = db.execute(query).first()
    return msgspec.convert(row, kind, from_attributes=True) if row else None
