"""The options that name the subject of a hold or an erasure: a submission, a shipment or the site."""

from typing import Annotated

import typer
from sqlalchemy import Connection

from awbflow.domain.errors import Refused
from awbflow.domain.retention import Extent, Subject
from awbflow.retention import awb_input
from awbflow.sites import store as sites
from awbflow_cli import submission_lookup

Submission = Annotated[str | None, typer.Option(metavar="ID", help="A submission's id, or its file's name.")]
Shipment = Annotated[str | None, typer.Option(metavar="AWB", help="All paperwork that is filed under this number.")]
WholeSite = Annotated[bool, typer.Option("--whole-site", help="All that the site has.")]


def resolve(db: Connection, site: str, submission: str | None, shipment: str | None, whole_site: bool) -> Subject:
    if (submission is not None) + (shipment is not None) + whole_site != 1:
        raise Refused("Give one of --submission, --shipment and --whole-site.")
    sites.get(db, site)
    if shipment is not None:
        return awb_input.subject(db, site, shipment)
    if submission is None:
        return Subject(site, Extent.SITE, site)
    return Subject(site, Extent.SUBMISSION, submission_lookup.only(db, site, submission))
