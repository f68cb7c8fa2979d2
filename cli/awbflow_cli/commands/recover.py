"""`awbflow recover`: publishes lost events again, and reconciles after a restore."""

import sys
from contextlib import nullcontext
from typing import Annotated

import typer

from awbflow.db import migrations
from awbflow.db.time_limits import long_work
from awbflow.domain.errors import Conflict
from awbflow.domain.roles import EVERY_SITE
from awbflow.retention import checkpoints
from awbflow_admin import deployment, locks
from awbflow_admin.actor import command_actor, shell_quote
from awbflow_admin.recovery.salvage import Salvage
from awbflow_cli.options import By, OutDir

_AFTER_RESTORE = "The database or the bucket has been restored, or the database has lost its latest commits."


def recover(
    after_restore: Annotated[bool, typer.Option("--after-restore", help=_AFTER_RESTORE)] = False,
    by: By = None,
    out: OutDir = None,
) -> None:
    """Make any missing topics, and send again each event that no stage has handled. Safe to repeat, and under traffic.

    With --after-restore, first bring the database up to the store: erasures, holds, batch numbers, revoked access
    and the files that have lost their record. No service works on an older database until then.
    """
    from awbflow.operations.setup import set_up
    from awbflow_admin.recovery import reconcile, republish

    with (
        deployment.connect(out, checked=not after_restore) as (ports, settings),
        locks.held(out, *locks.EVERY) if out and after_restore else nullcontext(),
        long_work(),
    ):
        with ports.database.reading() as db:
            if not migrations.revision(db):  # making its tables would be in pg_restore's way
                raise Conflict("The database is empty: restore it first.")
        if missing := republish.make_topics(ports):
            print(f"Created topics: {len(missing)}.")
        done = None
        if after_restore:
            if workers := republish.count_workers(ports):
                raise Conflict(f"Stop every service first: Kafka still counts {workers} of their workers.")
            set_up(ports)
            done = reconcile.after_restore(ports, settings.attestation_key, Salvage(), command_actor(by))
            print(*done.lines(), sep="\n")
        # What is on the topics after a restore comes from a time that the database never reached.
        republish.reset_offsets(ports, at_the_end=after_restore)
        events = republish.unhandled(ports)
        with ports.database.transaction() as db:
            deployment.record(db, EVERY_SITE, "work.recovered", None, by, events=events, **done.facts if done else {})
        if after_restore:
            checkpoints.accept(ports)  # last: services that wait for it start at once
            checkpoints.write(ports)
    print(f"Events to send again: {events:,}." + (" They go out as the services run." if events else ""))
    if troubles := done and list(done.troubles(f" --out {shell_quote(out)}" if out else "")):
        sys.exit("\n".join(f"awbflow: {one}" for one in troubles))
