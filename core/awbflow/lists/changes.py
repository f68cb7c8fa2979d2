"""What a list's versions have changed, and how far each site's cases have been checked against that."""

from collections.abc import Collection
from functools import cache

from sqlalchemy import Connection, Executable, Integer, bindparam, func, null, select, update

from awbflow.db import json_rows, statements
from awbflow.db.tables import list_entries, list_rechecks, list_versions
from awbflow.domain.reference_entries import short_hash

Span = tuple[str, str, int, int]
"""The lowest and highest of some numbers of one length, and the first and last of some versions."""
_MOST_TOUCHED, _VALUES_A_QUERY = 50_000, 5000
_ENTRY, _VERSION = list_entries.c, list_versions.c
_LAST_CHANGE = select(_ENTRY.awb, func.max(func.coalesce(_ENTRY.removed_in, _ENTRY.added_in))).group_by(_ENTRY.awb)
_LAST_CHANGE = _LAST_CHANGE.where(_ENTRY.site == bindparam("site"), _ENTRY.awb.in_(bindparam("some")))


def to_store(awbs: Collection[str], hashes: Collection[int]) -> list[str | int] | None:
    """A version's `touched`: its changed numbers and its references' short hashes. None if they are very many."""
    return [*awbs, *set(map(short_hash, hashes))] if len(awbs) + len(hashes) <= _MOST_TOUCHED else None


def checked_versions(db: Connection) -> dict[str, int]:
    return dict(db.execute(select(list_rechecks)).all())


def lock_checked_version(db: Connection, site: str) -> int | None:
    """The version up to which the site's changes have been taken. None if another replica is checking its cases."""
    own = select(list_rechecks.c.version).filter_by(site=site)
    if db.scalar(own) is None:
        statements.add_if_new(db, list_rechecks, {"site": site, "version": 0})
    version: int | None = db.scalar(own.with_for_update(skip_locked=True))
    return version


def take(db: Connection, site: str, checked: int, version: int) -> set[str | int] | None:
    """What the versions after `checked` have touched, which is then forgotten. None if it could be anything."""
    which = _VERSION.site == site, _VERSION.version > checked, _VERSION.version <= version
    each = db.scalars(select(_VERSION.touched).where(*which)).all()
    db.execute(update(list_versions).where(*which).values(touched=null()))
    statements.change(db, list_rechecks, {"version": version}, site=site)
    return None if None in each else set().union(*each)


def last_changes(db: Connection, site: str, awbs: Collection[str]) -> dict[str, int]:
    """The version in which each of these numbers last came or went, if it has ever been listed."""
    parts = json_rows.parts(sorted(awbs), _VALUES_A_QUERY)
    return {awb: last for some in parts for awb, last in db.execute(_LAST_CHANGE, {"site": site, "some": some})}


def empty(db: Connection, site: str, spans: Collection[Span]) -> set[Span]:
    """The spans in which no version lists a number."""
    found = db.scalars(_empty_spans(db.dialect.name), {"site": site, "rows": list(spans)}) if spans else ()
    return set(map(tuple, found))


@cache
def _empty_spans(dialect: str) -> Executable:
    row = (spans := json_rows.table(dialect)).c.value
    low, high, first, last = (row[at].as_string() for at in range(4))
    within = select(_ENTRY.awb).where(
        _ENTRY.site == bindparam("site"),
        _ENTRY.awb.between(low, high),
        func.length(_ENTRY.awb) == func.length(low),
        _ENTRY.added_in <= last.cast(Integer),
        _ENTRY.removed_in.is_(None) | (_ENTRY.removed_in > first.cast(Integer)),
    )
    return select(row).where(within.order_by(_ENTRY.awb).limit(1).correlate(spans).scalar_subquery().is_(None))
