"""`awbflow retry`: gives the system another go at many cases."""

from typing import Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import Reason
from awbflow.domain.wording import counted
from awbflow.operations import review
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
from awbflow_cli.options import AnySite, By, OutDir


def retry(
    reasons: Annotated[
        list[str] | None,
        typer.Option("--reason", metavar="CODE", help="Only cases with this reason, such as damaged_file."),
    ] = None,
    by: By = None,
    site: AnySite = None,
    out: OutDir = None,
) -> None:
    """Retry all open cases, quarantined files too, as after an upgrade or a raised limit."""
    chosen = [_reason(code) for typed in reasons or () for code in typed.split(",")]
    with deployment.transaction(out) as db:
        owners = [sites.get(db, site)] if site else sites.every(db)
        queued = [review.retry_all(db, one, command_actor(by), chosen) for one in owners]
    retried = sum(one.retried for one in queued)
    print(f"Retrying {counted(retried, 'case')}." if retried else "No case can be retried.")
    if count := sum(one.set_aside for one in queued):
        print(f"{counted(count, 'file')} will be fetched from SET_ASIDE while the hot folder is watched.")
    if count := sum(one.for_a_person for one in queued):
        print(f"Not retried: {counted(count, 'case')} that only a person can decide.")
    if count := sum(one.not_stored for one in queued):
        print(f"Not retried: {counted(count, 'file')} that awbflow does not have, and that must be sent again.")
    if out and retried:
        print("Unless awbflow serve is running on this folder, the next awbflow run or serve takes it from there.")


def _reason(code: str) -> Reason:
    try:
        return Reason(code.strip().lower())
    except ValueError:
        raise Refused(f"{code!r} is not a reason code. awbflow results shows each case's reason.") from None
