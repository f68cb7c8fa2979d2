"""Checks that erasures are complete: looks for objects and rows that they should have removed."""

from collections.abc import Iterator, Sequence

import msgspec
from sqlalchemy import Connection, Row, select

from awbflow.db import tables
from awbflow.domain.outcomes import Status
from awbflow.domain.retention import Extent
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import MissingObject, ObjectInfo
from awbflow.infra.ports import Ports
from awbflow.retention import delete_rows, erasure_store, journal, replace_originals
from awbflow.submissions import tombstones
from awbflow_admin.recovery import records
from awbflow_admin.recovery.findings import Finding, Kind

_ERASURE, _STONE, _FILE = tables.erasures.c, tables.tombstones.c, tables.submissions.c
_TIMES = select(*_ERASURE["id", "finished_at", "due_at"])


class ErasureIndex:
    """Finds the erasures that cover an object, for one scan. It holds a few ids for each that a person ordered."""

    def __init__(self, db: Connection) -> None:
        self._by_batch: dict[str, str] = {}
        self.being_remade: set[str] = set()
        """Batches whose files a recent erasure has taken."""
        for row in db.execute(select(*_ERASURE["id", "tally", "due_at", "extent"]).order_by("ordered_at")):
            self._by_batch |= dict.fromkeys(row.tally["batch_ids"] if row.extent else (), row.id)
            self.being_remade.update(row.tally["batch_ids"] if row.due_at else ())

    def erasures_of(
        self, db: Connection, stored: ObjectInfo, *, is_recorded: bool
    ) -> Sequence[Row[str, object, object]]:
        """The erasures that should remove this object, with their times."""
        key, site, kind = stored.key, records.site_of(stored.key), records.kind_of(stored.key)
        if whole := db.execute(_TIMES.filter_by(site=site, extent=Extent.SITE)).all():
            return whole
        by_stone = _TIMES.join(tables.tombstones).where(_STONE.site == site)
        if kind == records.ORIGINALS:
            return db.execute(by_stone.where(_STONE.original == key)).all()
        if kind == records.DERIVED and tombstones.is_content_erased(db, site, sha256 := key.split("/")[4]):
            return db.execute(by_stone.where(_STONE.sha256 == sha256)).all()
        if kind == records.BATCHES and not is_recorded and (erasure_id := self._by_batch.get(records.batch_of(key))):
            return db.execute(_TIMES.filter_by(id=erasure_id)).all()
        return []


def is_overdue(stored: ObjectInfo, erasures: Sequence[Row[str, object, object]]) -> bool:
    """Whether the object should be gone by now. One written after an erasure goes when that is gone over again."""
    return all(one.finished_at and (not one.due_at or stored.written_at < one.finished_at) for one in erasures)


def tombstoned_among(db: Connection, page: Sequence[str]) -> set[str]:
    """Derivatives of bytes that have a tombstone. Few are, so only those get a closer look."""
    hashes = {key: key.split("/")[4] for key in page if records.kind_of(key) == records.DERIVED}
    sites = _STONE.site.in_({records.site_of(key) for key in hashes})
    erased = set(db.scalars(select(_STONE.sha256).where(sites, _STONE.sha256.in_(set(hashes.values())))))
    return {key for key, sha256 in hashes.items() if sha256 in erased}


def of_site(ports: Ports, site: str) -> Iterator[Finding]:
    """Finds a site's erased rows and keys that are still there."""
    with ports.database.reading() as db:
        whole = db.scalar(_TIMES.filter_by(site=site, extent=Extent.SITE).where(_ERASURE.finished_at.is_not(None)))
        erased_ids = select(_FILE.id).filter_by(site=site, status=Status.ERASED)
        alive = select(_FILE.id).join(tables.tombstones, _STONE.submission_id == _FILE.id)
        left = {"submissions": alive.where(_STONE.site == site, _FILE.status != Status.ERASED)}
        for table in delete_rows.BY_SUBMISSION:
            left[table.name] = select(table.c.submission_id).where(table.c.submission_id.in_(erased_ids)).distinct()
        link = tables.paperless_links.c  # which stays while a container has members
        members = select(_FILE.id).where(_FILE.root_id == link.submission_id, _FILE.status != Status.ERASED)
        left["paperless_links"] = left["paperless_links"].where(~members.exists())
        rows = [(name, one) for name, query in left.items() for one in db.scalars(query.limit(records.AT_A_TIME))]
        for erasure in erasure_store.ordered(db, site, None, _ERASURE.finished_at.is_not(None)):
            rows += [("submissions", one) for one in replace_originals.outstanding(db, erasure)]
    yield from (Finding(Kind.ERASED_ROWS_LEFT, site, name, one) for name, one in rows)
    for one in ports.objects.under(f"{keys.SITE_KEYS}{site}/") if whole else ():
        yield Finding(Kind.ERASED_OBJECT_LEFT, site, one.key, whole)


def unknown_to_the_database(ports: Ports) -> Iterator[Finding]:
    """Finds journal entries that the database lacks. Each commits first, so only a restore can make one."""
    for prefix, table, ids in (
        (keys.ERASURES, tables.erasures, journal.erasure_ids),
        (keys.HOLDS, tables.holds, journal.hold_ids),
    ):
        for page in records.pages(ids(ports.objects)):
            with ports.database.reading() as db:
                unknown = set(page) - set(db.scalars(select(table.c.id).where(table.c.id.in_(page))))
            for one in sorted(unknown):
                yield Finding(Kind.LEDGER_AHEAD, _site_of(ports, prefix, one), f"{prefix}{one}.json", one)


def _site_of(ports: Ports, prefix: str, entry_id: str) -> str:
    try:
        if prefix == keys.ERASURES:
            return journal.read_erasure(ports.objects, entry_id).erasure.site
        return journal.read_hold(ports.objects, entry_id).subject.site
    except (MissingObject, msgspec.DecodeError):
        return ""
