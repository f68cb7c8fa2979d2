"""A site's list of AWBs. Each entry records the versions it was in, so a version costs only its changes."""

import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

import msgspec
from sqlalchemy import BigInteger, Connection, Executable, bindparam, func, literal, select, true
from sqlalchemy.dialects.postgresql import Insert

from awbflow.audit import store as audit
from awbflow.db import json_rows, records, statements
from awbflow.db.database import upsert
from awbflow.db.tables import list_entries as entries, list_versions as versions, sites as site_table
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.formats import in_order, named
from awbflow.domain.ids import now
from awbflow.domain.reference_entries import NO_SHIPMENT
from awbflow.domain.shipment_list import (
    AUTOMATIC_WAYS,
    AwbList,
    FileOutline,
    ListSource,
    Urgency,
    most_urgent,
    warnings_of,
)
from awbflow.lists import changes, houses, list_formats, references, removals
from awbflow.sites import store as sites

Marks = tuple[bool, int | None, bool]
"""An entry's is_priority, cut_off and by_hand."""

_VALUES_A_QUERY = 5000
_PLAIN: Marks = (False, None, False)
_BY_COMMAND = ListSource()
_IS_LIVE = entries.c.removed_in.is_(None)
_IN_ANY = (entries.c.site == bindparam("site")) & (entries.c.added_in <= bindparam("last"))
_IN_ANY &= _IS_LIVE | (entries.c.removed_in > bindparam("first"))
_IS_AMONG = entries.c.awb.in_(bindparam("some"))
_LISTED = select(entries.c.awb).where(_IN_ANY, _IS_AMONG)
_BETWEEN = select(entries.c.awb, entries.c.removed_in)
_BETWEEN = _BETWEEN.where(_IN_ANY, entries.c.awb.between(bindparam("low"), bindparam("high")))
_LIVE = select(*entries.c["awb", "is_priority", "cut_off", "by_hand"]).where(
    entries.c.site == bindparam("site"), _IS_LIVE
)
_LIVE_AMONG = _LIVE.where(_IS_AMONG)
_NEWEST = select(versions.c.version).where(versions.c.site == bindparam("site"))
_NEWEST = _NEWEST.order_by(versions.c.version.desc()).limit(1)
_NEWEST_THEN = _NEWEST.where(versions.c.version <= bindparam("last"), versions.c.imported_at <= bindparam("time"))
_OF_EACH = select(versions).where(versions.c.site == site_table.c.name).order_by(versions.c.version.desc()).limit(1)
_NEWEST_OF_EACH, *_OF_NEWEST = (
    _OF_EACH.with_only_columns(one).scalar_subquery() for one in versions.c["version", "numbers", "imported_at"]
)
_SIZES_AND_TIMES = select(site_table.c.name, *_OF_NEWEST)
_OUTLOOK = select(_NEWEST_THEN.scalar_subquery(), references.ANY, houses.ANY)


@dataclass(frozen=True)
class ListChange:
    version: int
    numbers: int
    added: int = 0
    removed: int = 0
    changed: int = 0
    """In priority, cut-off, references or master."""
    warnings: tuple[str, ...] = ()
    formats: tuple[str, ...] | None = None
    """Of its numbers. None in a version that release 0.1.0 made."""


@dataclass(frozen=True, kw_only=True)
class Version(ListChange):
    source: ListSource
    imported_at: datetime


@dataclass(frozen=True)
class Entry:
    """A number's latest stay on the list."""

    awb: str
    added_in: int
    added_at: datetime
    removed_in: int | None
    removed_at: datetime | None
    by_hand: bool
    priority: bool
    cut_off: datetime | None
    removed_by_hand: bool
    """So it has no grace."""
    masters: tuple[str, ...] = ()
    """Of a house."""
    houses: tuple[str, ...] = ()
    """Of a master."""


class RemovesTooMany(Exception):
    def __init__(self, removed: int, of: int) -> None:
        super().__init__(f"it would remove {removed:,} of the {of:,} listed numbers")


