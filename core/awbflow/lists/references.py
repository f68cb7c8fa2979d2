"""Stores and finds a list's references. Like a number, each entry records the versions that it was in."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

from msgspec.structs import replace
from sqlalchemy import (
    BigInteger,
    Connection,
    Executable,
    bindparam,
    delete,
    func,
    insert,
    literal,
    select,
    true,
    tuple_,
    update,
)

from awbflow.db import json_rows
from awbflow.db.database import upsert
from awbflow.db.tables import list_entries, list_references as table, list_removals
from awbflow.domain.reference_entries import NO_SHIPMENT, ReferenceEntry, hashes_from, short_hash
from awbflow.lists import removals

_ROWS_A_READ, _HASHES_A_QUERY = 5000, 30_000
_IT, _STAY, _REMOVAL = table.c, list_entries.c, list_removals.c
_OF_SITE = _IT.site == bindparam("site")
_ENTRY = select(*_IT["hash", "awb", "header", "other_cells", "added_in"]).where(_OF_SITE)
_LIVE = _ENTRY.where(_IT.removed_in.is_(None))
_STAYS = select(_STAY.added_in).where(_STAY.site == _IT.site, _STAY.awb == _IT.awb, _STAY.added_in <= bindparam("last"))
_LATEST_STAY = _STAYS.order_by(_STAY.added_in.desc()).limit(1)
_WITH_HASHES = _ENTRY.add_columns(
    _IT.removed_in,
    _LATEST_STAY.scalar_subquery().label("listed_in"),
    _LATEST_STAY.with_only_columns(_STAY.removed_in).scalar_subquery().label("left_in"),
).where(
    _IT.hash.in_(bindparam("some")),
    _IT.added_in <= bindparam("last"),
    func.coalesce(_IT.removed_in, bindparam("last") + 1) > bindparam("first"),  # an OR might take the other index
)
_WITH_HASHES = _WITH_HASHES.order_by(_IT.hash, _IT.awb)
ANY = select(func.min(_IT.hash)).where(_OF_SITE).scalar_subquery().is_not(None)
"""Whether the list of the parameter `site` has ever had a reference."""


@dataclass(frozen=True)
class Found:
    entries: list[ReferenceEntry]
    listed: set[str]
    in_grace: set[str]
    """These two are the entries' AWBs."""


def write(
    db: Connection, site: str, version: int, given: Iterable[ReferenceEntry], stays: Callable[[str], bool]
) -> tuple[set[str], list[int]]:
    """Makes the entries live from that version, and ends all others unless their AWB `stays`.

    Returns the AWBs and the hashes of the entries that have changed.
    """
    new, others = dict.fromkeys(given), []  # a set would scatter them over memory
    for rows in db.execute(_LIVE, {"site": site}).partitions(_ROWS_A_READ):
        for hashed, awb, header, other_cells, added_in in rows:
            try:
                del new[old := ReferenceEntry(hashed, awb, header, other_cells)]
            except KeyError:
                others.append((old, added_in))
    if erased := {old.awb for old, _ in others if old.other_cells is None}:  # an import brings no names back
        new = dict.fromkeys(replace(one, other_cells=None) if one.awb in erased else one for one in new)
        same = {old for old, _ in others if old in new}
        others = [pair for pair in others if pair[0] not in same]
        for old in same:
            del new[old]
    rewritten = {(one.hash, one.awb) for one in new} if others else ()
    ended = [
        (old.hash, old.awb, "", None, added_in)
        for old, added_in in others
        if not stays(old.awb) or (old.hash, old.awb) in rewritten
    ]
    row = json_rows.table(db.dialect.name).c.value
    values = {
        "site": literal(site),
        "hash": row[0].as_string().cast(BigInteger),
        "awb": row[1].as_string(),
        "header": row[2].as_string(),
        "other_cells": row[3].as_string(),
    }
    names = [*values, "added_in"]
    adding = insert(table).from_select(names, select(*values.values(), literal(version)))
    # A conflict finds each entry by its key, which a join with the array need not. SQLite needs the WHERE.
    ending = upsert(db, table).from_select(names, select(*values.values(), row[4].as_integer()).where(true()))
    ending = ending.on_conflict_do_update(index_elements=table.primary_key.columns, set_={"removed_in": version})
    for statement, changes in (ending, ended), (adding, sorted(new, key=attrgetter("hash"))):
        for some in json_rows.parts(changes):
            db.execute(statement, {"rows": some})
    awbs = {one.awb for one in new}.union(awb for _, awb, *_ in ended)
    return awbs, [one.hash for one in new] + [hashed for hashed, *_ in ended]


