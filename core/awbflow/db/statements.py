"""The commonest statements, each built once. SQLAlchemy takes longer to build one than to run it.

A statement that is given here must be a constant. Keywords name columns and the values that they must have.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, CursorResult, Delete, Executable, Select, Table, Update, bindparam, insert, update

from awbflow.db.database import CommitStep, commit_step, upsert_in

Values = Mapping[str, Any]
Found = CursorResult[*tuple[Any, ...]]
Filterable = Select[*tuple[Any, ...]] | Update | Delete
_KEPT = 512


class _Inserting(CommitStep):
    def __init__(self) -> None:
        self.rows: dict[Executable, list[Values]] = {}

    def before_commit(self, db: Connection) -> None:
        for statement, rows in self.rows.items():
            db.execute(statement, rows)


def where(db: Connection, statement: Filterable, values: Values | None = None, /, **equal: object) -> Found:
    """Runs a statement with filters. `values` are for its own parameters, or for an update to set."""
    parameters = {f"is_{name}_": value for name, value in equal.items()}
    return db.execute(_filtered(statement, tuple(equal)), {**(values or {}), **parameters})


def change(db: Connection, table: Table, values: Values, /, **equal: object) -> int:
    return where(db, _update(table), values, **equal).rowcount


def add(db: Connection, table: Table, values: Values | Sequence[Values]) -> None:
    db.execute(_insert(table), values)


def add_at_commit(db: Connection, table: Table, *rows: Values, if_new: bool = False) -> None:
    """Inserts rows as the transaction ends, all of a table's in one statement. Until then no query sees them."""
    statement = _insert_if_new(db.dialect.name, table) if if_new else _insert(table)
    if rows:
        commit_step(db, _Inserting).rows.setdefault(statement, []).extend(rows)


def add_if_new(db: Connection, table: Table, values: Values) -> Any:
    """Inserts a row. Returns its primary key's first column, or None if it would break a unique constraint."""
    return db.scalar(_insert_if_new(db.dialect.name, table), values)


def add_those_new(db: Connection, table: Table, values: Sequence[Values], returning: str | None = None) -> set[Any]:
    """Inserts the rows that break no unique constraint. Returns a column of theirs: by default the key's first."""
    return set(db.scalars(_insert_if_new(db.dialect.name, table, returning), values))


def put(db: Connection, table: Table, *rows: Values) -> None:
    """Adds each row, or changes the one with its primary key."""
    db.execute(_insert_or_update(db.dialect.name, table, tuple(rows[0])), rows)


@lru_cache(_KEPT)
def _filtered(statement: Filterable, names: tuple[str, ...]) -> Executable:
    return statement.filter_by(**{name: bindparam(f"is_{name}_") for name in names})


@lru_cache(_KEPT)
def _update(table: Table) -> Update:
    return update(table)


@lru_cache(_KEPT)
def _insert(table: Table) -> Executable:
    return insert(table).inline()


@lru_cache(_KEPT)
def _insert_if_new(dialect: str, table: Table, returning: str | None = None) -> Executable:
    column = table.c[returning] if returning else table.primary_key.columns[0]
    return upsert_in(dialect, table).on_conflict_do_nothing().returning(column)


@lru_cache(_KEPT)
def _insert_or_update(dialect: str, table: Table, names: tuple[str, ...]) -> Executable:
    row = upsert_in(dialect, table)
    others = {name: row.excluded[name] for name in names if not table.c[name].primary_key}
    return row.on_conflict_do_update(index_elements=table.primary_key.columns, set_=others)