def replace(
    db: Connection,
    site: str,
    new: AwbList,
    source: ListSource = _BY_COMMAND,
    *,
    is_reload: bool = False,
    guarded: bool = False,
) -> ListChange:
    """Make this the site's list. If `guarded`, raises `RemovesTooMany` before it writes anything.

    A reload leaves alone what was added or removed by hand, until its file agrees.
    """
    sites.get(db, site, lock=True)
    before, removed = _live(db, site), removals.active(db, site)
    kept = {awb for awb, (_, _, by_hand) in before.items() if by_hand and awb not in new.numbers} if is_reload else ()
    gone = [awb for awb in before if awb not in new.numbers and awb not in kept]
    if guarded and 2 * len(gone) > len(before) - len(kept):
        raise RemovesTooMany(len(gone), len(before))
    wanted = dict.fromkeys(new.numbers, _PLAIN)
    wanted |= {awb: _marks(urgent, before.get(awb)) for awb, urgent in new.urgencies.items()}
    left_out = removed.intersection(wanted if is_reload else ())
    for awb in left_out:
        del wanted[awb]
    removals.expire(db, site, removed - left_out)
    warnings = new.warnings + warnings_of("left out, as removed by hand", left_out)
    given = (one for one in new.references if one.awb not in left_out)
    version = current_version(db, site)
    described, hashes = references.write(db, site, version + 1, given, kept.__contains__)
    links = (link for link in new.houses if link[0] not in left_out)
    described |= houses.write(db, site, version + 1, links, kept.__contains__)
    of_kept = (one.name for one in named(list_formats.of_numbers(db, site, version)) if any(map(one.fits, kept)))
    formats = in_order([*_formats_of(db, site, new), *of_kept])
    change = _apply(
        db, site, before, wanted, gone, source, warnings, described=described, hashes=hashes, formats=formats
    )
    # A new row that is left out changes no number, but its owner must still hear of it.
    statements.change(db, versions, {"warnings": warnings}, site=site, version=change.version)
    if new.file and source.way in AUTOMATIC_WAYS:
        statements.change(db, versions, {"followed": new.file}, site=site, version=change.version)
    return change


def add(db: Connection, site: str, more: AwbList, source: ListSource = _BY_COMMAND) -> ListChange:
    """Adds numbers by hand. One that is listed already takes any priority or cut-off given, and loses none.

    References that are given for a number replace its own.
    """
    sites.get(db, site, lock=True)
    removals.expire(db, site, removals.active(db, site).intersection(more.numbers))
    renewed = {one.awb for one in more.references} - {NO_SHIPMENT}
    return _add(db, site, more, more.numbers, source, by_hand=True, renewed=renewed)


def add_part(db: Connection, site: str, part: AwbList, source: ListSource) -> ListChange:
    """Add what an unfinished reload has so far."""
    sites.get(db, site, lock=True)
    whole_rows = [one for one in part.references if not part.file or one.awb != part.file.last]  # it may be cut
    part = dataclasses.replace(part, references=whole_rows)
    change = _add(db, site, part, part.numbers - removals.active(db, site), source, by_hand=False)
    statements.change(db, versions, {"warnings": part.warnings}, site=site, version=change.version)
    return change


def remove(db: Connection, site: str, numbers: Set[str], source: ListSource = _BY_COMMAND) -> ListChange:
    """Removes numbers by hand. From the new version on they match nothing, even those that were in their grace."""
    sites.get(db, site, lock=True)
    before = _live(db, site, numbers)
    others = {awb: entry(db, site, awb) for awb in numbers if awb not in before}
    dropped = {awb for awb, found in others.items() if found and not found.removed_by_hand}
    warnings = warnings_of("off the list already, and now without grace", dropped)
    warnings += warnings_of("not on the list", others.keys() - dropped)
    change = _apply(db, site, before, {}, before, source, warnings, ends_grace=bool(dropped))
    if before or dropped:
        removals.record(db, site, [*before, *dropped], change.version)
    return change


def expected(db: Connection, site: str) -> set[str]:
    """The listed numbers that a reload drops unless its file has them."""
    return {awb for awb, (_, _, by_hand) in _live(db, site).items() if not by_hand}


def followed(db: Connection, site: str) -> tuple[FileOutline | None, Version | None]:
    """The last file that a watch or a run took whole, and the newest change that has come another way since."""
    newest = select(versions).filter_by(site=site).order_by(versions.c.version.desc()).limit(1)
    if not (taken := db.execute(newest.where(versions.c.followed.is_not(None))).first()):
        return None, None
    is_other_way = versions.c.source["way"].as_string().not_in([way.value for way in AUTOMATIC_WAYS])
    newer = records.first(db, Version, newest.where(versions.c.version > taken.version, is_other_way))
    return msgspec.convert(taken.followed, FileOutline), newer


def current_version(db: Connection, site: str) -> int:
    """The list's newest version, or 0 until the first import."""
    return db.scalar(_NEWEST, {"site": site}) or 0


def current_versions(db: Connection) -> dict[str, int]:
    return {site: version or 0 for site, version in db.execute(select(site_table.c.name, _NEWEST_OF_EACH))}


def sizes_and_times(db: Connection) -> dict[str, tuple[int, datetime]]:
    """For each site that has a list, how many numbers are on it and when it last changed."""
    return {site: (numbers, imported_at) for site, numbers, imported_at in db.execute(_SIZES_AND_TIMES) if imported_at}


def history(db: Connection, site: str, most: int) -> list[Version]:
    """The list's versions, newest first."""
    query = select(versions).filter_by(site=site).order_by(versions.c.version.desc())
    return records.every(db, Version, query.limit(most))


