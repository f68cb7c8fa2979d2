"""Screens again the filings that were not checked against the archive, once it is back, if they are not yet batched."""

from datetime import timedelta

from sqlalchemy import select

from awbflow.db import tables
from awbflow.db.tables import batch_parts, filings
from awbflow.domain.ids import now
from awbflow.domain.screening import Unchecked
from awbflow.duplicates import screenings
from awbflow.infra.ports import Ports
from awbflow.sites import store as sites
from awbflow_dedup.archive.cache import ArchiveCache

_CURABLE = [cause for cause in Unchecked if cause.is_archive_fault]


def request(cache: ArchiveCache, ports: Ports, rest: timedelta = timedelta(seconds=30)) -> None:
    """Sends such filings to be screened again. `rest` keeps one that is on its way from being sent twice."""
    waiting = select(batch_parts.c.filing_id, batch_parts.c.site, batch_parts.c.awb).filter_by(batch_id=None)
    waiting = waiting.join_from(batch_parts, filings).join(tables.screenings).order_by(batch_parts.c.arrival)
    screened, not_since = tables.screenings.c, now() - rest
    with ports.database.reading() as db:
        rows = db.execute(waiting.where(screened.unchecked.in_(_CURABLE), screened.screened_at < not_since)).all()
        by_name = {name: sites.get(db, name) for name in {row.site for row in rows}}
    for filing_id, site, awb in rows:
        if cache.is_available(by_name[site], awb):
            with ports.database.transaction() as db:
                if screenings.claim_rescreen(db, filing_id, not_since):
                    screenings.screen_again(db, filings.c.id == filing_id)
