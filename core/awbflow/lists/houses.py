"""Stores which master each house waybill has. Like a number, each link records the versions that it was in."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, Row, bindparam, func, insert, literal, select, true, union_all

from awbflow.db import json_rows
from awbflow.db.database import upsert
from awbflow.db.tables import list_houses as table
from awbflow.domain.shipment_list import HouseLink

_ROWS_A_READ = 5000
_IT = table.c
_OF_SITE = _IT.site == bindparam("site")
_LINKS = select(*_IT["house", "master", "added_in", "removed_in"]).where(_OF_SITE)
_LIVE = _LINKS.where(_IT.removed_in.is_(None))
_OF_HOUSES, _OF_MASTERS = (_LINKS.where(one.in_(bindparam("some"))) for one in (_IT.house, _IT.master))
_OF_EITHER = union_all(_OF_HOUSES, _OF_MASTERS)
ANY = select(func.min(_IT.house)).where(_OF_SITE).scalar_subquery().is_not(None)
"""Whether the list of the parameter `site` has ever had a house under a master."""


@dataclass(frozen=True)
class Consolidation:
    """What a shipment travels with."""

    masters: tuple[str, ...] = ()
    """A house has one, unless it is split between flights."""
    houses: tuple[str, ...] = ()


def write(
    db: Connection, site: str, version: int, given: Iterable[HouseLink], stays: Callable[[str], bool]
) -> set[str]:
    """Makes the links live from that version, and ends all others unless their house `stays`.

    Returns the houses whose links have changed.
    """
    new, ended = set(given), []
    for rows in db.execute(_LIVE, {"site": site}).partitions(_ROWS_A_READ):
        for house, master, added_in, _ in rows:
            if (house, master) in new:
                new.remove((house, master))
            elif not stays(house):
                ended.append((house, master, added_in))
    row = json_rows.table(db.dialect.name).c.value
    names, values = ["site", "house", "master", "added_in"], (literal(site), row[0].as_string(), row[1].as_string())
    adding = insert(table).from_select(names, select(*values, literal(version)))
    # A conflict finds each link by its key, which a join with the array need not. SQLite needs the WHERE.
    ending = upsert(db, table).from_select(names, select(*values, row[2].as_integer()).where(true()))
    ending = ending.on_conflict_do_update(index_elements=table.primary_key.columns, set_={"removed_in": version})
    for statement, changes in (ending, ended), (adding, sorted(new)):
        for some in json_rows.parts(changes):
            db.execute(statement, {"rows": some})
    return {link[0] for links in (new, ended) for link in links}


def find(db: Connection, site: str, awbs: Collection[str], first: int, last: int) -> set[HouseLink]:
    """These numbers' links in version `last`, and the last links of houses that have had none since `first`."""
    rows = [row for row in _rows(db, site, awbs) if row.added_in <= last and (row.removed_in or last + 1) > first]
    return _latest(rows, last)


def last_changes(db: Connection, site: str, awbs: Collection[str]) -> dict[str, int]:
    """For the houses and masters of these numbers' links, the last version in which one of those began or ended."""
    each = sorted((row.removed_in or row.added_in, row.house, row.master) for row in _rows(db, site, awbs))
    return {awb: version for version, *link in each for awb in link}


def consolidations(db: Connection, site: str, awbs: Collection[str]) -> dict[str, Consolidation]:
    """Each number's masters and houses, by the last list that had the house under any master."""
    rows = _rows(db, site, awbs)
    rows += _rows(db, site, {row.house for row in rows}.difference(awbs))  # one may have moved to another master
    masters_of, houses_of = ({awb: list[str]() for awb in awbs} for _ in range(2))
    for house, master in sorted(_latest(rows)):
        masters_of.get(house, []).append(master)
        houses_of.get(master, []).append(house)
    return {awb: Consolidation(tuple(masters_of[awb]), tuple(houses_of[awb])) for awb in awbs}


def consolidation(db: Connection, site: str, awb: str) -> Consolidation:
    return consolidations(db, site, [awb])[awb]


def _rows(db: Connection, site: str, awbs: Collection[str]) -> list[Row[str, str, int, int | None]]:
    parts = json_rows.parts(sorted(awbs), _ROWS_A_READ)
    return [row for some in parts for row in db.execute(_OF_EITHER, {"site": site, "some": some})]


def _latest(rows: Collection[Row[str, str, int, int | None]], version: int = 2**31) -> set[HouseLink]:
    """Each house's links that lasted longest, up to that version. A house that was rebooked has left its old master."""
    ends = [min(row.removed_in or version + 1, version + 1) for row in rows]
    last_end: dict[str, int] = {}
    for row, end in zip(rows, ends, strict=True):
        last_end[row.house] = max(end, last_end.get(row.house, 0))
    return {(row.house, row.master) for row, end in zip(rows, ends, strict=True) if end == last_end[row.house]}
