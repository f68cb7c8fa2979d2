"""Hands files on this machine to ingress."""

from pathlib import Path

from awbflow.domain.channels import Channel
from awbflow.operations.intake import Arrival, Intake, Receipt, Unreadable
from awbflow_admin.actor import command_actor, warn


def submit_file(
    intake: Intake, site: str, path: Path, folder: str, *, urgent: bool = False, awb: str | None = None
) -> Receipt | None:
    """Submits a file, or says why it cannot be read and returns None. The same unchanged path again is a retry."""
    try:
        return intake.receive_file(
            Arrival(
                site,
                Channel.PATH,
                path.name,
                source=str(path),
                urgent=urgent,
                by=command_actor(),
                folder=folder,
                awb=awb,
            ),
            path,
        )
    except Unreadable as error:
        warn(f"cannot read {path}: {error}")
        return None
