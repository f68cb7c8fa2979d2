"""Finds the files that bear a shipment's number, whether or not they are filed under it."""

from sqlalchemy import Connection, Text, func, select, union

from awbflow.db.tables import filings, observation_sets, observations, submissions
from awbflow.domain.formats import is_valid, named
from awbflow.domain.outcomes import Status
from awbflow.sites import store as sites

_FILE = submissions.c
_BARE_NAME = func.upper(func.replace(func.replace(_FILE.name, " ", ""), "-", ""), type_=Text)
_SEEN = select(observation_sets.c.submission_id, observations.c.value).join_from(observations, observation_sets)


def of(db: Connection, site: str, awb: str) -> dict[str, Status]:
    """The status by id of files in which it was read, that were once filed under it, or are unread and named so."""
    unread = _FILE.site == site, _FILE.status.in_((Status.QUARANTINED, Status.REJECTED))
    ids = union(
        _SEEN.with_only_columns(observation_sets.c.submission_id).where(observations.c.value == awb),
        select(filings.c.submission_id).filter_by(site=site, awb=awb),
        select(_FILE.id).where(*unread, _BARE_NAME.contains(awb, autoescape=True)),
    )
    found = db.execute(select(_FILE.id, _FILE.site, _FILE.status).where(_FILE.id.in_(ids)).order_by(_FILE.id))
    return {row.id: Status(row.status) for row in found if row.site == site}


def rejected_under(db: Connection, site: str, awb: str, found: dict[str, Status]) -> list[str]:
    """Those that were rejected and bear no other number. They belong to this shipment, if to any."""
    rejected = [one for one, status in found.items() if status is Status.REJECTED]
    formats = named(sites.get(db, site).list_formats)
    filed = select(filings.c.submission_id, filings.c.awb).where(filings.c.submission_id.in_(rejected))
    numbers = db.execute(union(_SEEN.where(observation_sets.c.submission_id.in_(rejected)), filed))
    shared = {one for one, value in numbers if value != awb and is_valid(value, formats)}
    return [one for one in rejected if one not in shared]
