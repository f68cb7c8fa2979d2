"""Chooses the work that goes to the bulk topics, so that a site's flood delays only itself."""

from datetime import timedelta

from sqlalchemy import Connection, bindparam, func, select

from awbflow.db.tables import sites, submissions
from awbflow.domain.ids import now
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.outcomes import Status
from awbflow.domain.priorities import Priority

FEWEST_FILES, _MOST_FILES = 20, 500
"""A site with this many files waiting may overflow, and with that many it does."""
_TIMES_AS_MANY = 10
_LARGE_FILE = 20 * MEGABYTE
_RECENT = timedelta(minutes=5)  # a bound on the index entries to pass, which an open snapshot keeps after they die

_FILE = submissions.c
_WAITING = select(_FILE.id).filter_by(status=Status.PENDING).limit(bindparam("most"))
_OWN = _WAITING.where(_FILE.site == bindparam("site"), _FILE.received_at > bindparam("since"))
_OTHERS = _WAITING.where(_FILE.site.in_(select(sites.c.name).where(sites.c.name != bindparam("site"))))
_COUNT_OWN, _COUNT_OTHERS = (select(func.count()).select_from(one.subquery()) for one in (_OWN, _OTHERS))


def priority_for(db: Connection, site: str, size: int = 0) -> Priority:
    """The priority of a site's new file. A site with far less waiting than others stays out of their flood's way."""
    if size > _LARGE_FILE:
        return Priority.BULK
    own = db.scalar(_COUNT_OWN, {"site": site, "since": now() - _RECENT, "most": _MOST_FILES}) or 0
    if FEWEST_FILES < own < _MOST_FILES:
        others = db.scalar(_COUNT_OTHERS, {"site": site, "most": own * _TIMES_AS_MANY}) or 0
        return Priority.BULK if others < own * _TIMES_AS_MANY else Priority.NORMAL
    return Priority.NORMAL if own <= FEWEST_FILES else Priority.BULK


def priority_of_many(files: int) -> Priority:
    """The priority of work on so many files that one cause sets off, such as a ZIP file or a change of the list."""
    return Priority.BULK if files > FEWEST_FILES else Priority.NORMAL
