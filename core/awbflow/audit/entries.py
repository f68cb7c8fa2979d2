"""Queries on the audit trail, a bounded page at a time. File names, senders and reasons are joined in here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Row, func, select, text, tuple_

from awbflow.audit.store import UNSEALED
from awbflow.db.database import Database
from awbflow.db.tables import audit, audit_reasons, submissions
from awbflow.db.tables.audit_trail import BY_PEOPLE, NOT_BY_SYSTEM
from awbflow.domain.audit import WHY
from awbflow.domain.decisions import SYSTEM

Entry = Row[Any]
"""A row of the trail, with `previous`, `file`, `sender` and `why`."""

AT_A_TIME = 1000
_ORDER = audit.c.at, audit.c.number


@dataclass(frozen=True)
class AuditFilter:
    site: str
    since: datetime | None = None
    until: datetime | None = None
    action: str | None = None
    actor: str | None = None
    subject: str | None = None
    by_people: bool = False

    def conditions(self) -> Iterator[Any]:
        """The WHERE clauses. The partial indexes' conditions are spelt out, or they would not be used."""
        for name in "site", "action", "actor", "subject":
            if value := getattr(self, name):
                yield audit.c[name] == value
        if self.since:
            yield audit.c.at >= self.since
        if self.until:
            yield audit.c.at < self.until
        if self.actor and self.actor != SYSTEM:
            yield text(NOT_BY_SYSTEM)
        if self.by_people:
            yield text(BY_PEOPLE)


def newest(db: Connection, which: AuditFilter, most: int, before: int | None = None) -> Sequence[Entry]:
    """A page of entries, newest first. `before` is the number of the entry that the previous page ended with."""
    last = before and db.execute(select(*_ORDER).filter_by(site=which.site, number=before)).first()
    return _page(db, which, most, [tuple_(*_ORDER) < tuple(last)] if last else [], is_reversed=True)


def in_order(database: Database, which: AuditFilter) -> Iterator[Entry]:
    """Streams entries, oldest first. No connection is held while the caller works, or waits for a slow download."""
    rest: list[ColumnElement[bool]] = []
    while True:
        with database.reading() as db:
            some = _page(db, which, AT_A_TIME, rest)
        yield from some
        if len(some) < AT_A_TIME:
            return
        rest = [tuple_(*_ORDER) > (some[-1].at, some[-1].number)]


def count(db: Connection, which: AuditFilter, most: int | None = None) -> int:
    some = select(audit.c.number).where(*which.conditions()).limit(most)
    return db.scalar(select(func.count()).select_from(some.subquery())) or 0


def count_unsealed(db: Connection, site: str, most: int) -> int:
    """Counts a site's unsealed entries, among the `most` oldest of all sites."""
    some = select(audit.c.site).where(UNSEALED).order_by(audit.c.number).limit(most).subquery()
    return db.scalar(select(func.count()).select_from(some).where(some.c.site == site)) or 0


def sealed_at(db: Connection, site: str, position: int) -> datetime | None:
    return db.scalars(select(audit.c.sealed_at).filter_by(site=site, position=position)).first()


def resolve_actor(db: Connection, site: str, typed: str) -> str:
    """An actor as the trail spells it, given a bare name or a key's id."""
    spellings = typed, f"user {typed.lower()}", f"command ({typed})", f"key {typed}"
    return next((one for one in spellings if newest(db, AuditFilter(site, actor=one), 1)), typed)


def sites(db: Connection) -> list[str]:
    return _distinct(db, audit.c.site)


def actions(db: Connection, site: str) -> list[str]:
    return _distinct(db, audit.c.action, audit.c.site == site)


def _distinct(db: Connection, column: Column[str], *within: ColumnElement[bool]) -> list[str]:
    """A column's distinct values, by hopping along an index, since DISTINCT would read the whole trail."""
    first = select(column).where(*within).order_by(column).limit(1)
    hops = select(first.scalar_subquery().label("value")).cte(recursive=True)
    following = first.where(column > hops.c.value).correlate(hops).scalar_subquery()
    hops = hops.union_all(select(following).where(hops.c.value.is_not(None)))
    return [value for value in db.scalars(select(hops.c.value)) if value is not None]


def _page(
    db: Connection, which: AuditFilter, most: int, rest: list[ColumnElement[bool]], *, is_reversed: bool = False
) -> Sequence[Entry]:
    order = [one.desc() if is_reversed else one for one in _ORDER]
    some = select(audit).where(*which.conditions(), *rest).order_by(*order).limit(most).subquery()
    entry, file = some.c, submissions.c
    is_its_file = file.id == entry.subject, file.site == entry.site
    joined = {
        "previous": select(audit.c.hash).where(audit.c.site == entry.site, audit.c.position == entry.position - 1),
        "file": select(file.name).where(*is_its_file),
        "sender": select(file.sender).where(*is_its_file),
        "why": select(audit_reasons.c.text).where(audit_reasons.c.hash == entry.facts[WHY].as_string()),
    }
    query = select(some, *(one.scalar_subquery().label(name) for name, one in joined.items()))
    return db.execute(query.order_by(*(one.desc() if is_reversed else one for one in (entry.at, entry.number)))).all()
