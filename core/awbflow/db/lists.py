"""A site's list of AWBs. Each entry records the versions it was in, so a version costs only its changes."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, Select, bindparam, func, insert, or_, select, update

from awbflow.db import sites
from awbflow.db.tables import list_entries as entries
from awbflow.db.tables import list_versions as versions
from awbflow.db.tables import sites as site_table
from awbflow.domain.ids import now

_VALUES_A_QUERY = 5000


@dataclass(frozen=True)
class ListChange:
    version: int
    added: int
    removed: int


def replace(db: Connection, site: str, numbers: frozenset[str]) -> ListChange:
    """Make these the site's list. The same numbers again make no new version."""
    sites.get(db, site, lock=True)
    current = current_version(db, site)
    digest = hashlib.sha256("\n".join(sorted(numbers)).encode()).hexdigest()
    if digest == db.scalar(select(versions.c.sha256).filter_by(site=site, version=current)):
        return ListChange(current, 0, 0)

    version = current + 1
    live = (entries.c.site == site) & entries.c.removed_in.is_(None)
    before = set(db.scalars(select(entries.c.awb).where(live)))
    added, removed = sorted(numbers - before), sorted(before - numbers)
    if added:
        db.execute(insert(entries).values(site=site, added_in=version), [{"awb": awb} for awb in added])
    if removed:
        removal = update(entries).where(live, entries.c.awb == bindparam("gone")).values(removed_in=version)
        db.execute(removal, [{"gone": awb} for awb in removed])
    db.execute(
        insert(versions).values(site=site, version=version, numbers=len(numbers), sha256=digest, imported_at=now())
    )
    return ListChange(version, len(added), len(removed))


def current_version(db: Connection, site: str) -> int:
    """0 until the first import."""
    return db.scalar(select(func.max(versions.c.version)).filter_by(site=site)) or 0


def current_versions(db: Connection) -> dict[str, int]:
    newest = select(func.max(versions.c.version)).where(versions.c.site == site_table.c.name).scalar_subquery()
    return {site: version or 0 for site, version in db.execute(select(site_table.c.name, newest))}


def listed(db: Connection, site: str, version: int, values: Collection[str]) -> frozenset[str]:
    """Those of the values that are in that version."""
    in_version, wanted = _in_version(site, version), list(values)
    return frozenset(
        awb
        for start in range(0, len(wanted), _VALUES_A_QUERY)
        for awb in db.scalars(in_version.where(entries.c.awb.in_(wanted[start : start + _VALUES_A_QUERY])))
    )


def between(db: Connection, site: str, version: int, ranges: Iterable[tuple[str, str]]) -> frozenset[str]:
    """That version's numbers in any of the ranges, ends included."""
    query = _in_version(site, version).where(entries.c.awb.between(bindparam("low"), bindparam("high")))
    return frozenset(awb for low, high in ranges for awb in db.scalars(query, {"low": low, "high": high}))


def _in_version(site: str, version: int) -> Select[str]:
    return select(entries.c.awb).where(
        entries.c.site == site,
        entries.c.added_in <= version,
        or_(entries.c.removed_in.is_(None), entries.c.removed_in > version),
    )
