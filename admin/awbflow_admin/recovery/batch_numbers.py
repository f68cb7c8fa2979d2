"""Keeps the numbers of batches that were printed after a backup from being given again, as far as they are known."""

from collections.abc import Sequence

from sqlalchemy import select

from awbflow.batches import store as batches
from awbflow.db import tables
from awbflow.domain.printing import SERIES
from awbflow.infra.objects import keys
from awbflow.infra.ports import Ports
from awbflow.retention.checkpoint_store import Counters
from awbflow.sites import store as sites
from awbflow.submissions import tombstones
from awbflow_admin.recovery import records


def advance(ports: Ports, later: Sequence[Counters]) -> None:
    """Advances the series past the lost batches, and removes their files, which no later erasure would find.

    Their pages are among the originals.
    """
    with ports.database.reading() as db:
        every = {site.name for site in sites.every(db)} | {one.site for one in later}  # it may be created again
        names = sorted(name for name in every if not tombstones.is_site_erased(db, name))
    for site in names:
        lost, counters = _lost_batches(ports, site), [row for row in later if row.site == site]
        with ports.database.transaction() as db:
            in_use = {SERIES, *db.scalars(select(tables.batch_series.c.series).filter_by(site=site))}
            for name in sorted(in_use | {row.series for row in counters}) if lost or counters else ():
                series, theirs = batches.lock_series(db, site, name), [row for row in counters if row.series == name]
                series.last_number = max([series.last_number + len(lost), *(row.last_number for row in theirs)])
                series.last_seq = max([series.last_seq, *(row.last_seq for row in theirs)])
                series.save(db)
        for batch_id in lost:
            ports.objects.purge(keys.of_batch(site, batch_id))


def _lost_batches(ports: Ports, site: str) -> set[str]:
    lost: set[str] = set()
    for page in records.pages(ports.objects.under(f"{keys.of_site(site)}{records.BATCHES}/")):
        ids = {records.batch_of(one.key) for one in page if records.kind_of(one.key)}
        with ports.database.reading() as db:
            lost |= ids - set(db.scalars(select(tables.batches.c.id).where(tables.batches.c.id.in_(ids))))
    return lost
