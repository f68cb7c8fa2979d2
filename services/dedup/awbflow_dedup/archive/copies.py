"""Which of the archive's documents we have clean copies of, and which we could not open."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from awbflow.db import statements
from awbflow.db.tables import archive_copies


@dataclass(frozen=True)
class Copy:
    stamp: str
    """It changes with the archive, the document's time there and our way of making clean copies."""
    fetched_at: datetime
    sha256: str | None = None
    """None for a document that could not be opened."""
    pages: int = 0
    clean: str | None = None


def of_shipment(db: Connection, site: str, awb: str) -> dict[str, Copy]:
    rows = db.execute(select(archive_copies).filter_by(site=site, awb=awb))
    return {row.document: Copy(row.stamp, row.fetched_at, row.sha256, row.pages, row.clean) for row in rows}


def record(db: Connection, site: str, awb: str, document: str, copy: Copy) -> None:
    statements.put(db, archive_copies, {"site": site, "awb": awb, "document": document, **asdict(copy)})
