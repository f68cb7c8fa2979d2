"""The number formats of a list's versions."""

from sqlalchemy import Connection, func, select

from awbflow.db.tables import list_versions as versions
from awbflow.domain.formats import DEFAULT_FORMATS, in_order
from awbflow.domain.shipment_list import DEFAULT_GRACE
from awbflow.sites import policies


def of_numbers(db: Connection, site: str, version: int) -> tuple[str, ...]:
    """The formats of that version's numbers. A version of release 0.1.0 has those that it was read for."""
    query = select(versions.c.formats, versions.c.imported_at).filter_by(site=site, version=version)
    if (row := db.execute(query).first()) is None:
        return ()
    if row.formats is None:
        return policies.in_force(db, site, row.imported_at).policy.numbers.formats or DEFAULT_FORMATS
    return tuple(row.formats)


def in_force(db: Connection, site: str, version: int) -> tuple[str, ...]:
    """The formats of that version's numbers, and of those that were in their grace when it was made."""
    if (made_at := db.scalar(select(versions.c.imported_at).filter_by(site=site, version=version))) is None:
        return ()
    before_grace = select(func.max(versions.c.version)).where(versions.c.imported_at <= made_at - DEFAULT_GRACE)
    first = db.scalar(before_grace.where(versions.c.site == site, versions.c.version < version)) or 1
    lately = db.scalars(
        select(versions.c.formats).filter_by(site=site).where(versions.c.version.between(first, version))
    )
    ends = *of_numbers(db, site, first), *of_numbers(db, site, version)  # either may be of release 0.1.0
    return in_order([*ends, *(name for formats in lately for name in formats or ())])