def latest(db: Connection, site: str) -> Version | None:
    return next(iter(history(db, site, 1)), None)


def entry(db: Connection, site: str, awb: str) -> Entry | None:
    row = db.execute(select(entries).filter_by(site=site, awb=awb).order_by(entries.c.added_in.desc())).first()
    if row is None:
        return None
    ends = select(versions.c.version, versions.c.imported_at).filter_by(site=site)
    at = dict(db.execute(ends.where(versions.c.version.in_([row.added_in, row.removed_in]))).all())
    stay = row.added_in, at[row.added_in], row.removed_in, at.get(row.removed_in)
    by_hand_in = removals.latest(db, site, {awb}, current_version(db, site)).get(awb, 0)
    marks = row.by_hand, row.is_priority, _time(row.cut_off), by_hand_in > row.added_in
    return Entry(awb, *stay, *marks, **vars(houses.consolidation(db, site, awb)))


def urgency(db: Connection, site: str, awbs: Collection[str]) -> Urgency:
    """The numbers' urgency by the current version. Of several: any priority, and the earliest cut-off."""
    return most_urgent(urgencies(db, site, awbs).values())


def urgencies(db: Connection, site: str, awbs: Collection[str]) -> dict[str, Urgency]:
    return {awb: Urgency(marks[0], _time(marks[1])) for awb, marks in _live(db, site, awbs).items()}


def listed(db: Connection, site: str, version: int, values: Collection[str]) -> frozenset[str]:
    """Those of the values that are in that version."""
    span = {"site": site, "first": version, "last": version}
    parts = json_rows.parts(list(values), _VALUES_A_QUERY)
    return frozenset(awb for some in parts for awb in db.scalars(_LISTED, span | {"some": some}))


def outlook(db: Connection, site: str, version: int, grace_since: datetime | None) -> tuple[int, bool, bool]:
    """The oldest version whose numbers are in that one or in their grace, and whether it has references and houses."""
    then, has_references, has_houses = db.execute(_OUTLOOK, {"site": site, "last": version, "time": grace_since}).one()
    return (then or 0) if grace_since else version, bool(has_references), bool(has_houses)


def between(
    db: Connection, site: str, version: int, ranges: Iterable[tuple[str, str]], first: int | None = None
) -> tuple[set[str], set[str]]:
    """That version's numbers in any of the ranges, ends included, and those there that are in their grace.

    A number is in its grace if a list dropped it after version `first`, and nobody had removed it by hand.
    """
    span: dict[str, object] = {"site": site, "first": version if first is None else first, "last": version}
    filled = list(ranges)
    if len(filled) > 2:  # for fewer, asking which are empty saves nothing
        filled = list(db.scalars(_nonempty_ranges(db.dialect.name), span | {"rows": filled}))
    rows = [row for low, high in filled for row in db.execute(_BETWEEN, span | {"low": low, "high": high})]
    live = {awb for awb, removed_in in rows if removed_in is None or removed_in > version}
    by_hand_in = removals.latest(db, site, {awb for awb, _ in rows} - live, version)
    return live, {awb for awb, removed_in in rows if awb not in live and removed_in > by_hand_in.get(awb, 0)}


def has_version(db: Connection, site: str, version: int) -> bool:
    return db.scalar(select(versions.c.version).filter_by(site=site, version=version)) is not None


@cache
def _nonempty_ranges(dialect: str) -> Executable:
    """A query for the ranges that hold a number, a few of thousands. A subquery for each keeps to the index."""
    ends = (table := json_rows.table(dialect)).c.value
    size = select(func.count()).where(_IN_ANY, entries.c.awb.between(ends[0].as_string(), ends[1].as_string()))
    return select(ends).where(size.correlate(table).scalar_subquery() > 0)


def _live(db: Connection, site: str, only: Collection[str] | None = None) -> dict[str, Marks]:
    among = (
        db.execute(_LIVE_AMONG, {"site": site, "some": some})
        for some in json_rows.parts(list(only or ()), _VALUES_A_QUERY)
    )
    return {
        awb: (is_priority, cut_off, by_hand)
        for found in ([db.execute(_LIVE, {"site": site})] if only is None else among)
        for rows in found.partitions(_VALUES_A_QUERY)
        for awb, is_priority, cut_off, by_hand in rows
    }


