"""`awbflow dead-letters`: list, show and redrive events that a stage has given up on."""

from typing import Annotated

import msgspec
import typer
from sqlalchemy import Connection

from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import Reason
from awbflow.domain.topology import STAGE_INPUTS
from awbflow.operations import dead_letters as letter_ops
from awbflow.queue import dead_letters
from awbflow.queue.dead_letters import Letter
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
from awbflow_cli.options import AnySite, AsJson, Limit, OutDir, listed_by
from awbflow_cli.output.tables import print_listing

app = typer.Typer(name="dead-letters", help="Events that a stage has given up on.")

StageName = Annotated[str | None, typer.Option("--stage", help="Only this stage's.")]
ReasonCode = Annotated[str | None, typer.Option("--reason", help="Only those with this reason code.")]


@app.command("list")
def list_letters(
    stage: StageName = None,
    reason: ReasonCode = None,
    redriven: Annotated[bool, typer.Option("--all", help="Those that have been redriven, too.")] = False,
    limit: Limit = 50,
    as_json: AsJson = False,
    site: AnySite = None,
    out: OutDir = None,
) -> None:
    """List the open dead letters, newest first."""
    with deployment.transaction(out) as db:
        _check_filters(db, site, stage, reason)
        found = dead_letters.newest(db, limit, is_open=not redriven, site=site, stage=stage, reason=reason)
    rows = [
        (
            one.id,
            f"{one.at:%Y-%m-%d %H:%M} UTC",
            one.site or "-",
            one.stage,
            one.reason,
            one.subject_id or "-",
            "redriven" if one.redriven_at else "open",
        )
        for one in found
    ]
    if found or as_json:
        print_listing(found, ("ID", "TIME", "SITE", "STAGE", "REASON", "SUBJECT", "STATE"), rows, as_json=as_json)
    else:
        print("There are no such dead letters.")


@app.command()
def show(letter_id: Annotated[str, listed_by("dead-letters")], out: OutDir = None) -> None:
    """Print one as JSON, with its event. A message that cannot be decoded is given in base64."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        content = dead_letters.content_of(db, letter := _found(db, letter_id), ports.objects)
    print(msgspec.json.format(msgspec.json.encode(vars(letter) | content)).decode())


@app.command()
def redrive(
    letter_ids: Annotated[list[str] | None, listed_by("dead-letters")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every open one that fits the other options.")] = False,
    stage: StageName = None,
    reason: ReasonCode = None,
    site: AnySite = None,
    out: OutDir = None,
) -> None:
    """Give them to their stages again, with fresh attempts. Mend the cause first."""
    if bool(letter_ids) == every:
        raise Refused("Give their ids, or --all.")
    with deployment.transaction(out) as db:
        _check_filters(db, site, stage, reason)
        named = [_found(db, one) for one in dict.fromkeys(letter_ids or ())]
        letters = named or dead_letters.newest(db, None, site=site, stage=stage, reason=reason)[::-1]
        letter_ops.redrive(db, letters, command_actor())
    print(f"Dead letters redriven: {len(letters)}.")


def _check_filters(db: Connection, site: str | None, stage: str | None, reason: str | None) -> None:
    """Refuses an unknown site, stage or reason. A stored letter may have another release's."""
    if site:
        sites.get(db, site)
    if stage is not None and stage not in STAGE_INPUTS and stage not in (stored := dead_letters.values_of(db, "stage")):
        raise Refused(
            f"There is no stage {stage!r} that takes events. Give one of {', '.join(sorted({*STAGE_INPUTS, *stored}))}."
        )
    if reason is not None and reason not in tuple(Reason) and reason not in dead_letters.values_of(db, "reason"):
        raise Refused(f"There is no reason {reason!r}: awbflow dead-letters list shows each letter's.")


def _found(db: Connection, letter_id: str) -> Letter:
    if not (found := dead_letters.newest(db, 1, is_open=False, id=letter_id)):
        raise Refused(f"There is no dead letter {letter_id!r}: see awbflow dead-letters list.")
    return found[0]
