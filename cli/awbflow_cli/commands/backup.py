"""`awbflow backup`: backs up an embedded folder, or records another tool's backup."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor, shell_quote
from awbflow_admin.recovery import backup_registry
from awbflow_cli.options import By, OutDir, path_argument


def backup(
    folder: Annotated[Path | None, path_argument(metavar="[FOLDER]", help="Where to put the backup's file.")] = None,
    record_only: Annotated[
        bool, typer.Option("--record-only", help="Make none, but record that other tools just have, as for a cluster.")
    ] = False,
    by: By = None,
    out: OutDir = None,
) -> None:
    """Back up the folder of run or serve as one checksummed file, even while it is at work.

    The file never has the master key. Erasures' attestations list each backup that may hold what they erased.
    """
    from awbflow_admin.recovery import backup

    if record_only and folder:
        raise Refused("--record-only makes no file: leave out the folder.")
    if not record_only and not (folder and out):
        raise Refused(
            "Say: awbflow backup FOLDER --out DIR. For a cluster, use pg_dump and S3's tools, then --record-only."
        )
    with deployment.connect(out) as (ports, _):
        if folder is None or out is None:
            name = backup_registry.register(ports.objects)
            with ports.database.transaction() as db:
                backup_registry.record(db, name, command_actor(by))
            print(name)
            return
        made, is_encrypted = backup.make(ports, folder, command_actor(by)), bool(ports.objects.keyring.ids())
    size = made.path.stat().st_size / 1e6
    print(f"Made {made.path}\nOriginals: {made.originals:,}. Objects in all: {made.objects:,}. Size: {size:,.1f} MB.")
    if is_encrypted:
        print("It opens only with the master key, which is not in it.")
    if made.lacking:
        sys.exit(
            f"awbflow: originals that the store has lost: {made.lacking:,}. See awbflow verify --out {shell_quote(out)}"
        )
