"""`awbflow submit`: hands files to a running pipeline."""

from typing import Annotated

import typer

from awbflow.domain.filenames import base_name
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.operations.intake import Intake
from awbflow_admin import deployment, inputs
from awbflow_admin.submit import submit_file
from awbflow_cli.options import OutDir, Paths, SiteName

Urgent = Annotated[bool, typer.Option("--urgent", help="Put them ahead of other work, and batch them at once.")]
Awb = Annotated[
    str | None, typer.Option(metavar="NUMBER", help="The AWB that they belong to, unless their pages speak against it.")
]


def submit(
    paths: Paths, site: SiteName = DEFAULT_SITE, urgent: Urgent = False, awb: Awb = None, out: OutDir = None
) -> None:
    """Hand files to a running pipeline, and print each one's id once it is safely stored."""
    files, unread = inputs.files(paths), 0
    with deployment.connect(out) as (ports, settings):
        intake = Intake(ports, settings.limits)
        awb = intake.given_awb(site, awb)
        for path, folder in files.items():
            if (receipt := submit_file(intake, site, path, folder, urgent=urgent, awb=awb)) is None:
                unread += 1
                continue
            note = "too large" if receipt.refusal else "received" if receipt.is_new else "already received"
            print(receipt.submission_id, note, base_name(path.name), sep="\t", flush=True)
    raise typer.Exit(unread > 0)
