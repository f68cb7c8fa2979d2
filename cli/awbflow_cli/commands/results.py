"""`awbflow results`: prints every submission's outcome as JSON Lines."""

from typing import Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import Status
from awbflow.sites import store as sites
from awbflow.submissions import shipment_search
from awbflow_admin import deployment
from awbflow_cli.options import AnySite, OutDir


def results(
    awb: Annotated[
        str | None,
        typer.Option("--awb", metavar="AWB", help="Only those filed under this number, or in review with it."),
    ] = None,
    status: Annotated[Status | None, typer.Option(case_sensitive=False, help="Only those with this status.")] = None,
    site: AnySite = None,
    out: OutDir = None,
) -> None:
    """Print what has become of every submission, one JSON line each, in order of arrival."""
    from awbflow.decisions import results

    if awb is not None and not (awb := shipment_search.whole_number(awb)):
        raise Refused("Give --awb a whole number, such as 794627639561.")
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        if site:
            sites.get(db, site)
        for result in results.in_order(db, site, awb=awb, status=status):
            print(result.as_json())
