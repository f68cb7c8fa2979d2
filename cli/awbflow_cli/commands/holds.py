"""`awbflow holds`: place, lift and list legal holds."""

from typing import Annotated

import typer

from awbflow.domain.sites import DEFAULT_SITE
from awbflow.retention import hold_store, holds
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
from awbflow_cli import submission_lookup
from awbflow_cli.options import AsJson, By, OfShipment, OfSubmission, OutDir, SiteName, WholeSite, site_options
from awbflow_cli.output.tables import print_json_lines, print_table

app = typer.Typer(name="holds", help="Legal holds, which stop both erasure and retention.")
Why = Annotated[str, typer.Option(metavar="WORDS", help="Such as the matter's reference.")]


@app.command()
def place(
    why: Why,
    submission: OfSubmission = None,
    shipment: OfShipment = None,
    whole_site: WholeSite = False,
    by: By = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Keep a submission, a shipment or a whole site until the hold is lifted. Later arrivals are held too."""
    with deployment.connect(out) as (ports, _):
        with ports.database.reading() as db:
            subject = submission_lookup.subject(db, site, submission, shipment, whole_site)
            warning = holds.warning_for(db, subject)
        hold = holds.place(ports, subject, command_actor(by), why)
    print(f"Holding {subject}. To end that: awbflow holds lift {hold.id} --why REFERENCE{site_options(site, out)}")
    if warning:
        print(warning)


@app.command()
def lift(
    hold_id: Annotated[str, typer.Argument(metavar="ID", help="As awbflow holds list shows it.")],
    why: Why,
    by: By = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """End a hold. What is past its retention then goes within the hour."""
    with deployment.connect(out) as (ports, _):
        print(f"Lifted the hold on {holds.lift(ports, site, hold_id, command_actor(by), why).subject}.")


@app.command("list")
def list_holds(as_json: AsJson = False, site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """List the holds that stand, and say which of them protect nothing."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        zone, found = sites.get(db, site), hold_store.active(db, site)
        warnings = {one.id: holds.warning_for(db, one.subject) for one in found}
    if as_json:
        print_json_lines(vars(one) | {"warning": warnings[one.id]} for one in found)
        return
    rows = [(one.id, one.subject, zone.shown(one.placed_at), one.placed_by, repr(one.why)) for one in found]
    print_table(("ID", "ON", "PLACED", "BY", "WHY"), rows)
    for one in found:
        if warning := warnings[one.id]:
            print(f"The hold on {one.subject}: {warning}")
