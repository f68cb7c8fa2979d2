"""Raises Erased for a request about a submission that is erased before it, or while it runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select

from awbflow.db.database import Database
from awbflow.db.tables import submissions
from awbflow.domain.errors import Erased
from awbflow.domain.outcomes import Status

ERASED = "It has been erased, with all that came from it."


@contextmanager
def unless_erased(database: Database, site: str, submission_id: str) -> Iterator[None]:
    """Raises Erased in place of the block's result or error, since the rows can go between two of its queries."""
    try:
        yield
    finally:
        with database.reading() as db:
            if db.scalar(select(submissions.c.status).filter_by(site=site, id=submission_id)) == Status.ERASED:
                raise Erased
