"""Finds what a migration would do to the previous release, by running it on PostgreSQL and comparing the catalogue."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from alembic.script import Script
from sqlalchemy import Connection, Row, text

from awbflow.db.database import Database
from awbflow.db.migrations import runner

_OURS = "t.relnamespace = current_schema()::regnamespace AND t.relname <> 'alembic_version'"
_TABLES = f"""
    SELECT t.relname AS owner, '' AS name, t.relfilenode AS file, pg_stat_get_xact_numscans(t.oid) AS scans
    FROM pg_class t WHERE t.relkind IN ('r', 'p') AND {_OURS}"""
_COLUMNS = f"""
    SELECT t.relname AS owner, attname AS name, attnum AS number, format_type(atttypid, atttypmod) AS type,
        attnotnull AS required, atthasdef OR attidentity <> '' AS has_default
    FROM pg_attribute JOIN pg_class t ON t.oid = attrelid
    WHERE t.relkind IN ('r', 'p') AND attnum > 0 AND NOT attisdropped AND {_OURS}"""
# A key, check or trigger: whatever can refuse or change a write.
_RULES = f"""
    SELECT t.relname AS owner, conname AS name, 'constraint' AS kind, pg_get_constraintdef(c.oid) AS definition,
        (SELECT relname FROM pg_class WHERE oid = confrelid AND confdeltype IN ('a', 'r')) AS restrains
    FROM pg_constraint c JOIN pg_class t ON t.oid = conrelid WHERE contype IN ('c', 'f', 'x') AND {_OURS}
    UNION ALL
    SELECT t.relname, indexrelid::regclass::text, 'unique key', pg_get_indexdef(indexrelid), NULL
    FROM pg_index JOIN pg_class t ON t.oid = indrelid WHERE indisunique AND {_OURS}
    UNION ALL
    SELECT t.relname, tgname, 'trigger', pg_get_triggerdef(g.oid) || pg_get_functiondef(tgfoid), NULL
    FROM pg_trigger g JOIN pg_class t ON t.oid = tgrelid WHERE NOT tgisinternal AND {_OURS}"""
_INDEXES = f"""
    SELECT t.relname AS owner, indexrelid::regclass::text AS name
    FROM pg_index JOIN pg_class t ON t.oid = indrelid WHERE NOT indisunique AND {_OURS}"""

Things = dict[tuple[str, str], Row[Any]]
"""By table and name."""


@dataclass(frozen=True)
class Catalogue:
    tables: Things
    columns: Things
    rules: Things
    indexes: Things

    @classmethod
    def of(cls, db: Connection) -> "Catalogue":
        queries = _TABLES, _COLUMNS, _RULES, _INDEXES
        return cls(*({(row.owner, row.name): row for row in db.execute(text(query))} for query in queries))

    def has(self, table: str | None) -> bool:
        return (table, "") in self.tables


def hazards(database: Database, script: Script) -> list[str]:
    """Applies it. One that it lists as `harmless`, with the reason, is still returned."""
    for index in getattr(script.module, "big_indexes", ()):
        index.build(database)
    with database.transaction() as db:
        return hazards_within(db, script)


def hazards_within(db: Connection, script: Script) -> list[str]:
    before = Catalogue.of(db)
    runner.upgrade(db, script)
    after = Catalogue.of(db)
    return [hazard for look in (_of_tables, _of_columns, _of_rules) for hazard in look(before, after)]


def _of_tables(before: Catalogue, after: Catalogue) -> Iterator[str]:
    for key, old in sorted(before.tables.items()):
        if (new := after.tables.get(key)) is None:
            yield f"{old.owner}: dropped or renamed"
        elif new.file != old.file:
            yield f"{old.owner}: rewritten under a lock"
        elif new.scans != old.scans:  # as by an index, a constraint or an UPDATE
            yield f"{old.owner}: read whole under a lock"
    for table, name in sorted(before.indexes.keys() - after.indexes.keys()):
        if after.has(table):
            yield f"{table}: index {name} dropped or renamed"


def _of_columns(before: Catalogue, after: Catalogue) -> Iterator[str]:
    for key in sorted(before.columns.keys() | after.columns.keys()):
        if not (before.has(key[0]) and after.has(key[0])):
            continue
        old, new, name = before.columns.get(key), after.columns.get(key), ".".join(key)
        if new is None or (old and old.number != new.number):
            yield f"{name}: dropped or renamed"
        elif old and old.type != new.type:
            yield f"{name}: its type changes"
        elif old and old.required != new.required:  # old code may write a null, or cannot read one
            yield f"{name}: becomes {'NOT NULL' if new.required else 'nullable'}"
        elif old and old.has_default and not new.has_default:
            yield f"{name}: loses its default"
        elif not old and new.required and not new.has_default:
            yield f"{name}: new, NOT NULL and without a default"


def _of_rules(before: Catalogue, after: Catalogue) -> Iterator[str]:
    for key, new in sorted(after.rules.items()):
        if key in before.rules and before.rules[key].definition == new.definition:
            continue
        if before.has(new.owner):
            yield f"{new.owner}: new {new.kind} {new.name}"
        if before.has(new.restrains):
            yield f"{new.restrains}: deleting is now restrained by {new.name}"
    for key, old in sorted(before.rules.items()):
        if key not in after.rules and after.has(old.owner):  # ON CONFLICT needs its key, and a delete its cascade
            yield f"{old.owner}: {old.kind} {old.name} dropped or renamed"
