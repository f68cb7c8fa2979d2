"""Numbers that a person took off a site's list. They get no grace, and a reload does not put them back."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, func, insert, select, update

from awbflow.db.tables.site_setup import list_removals as removals

_LATEST = select(removals.c.awb, func.max(removals.c.version)).group_by(removals.c.awb)
_LATEST = _LATEST.where(removals.c.site == bindparam("site"), removals.c.version <= bindparam("version"))
_LATEST = _LATEST.where(removals.c.awb.between(bindparam("low"), bindparam("high")))


def record(db: Connection, site: str, awbs: Collection[str], version: int) -> None:
    db.execute(insert(removals), [{"site": site, "awb": awb, "version": version, "is_standing": True} for awb in awbs])


def latest(db: Connection, site: str, awbs: Collection[str], version: int) -> dict[str, int]:
    """For each of these numbers that had been removed by that version, the version of its last removal."""
    if not awbs:
        return {}
    found = db.execute(_LATEST, {"site": site, "version": version, "low": min(awbs), "high": max(awbs)})
    return {awb: removed_in for awb, removed_in in found if awb in awbs}


def since(db: Connection, site: str, version: int) -> dict[str, int]:
    """The numbers that were removed after that version, each with the version of its last removal."""
    later = select(removals.c.awb, removals.c.version).filter_by(site=site).where(removals.c.version > version)
    return dict(db.execute(later.order_by(removals.c.version)).all())


def active(db: Connection, site: str) -> set[str]:
    """The numbers that a reload leaves out."""
    return set(db.scalars(select(removals.c.awb).filter_by(site=site, is_standing=True)))


def expire(db: Connection, site: str, awbs: Collection[str]) -> None:
    """Let a reload list these numbers again."""
    if awbs:
        which = update(removals).filter_by(site=site).where(removals.c.awb == bindparam("which"))
        db.execute(which.values(is_standing=False), [{"which": awb} for awb in awbs])
