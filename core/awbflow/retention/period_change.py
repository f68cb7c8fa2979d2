"""What a shorter retention would remove that cannot be made again."""

from sqlalchemy import ColumnElement, Connection, func, select

from awbflow.db.tables import submissions
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status
from awbflow.domain.retention import Retention, years_before
from awbflow.domain.sites import Site

_FILE = submissions.c


def falling_due(db: Connection, site: Site, new: Retention) -> tuple[int, int]:
    """How many originals, and how many records, the new retention would remove at most."""

    def count(old_years: int | None, new_years: int | None, which: ColumnElement[bool]) -> int:
        start, end = (years_before(now(), years) for years in (old_years, new_years))
        between = _FILE.site == site.name, _FILE.received_at >= start, _FILE.received_at < end
        return db.scalar(select(func.count()).where(*between, which)) or 0

    return (
        count(site.retention.original_years, new.original_years, _FILE.original.is_not(None)),
        count(site.retention.decision_years, new.decision_years, _FILE.status != Status.ERASED),
    )
