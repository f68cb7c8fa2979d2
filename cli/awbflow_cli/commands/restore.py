"""`awbflow restore`: restores an embedded folder from a backup, or checks the backup."""

import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from awbflow.actions import store as actions
from awbflow.domain.errors import Refused
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings, load
from awbflow.infra.telemetry import logs
from awbflow_admin.actor import command_actor, shell_quote
from awbflow_admin.recovery import tar
from awbflow_cli.options import By, file_option, path_argument

_LEDGER = "Where to learn of later erasures and holds: a later backup, the old folder, or a copy of its store."


def restore(
    backup: Annotated[Path, path_argument(metavar="FILE", help="What awbflow backup made.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder of awbflow run or serve to restore.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace DIR's database. The files that it received since are kept.")
    ] = False,
    ledger: Annotated[list[Path] | None, file_option(metavar="PATH", help=_LEDGER)] = None,
    none_later: Annotated[
        bool, typer.Option("--no-later-erasures", help="Nothing has been erased or held since the backup.")
    ] = False,
    check: Annotated[bool, typer.Option("--check", help="Only check that it is whole. Exits with 1 if not.")] = False,
    by: By = None,
) -> None:
    """Restore the folder of run or serve, without what has been erased since the backup.

    It is safe to interrupt and to repeat.
    """
    from awbflow_admin.recovery import restore

    logs.configure("warning", as_json=False)
    if check:
        with TemporaryDirectory() as scratch:
            try:
                label = restore.check(backup, Path(scratch))
            except tar.Damaged as fault:
                sys.exit(f"awbflow: {fault}")
        print(f"{label.name} is whole.")
        return
    if out is None:
        raise Refused("Say which folder to restore: --out DIR.")
    label, done = restore.restore(
        backup, out.resolve(), ledger or [], load(Settings), command_actor(by), over=replace, none_later=none_later
    )
    print(f"Restored {out} as it was at {label.made_at:%Y-%m-%d %H:%M:%S} UTC.", *done.lines(), sep="\n")
    print("Pages that were delivered since then may be delivered again.")
    if lacking := _batches_lacking(out):
        print(f"Waiting for the printer at the time of the backup, and not in this folder: {', '.join(lacking)}.")
        print(f"If one was never printed: awbflow batch reprint BATCH --out {shell_quote(out)}")
    if none_later:
        print("If keys were revoked or users disabled since then, do so again. Batch numbers may repeat.")
    print(f"Next: awbflow verify --out {shell_quote(out)}")
    if troubles := list(done.troubles(f" --out {shell_quote(out)}")):
        sys.exit("\n".join(f"awbflow: {one}" for one in troubles))


def _batches_lacking(out: Path) -> list[str]:
    """A backup has no delivered files, and none is sent again."""
    with closing(Ports.embedded(out).database) as database, database.reading() as db:
        waiting = actions.uncollected_in(db, ".")
    return sorted(Path(one.what).stem for one in waiting if not (out / one.what).exists())
