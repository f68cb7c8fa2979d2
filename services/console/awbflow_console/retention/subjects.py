"""Resolves the subject of a hold or an erasure: a submission, a shipment or the site."""

from collections.abc import Collection
from typing import Annotated

from fastapi import Query
from sqlalchemy import Connection, select

from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.domain.filenames import as_text
from awbflow.domain.retention import Extent, Subject
from awbflow.retention import awb_input
from awbflow.submissions import store as submissions, unaided
from awbflow.web.not_found import or_404
from awbflow_console import paths
from awbflow_console.auth import SiteRequest

DATA = f"{paths.SITE}/data"
Name = Annotated[str, Query(max_length=300)]


def resolve(db: Connection, req: SiteRequest, extent: Extent, name: str) -> Subject:
    """The subject that a request names. A submission may be given by its file's name."""
    site, name = req.site.name, as_text(name).strip()
    if extent is Extent.SHIPMENT:
        return awb_input.subject(db, site, name)
    subject = Subject(site, extent, site if extent is Extent.SITE else name)
    if extent is Extent.SITE or submissions.exists(db, site, subject.name):
        return subject
    if not subject.name:  # which is every erased file's name
        raise Refused("Give the submission's id, or its file's name.")
    found = or_404(submissions.ids_named(db, site, subject.name), f"No submission at {site} has that id or file name.")
    if len(found) > 1:
        raise Refused(f"{len(found):,} submissions have that name. Search for it, and go on from the right one's page.")
    return Subject(site, extent, found[0])


def page_of(req: SiteRequest, subject: Subject) -> str:
    return req.at("/data" if subject.extent is Extent.SITE else f"/{subject.extent}s/{subject.name}")


def names_of(db: Connection, site: str, ids: Collection[str]) -> dict[str, str]:
    """Submissions' file names, by id. An erased one's is empty."""
    file = tables.submissions.c
    found = db.execute(select(file.id, file.site, file.name).where(file.id.in_(ids)))
    return {row.id: row.name for row in found if row.site == site}


def unaided_among(db: Connection, ids: Collection[str]) -> set[str]:
    """Those of the ids that are unaided cases, or placeholders that stand for such cases."""
    return unaided.among(db, ids) | set(filter(unaided.is_mask, ids))
