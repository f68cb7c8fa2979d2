"""Reads a long result a page at a time, by keyset."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Column, Row, Select, tuple_

from awbflow.db.database import Database


def pages(
    database: Database, query: Select[*tuple[Any, ...]], size: int, *order: Column[Any]
) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """The query must select the columns of `order`. No connection is held between pages."""
    rest = every = query.order_by(*order).limit(size)
    while True:
        with database.reading() as db:
            if not (page := db.execute(rest).all()):
                return
        yield page
        last = tuple(page[-1]._mapping[column] for column in order)
        rest = every.where(order[0] >= last[0], tuple_(*order) > last)  # the first is for the index