def _add(
    db: Connection,
    site: str,
    more: AwbList,
    awbs: Set[str],
    source: ListSource,
    *,
    by_hand: bool,
    renewed: Collection[str] = (),
) -> ListChange:
    before, wanted = _live(db, site, awbs), {}
    for awb in awbs:
        was_priority, old_cut_off, is_by_hand = before.get(awb, (False, None, by_hand))
        is_priority, cut_off, _ = _marks(more.urgencies[awb], before.get(awb)) if awb in more.urgencies else _PLAIN
        wanted[awb] = is_priority or was_priority, cut_off or old_cut_off, is_by_hand
    version, described, hashes = current_version(db, site), set[str](), list[int]()
    if given := [one for one in more.references if one.awb in awbs or one.awb == NO_SHIPMENT]:
        described, hashes = references.write(db, site, version + 1, given, lambda awb: awb not in renewed)
    if links := [link for link in more.houses if link[0] in awbs]:
        rebooked = {house for house, _ in links} if by_hand else ()
        described |= houses.write(db, site, version + 1, links, lambda house: house not in rebooked)
    formats = in_order([*list_formats.of_numbers(db, site, version), *_formats_of(db, site, more)])
    return _apply(
        db, site, before, wanted, (), source, more.warnings, described=described, hashes=hashes, formats=formats
    )


def _formats_of(db: Connection, site: str, listed: AwbList) -> Sequence[str]:
    """A list's formats. One that does not say was read for the site's."""
    return listed.formats or [one.name for one in sites.get(db, site).formats if any(map(one.fits, listed.numbers))]


def _apply(
    db: Connection,
    site: str,
    before: Mapping[str, Marks],
    wanted: Mapping[str, Marks],
    gone: Collection[str],
    source: ListSource,
    warnings: tuple[str, ...],
    *,
    described: Set[str] = frozenset(),
    hashes: Collection[int] = (),
    ends_grace: bool = False,
    formats: tuple[str, ...] | None = None,
) -> ListChange:
    """Writes the changes as a new version, if there are any.

    The `described` numbers have new references or masters, and `hashes` are of the references that came or went.
    """
    last = latest(db, site) or ListChange(0, 0)
    version, old_formats = last.version + 1, list_formats.of_numbers(db, site, last.version)
    formats = old_formats if formats is None else formats
    differing = sorted([awb for awb, marks in wanted.items() if before.get(awb) != marks])
    new, altered = [awb for awb in differing if awb not in before], [awb for awb in differing if awb in before]
    hurried = {awb for awb in altered if before[awb][:2] != wanted[awb][:2]}
    added, changed = len(new), len(hurried.union(awb for awb in described if awb in before and awb in wanted))
    adding = _adding(db, site, version)
    _write(db, adding, new, wanted)
    _write(db, _altering(adding), altered, wanted)
    _write(db, _altering(adding, removed_in=version), sorted(gone), before)
    if not (added or gone or changed or described or ends_grace or (last.formats and formats != last.formats)):
        return ListChange(last.version, last.numbers, warnings=warnings, formats=formats)
    change = ListChange(version, last.numbers + added - len(gone), added, len(gone), changed, warnings, formats)
    touched = changes.to_store({*new, *gone, *hurried, *described}, hashes)
    made = {"site": site, "source": source, "imported_at": now(), "touched": touched}
    statements.add(db, versions, made | vars(change))
    audit.record(db, site, SYSTEM, "list.changed", way=source.way, **vars(change) | {"warnings": len(warnings)})
    owner, in_force = sites.get(db, site), list_formats.in_force(db, site, version)
    if owner.found_formats != in_force:
        sites.change(db, msgspec.structs.replace(owner, found_formats=in_force))
    return change


def _adding(db: Connection, site: str, version: int) -> Insert:
    """An INSERT that takes its entries as one JSON array, several times quicker than a row at a time."""
    row = json_rows.table(db.dialect.name).c.value
    values = {
        "site": literal(site),
        "added_in": literal(version),
        "awb": row[0].as_string(),
        "is_priority": row[1].as_boolean(),
        "cut_off": row[2].as_string().cast(BigInteger),
        "by_hand": row[3].as_boolean(),
    }
    # SQLite needs a WHERE to tell ON CONFLICT from a join's ON.
    return upsert(db, entries).from_select(list(values), select(*values.values()).where(true()))


def _altering(adding: Insert, **also: int) -> Insert:
    """The INSERT as an update. A conflict finds each live entry by its index, which a join with the array need not."""
    altered = {name: adding.excluded[name] for name in ("is_priority", "cut_off", "by_hand")}
    return adding.on_conflict_do_update(index_elements=["site", "awb"], index_where=_IS_LIVE, set_=altered | also)


def _write(db: Connection, write: Insert, awbs: Sequence[str], marks: Mapping[str, Marks]) -> None:
    for some in json_rows.parts(awbs):
        db.execute(write, {"rows": [(awb, *marks[awb]) for awb in some]})


def _marks(urgent: Urgency, before: Marks | None) -> Marks:
    cut_off = urgent.cut_off_after(_time(before[1]), now()) if before and urgent.is_undated else urgent.cut_off
    return urgent.is_priority, round(cut_off.timestamp()) if cut_off else None, False


def _time(seconds: int | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
