"""`awbflow erase`: previews and carries out an erasure."""

import shlex
import sys
from functools import partial
from typing import Annotated

import typer

from awbflow.domain.errors import Conflict, Unavailable
from awbflow.domain.retention import Extent
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.retention import attestations, erase_rows, previews
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
from awbflow_cli import submission_lookup
from awbflow_cli.options import By, OfShipment, OfSubmission, OutDir, SiteName, WholeSite, site_options
from awbflow_cli.output import lineage_text
from awbflow_cli.output.tables import json_of


def erase(
    submission: OfSubmission = None,
    shipment: OfShipment = None,
    whole_site: WholeSite = False,
    confirm: Annotated[str | None, typer.Option(metavar="CODE", help="Go ahead, with the preview's code.")] = None,
    why: Annotated[str, typer.Option(metavar="WORDS", help="The request's reference. Name no person.")] = "",
    with_other_shipments: Annotated[
        bool,
        typer.Option("--with-other-shipments", help="Take each file whole, even if it has other shipments' pages."),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the preview, or the attestation, as JSON.")] = False,
    by: By = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Show what erasing a submission, a shipment or a site would take. With --confirm, erase it for good.

    Its files are taken back from the targets too. Exits with 1 if a target has yet to give some up.
    """
    from awbflow_admin import complete_erasure

    with deployment.connect(out) as (ports, settings):
        with ports.database.reading() as db:
            subject = submission_lookup.subject(db, site, submission, shipment, whole_site)
            owner, preview = sites.get(db, site), previews.of(db, subject, with_other_shipments=with_other_shipments)
        if confirm is not None:
            # A missing key should stop it now, not halfway.
            attestations.signers(ports.objects, settings.attestation_key)
            order = partial(erase_rows.order, why=why, digest=confirm, with_other_shipments=with_other_shipments)
            try:
                with ports.database.transaction() as db:
                    ordered = order(db, subject, command_actor(by))
            except Unavailable:  # PostgreSQL may have ended it, to break a deadlock with a stage
                with ports.database.transaction() as db:
                    ordered = order(db, subject, command_actor(by))
            done = complete_erasure.finish(ports, settings, ordered)
            if out:
                complete_erasure.clear_hot_folders(ports, owner, done)

    place = site_options(site, out)
    if confirm is None:
        obstacle = preview.obstacle
        whole = vars(preview) | {"confirm": preview.digest, "obstacle": obstacle}
        print(json_of(whole) if as_json else "\n".join(lineage_text.of_preview(preview)))
        if obstacle:
            raise Conflict(obstacle)
        what = "--whole-site" if subject.extent is Extent.SITE else f"--{subject.extent} {shlex.quote(subject.name)}"
        what += " --with-other-shipments" if with_other_shipments else ""
        if not as_json:
            print("\nNothing has been erased yet. To go ahead, which cannot be undone:")
            print(f"  awbflow erase {what} --confirm {preview.digest} --why {shlex.quote(why or 'REFERENCE')}{place}")
        return
    if as_json:
        print(done.attestation, end="")
    else:
        print(*lineage_text.of_erasure(done, preview.descent.named if preview.descent else []), sep="\n")
        print(f"\nFor its signed attestation: awbflow erasures show {done.id}{place}")
    if done.tally.awaiting_removal:
        sys.exit(f"awbflow: {lineage_text.awaiting(done, place)}")
