"""Passes many rows to a statement as one JSON array, which is several times quicker than a row at a time."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from sqlalchemy import FromClause, bindparam, column, func

from awbflow.db.tables.columns import Json

T = TypeVar("T")
ROWS_A_WRITE = 50_000


def table(dialect: str) -> FromClause:
    """The JSON array in the parameter `rows`, as a table with the one column `value`."""
    elements = func.json_each if dialect == "sqlite" else func.jsonb_array_elements
    return elements(bindparam("rows", type_=Json)).table_valued(column("value", Json))


def parts(values: Sequence[T], size: int = ROWS_A_WRITE) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))