def find(db: Connection, site: str, hashes: Collection[int], first: int, last: int) -> Found:
    """The entries with these hashes in version `last`, and those of numbers that a list has dropped since `first`.

    A dropped number has the entries that it had last, and none if someone has removed it by hand.
    """
    span = {"site": site, "first": first, "last": last}
    parts = json_rows.parts(sorted(hashes), _HASHES_A_QUERY)
    entries, left_in = [], dict[str, int]()
    for row in (row for some in parts for row in db.execute(_WITH_HASHES, span | {"some": some})):
        is_dropped = row.left_in is not None and row.left_in <= last
        as_of = row.left_in - 1 if is_dropped else last
        was_there = row.listed_in and row.added_in <= as_of < (row.removed_in or last + 1)
        if row.awb == NO_SHIPMENT or (was_there and as_of >= first):
            entries.append(ReferenceEntry(row.hash, row.awb, row.header, row.other_cells))
            left_in |= {row.awb: row.left_in} if is_dropped else {}
    by_hand_in = removals.latest(db, site, left_in, last)
    in_grace = {awb for awb, version in left_in.items() if version > by_hand_in.get(awb, 0)}
    listed = {one.awb for one in entries} - left_in.keys() - {NO_SHIPMENT}
    return Found([one for one in entries if one.awb in in_grace or one.awb not in left_in], listed, in_grace)


def changed_since(db: Connection, site: str, asked: Collection[tuple[int, int]]) -> set[tuple[int, int]]:
    """Of pairs of a short hash and a version, those for which a later version has changed what `find` gives."""
    rows = [(*hashes_from(short), version) for short, version in asked]
    found = db.scalars(_changed_ranges(db.dialect.name), {"site": site, "rows": rows}) if rows else ()
    return {(short_hash(low), version) for low, _, version in found}


def awbs_by_short_hash(db: Connection, site: str, shorts: Collection[int]) -> dict[int, list[str]]:
    """The numbers that have, or have had, a reference with each short hash."""
    rows = list(map(hashes_from, shorts))
    found = db.execute(_awbs_in_ranges(db.dialect.name), {"site": site, "rows": rows}) if rows else ()
    return {short_hash(low): awbs.split() for (low, _), awbs in found if awbs}


def has_any(db: Connection, site: str) -> bool:
    return bool(db.scalar(select(ANY), {"site": site}))


def erase(db: Connection, site: str, awb: str) -> None:
    """Erases a shipment's cells. Its hashes stay, or a reference that it shares would pass for another's alone."""
    db.execute(update(table).filter_by(site=site, awb=awb).values(other_cells=None))


def delete_ended(db: Connection, site: str, version: int, most: int) -> int:
    """Deletes some entries that neither that version nor a later one has, and counts them."""
    key = table.primary_key.columns
    ended = select(*key).filter_by(site=site).where(_IT.removed_in <= version).limit(most)
    return db.execute(delete(table).where(tuple_(*key).in_(ended))).rowcount


@cache
def _awbs_in_ranges(dialect: str) -> Executable:
    """A query for each range of hashes with its entries' AWBs. A subquery for each keeps to the index."""
    row = (asked := json_rows.table(dialect)).c.value
    low, high = (row[at].as_string().cast(BigInteger) for at in range(2))
    awbs = select(func.aggregate_strings(_IT.awb, " ")).where(_OF_SITE, _IT.hash.between(low, high))
    return select(row, awbs.correlate(asked).scalar_subquery())


@cache
def _changed_ranges(dialect: str) -> Executable:
    """A query for the ranges of hashes in which an entry, or the listing of its number, is newer than a version."""
    row = (asked := json_rows.table(dialect)).c.value
    low, high, since = (row[at].as_string().cast(BigInteger) for at in range(3))
    is_changed = func.coalesce(_IT.removed_in, _IT.added_in) > since
    for version in _STAY.added_in, _REMOVAL.version:  # for an EXISTS, PostgreSQL would read the whole list
        theirs = version.table.c
        latest = select(func.max(version)).where(theirs.site == _IT.site, theirs.awb == _IT.awb)
        is_changed |= latest.correlate(table).scalar_subquery() > since
    count = select(func.count()).where(_OF_SITE, _IT.hash.between(low, high), is_changed)
    return select(row).where(count.correlate(asked).scalar_subquery() > 0)
