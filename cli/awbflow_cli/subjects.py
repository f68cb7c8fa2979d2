"""The options that name the subject of a hold or an erasure: a submission, a shipment or the site."""

from typing import TYPE_CHECKING, Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow.domain.keeping import Extent, Subject

if TYPE_CHECKING:
    from sqlalchemy import Connection

Submission = Annotated[str | None, typer.Option(metavar="ID", help="A submission's id, or its file's name.")]
Shipment = Annotated[str | None, typer.Option(metavar="AWB", help="All paperwork that is filed under this number.")]
WholeSite = Annotated[bool, typer.Option("--whole-site", help="All that the site has.")]


def resolve(db: "Connection", site: str, submission: str | None, shipment: str | None, whole_site: bool) -> Subject:
    from awbflow.db import sites
    from awbflow.keeping import typed_shipment
    from awbflow_cli import file_names

    if (submission is not None) + (shipment is not None) + whole_site != 1:
        raise Refused("Give one of --submission, --shipment and --whole-site.")
    sites.get(db, site)
    if shipment is not None:
        return typed_shipment.subject(db, site, shipment)
    if submission is None:
        return Subject(site, Extent.SITE, site)
    return Subject(site, Extent.SUBMISSION, file_names.only(db, site, submission))
