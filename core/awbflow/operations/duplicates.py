"""Releases pages that are held as repeats."""

from collections.abc import Collection

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.duplicates import screenings
from awbflow.duplicates.screenings import Released
from awbflow.submissions.store import Submission


def release(db: Connection, submission: Submission, pages: Collection[int] | None, by: str) -> Released:
    """Lets the named pages go to print, or with None all that are held."""
    released = screenings.release(db, submission, pages, by)
    audit.record(db, submission.site, by, "pages.released", submission.id, pages=released.pages)
    return released
