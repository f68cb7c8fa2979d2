"""`awbflow erasures`: list and finish erasures, and show and verify their attestations."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.retention import CopyState
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.infra import signing
from awbflow.infra.disk import disk_refusals
from awbflow.retention import attestations, erasure_store
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_cli.options import AsJson, Limit, OutDir, SiteName, listed_by, path_argument, site_options
from awbflow_cli.output import lineage_text
from awbflow_cli.output.tables import print_listing

app = typer.Typer(name="erasures", help="List erasures, finish them, and show and verify their attestations.")
_LARGEST_ATTESTATION = 16 * MEGABYTE


@app.command("list")
def list_erasures(
    limit: Limit = 50, as_json: AsJson = False, site: SiteName = DEFAULT_SITE, out: OutDir = None
) -> None:
    """List the erasures, newest first."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        zone, found = sites.get(db, site), erasure_store.ordered(db, site, limit)
    rows = [(one.id, one.subject, zone.shown(one.ordered_at), one.ordered_by, _state(one)) for one in found]
    print_listing(found, ("ID", "OF", "ORDERED", "BY", "STATE"), rows, as_json=as_json)


@app.command()
def show(
    erasure_id: Annotated[str, listed_by("erasures")],
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Print an erasure's signed attestation."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        found = erasure_store.find(db, erasure_id)
    if not (found and found.site == site and found.subject):
        raise Refused(f"Site {site} has no erasure {erasure_id!r}: see awbflow erasures list.")
    if found.attestation is None:
        raise Refused(f"It is not finished: awbflow erasures resume{site_options(site, out)}")
    print(found.attestation, end="")


@app.command()
def resume(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Finish those that were interrupted, or wait for a target. The action-outbox service, run and serve do so too."""
    from awbflow_admin import complete_erasure

    with deployment.connect(out) as (ports, settings):
        with ports.database.reading() as db:
            sites.get(db, site)
            unfinished = [
                one for one in erasure_store.ordered(db, site) if not one.finished_at or one.tally.awaiting_removal
            ]
        ended = [complete_erasure.finish(ports, settings, one) for one in unfinished]
    for one in (one for one in ended if not one.tally.awaiting_removal):
        print(f"Finished {one.id}, of {one.subject}.")
    if not unfinished:
        print("No erasure is unfinished.")
    if waiting := [one for one in ended if one.tally.awaiting_removal]:
        sys.exit("\n".join(f"awbflow: {lineage_text.awaiting(one, site_options(site, out))}" for one in waiting))


@app.command("public-key")
def show_public_key(out: OutDir = None) -> None:
    """Print the public key that checks this deployment's attestations."""
    with deployment.connect(out) as (ports, settings):
        print(signing.public_key(attestations.signers(ports.objects, settings.attestation_key)[0]))


@app.command()
def verify(
    file: Annotated[Path, path_argument(metavar="FILE", help="What awbflow erasures show printed.")],
    public_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="The signer's. Default: the deployment's.")
    ] = None,
    out: OutDir = None,
) -> None:
    """Check an attestation's signature, and exit with 1 if it fails. With --public-key it needs no deployment."""
    with disk_refusals(f"Cannot read {file}"), file.open("rb") as saved:
        content = saved.read(_LARGEST_ATTESTATION)
    if public_key:
        known = [public_key.strip()]
    else:
        with deployment.connect(out) as (ports, settings):
            known = list(map(signing.public_key, attestations.signers(ports.objects, settings.attestation_key)))
    try:
        said = attestations.verified_statement(content, known)
    except Refused as fault:
        sys.exit(f"awbflow: {fault}")
    print(f"It is genuine: {said['extent']} {said['name']} of site {said['site']}, erased at {said['finished_at']}.")
    if awaited := sum(one["count"] for one in said["elsewhere"] if one["way"] == CopyState.AWAITING_REMOVAL):
        print(f"Files that had yet to be taken back from targets when it was signed: {awaited:,}.")


def _state(erasure: erasure_store.Erasure) -> str:
    return "unfinished" if not erasure.finished_at else "files at targets" if erasure.tally.awaiting_removal else "done"
