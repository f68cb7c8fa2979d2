"""`awbflow pause` and `awbflow resume`: hold live stages, and let them go on."""

from collections.abc import Collection
from typing import Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow.domain.filenames import as_text
from awbflow.domain.roles import EVERY_SITE
from awbflow.domain.topology import PAUSABLE
from awbflow.queue import pauses
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor, shell_quote
from awbflow_cli.options import By, OutDir

Stages = Annotated[list[str] | None, typer.Argument(metavar="STAGE", help=f"Of {', '.join(PAUSABLE)}.")]
Every = Annotated[bool, typer.Option("--all", help="Every stage.")]
Why = Annotated[str | None, typer.Option(metavar="WORDS", help="For awbflow status and the audit trail.")]


def pause(stages: Stages = None, every: Every = False, why: Why = None, by: By = None, out: OutDir = None) -> None:
    """Hold live stages, for every site. Workers finish what is in hand, and the rest waits until `resume`."""
    chosen, why = _chosen(stages, every, PAUSABLE), " ".join(as_text(why or "").split()) or None
    with deployment.transaction(out) as db:
        before = pauses.every(db)
        newly = [stage for stage in chosen if pauses.pause(db, stage, command_actor(by), why)]
        for stage in newly:
            deployment.record(db, EVERY_SITE, "stage.paused", by=by, stage=stage, why=why)
    for one in (before[stage] for stage in chosen if stage in before):
        print(f"{one.stage} was paused already, by {one.by} at {one.at:%Y-%m-%d %H:%M} UTC.")
    if newly:
        again = " ".join(["--all"] if every and not before else newly) + (f" --out {shell_quote(out)}" if out else "")
        print(f"Paused {', '.join(newly)}. To go on: awbflow resume {again}")


def resume(stages: Stages = None, every: Every = False, by: By = None, out: OutDir = None) -> None:
    """Let paused stages go on."""
    with deployment.transaction(out) as db:
        chosen = _chosen(stages, every, dict.fromkeys([*PAUSABLE, *pauses.every(db)]))  # a newer release's, too
        resumed = [stage for stage in chosen if pauses.resume(db, stage)]
        for stage in resumed:
            deployment.record(db, EVERY_SITE, "stage.resumed", by=by, stage=stage)
        left = pauses.every(db)
    said = f"Resumed {', '.join(resumed)}." if resumed else "Nothing was resumed."
    print(said, f"Still paused: {', '.join(left)}." if left else "No stage is paused.")


def _chosen(stages: list[str] | None, every: bool, known: Collection[str]) -> list[str]:
    """The stages that were named, always in one order, so that two commands at once cannot deadlock."""
    if bool(stages) == every:
        raise Refused(f"Give --all, or some of {', '.join(known)}.")
    if unknown := [stage for stage in stages or () if stage not in known]:
        raise Refused(f"{unknown[0]!r} is not a stage that can be paused. Choose from {', '.join(known)}.")
    return [stage for stage in known if stage in (stages or known)]
