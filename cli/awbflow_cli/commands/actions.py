"""`awbflow actions`: list, show, retry and settle deliveries to a site's targets."""

import re
from typing import Annotated

import msgspec
import typer

from awbflow.actions import queries
from awbflow.domain.actions import Result, State
from awbflow.domain.errors import Refused
from awbflow.domain.filenames import as_text
from awbflow.domain.sites import DEFAULT_SITE, Site
from awbflow.operations import resolve_actions
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
from awbflow_cli.options import AsJson, By, Limit, OutDir, SiteName, listed_by, site_options
from awbflow_cli.output.tables import print_json_lines, print_table

app = typer.Typer(name="actions", help="Files and messages on their way to a site's targets.")

TargetName = Annotated[str | None, typer.Option("--target", metavar="NAME", help="Only this target's.")]


@app.command("list")
def list_actions(
    state: Annotated[State | None, typer.Option(case_sensitive=False, help="Only those in this state.")] = None,
    target: TargetName = None,
    awb: Annotated[str | None, typer.Option(metavar="AWB", help="Only this shipment's, finished or not.")] = None,
    finished: Annotated[bool, typer.Option("--all", help="Finished ones too.")] = False,
    limit: Limit = 50,
    as_json: AsJson = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """List the unfinished actions, newest first."""
    number, is_open = awb and re.sub(r"[\s-]", "", awb).upper(), not (finished or state or awb)
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        owner = sites.get(db, site)
        found = queries.newest(db, site, limit, is_open=is_open, state=state, target=target, awb=number)
        hold_ups = queries.blockers(db, [one.id for one in found])
    if not found:
        _check_target(owner, target)
    if as_json:
        print_json_lines(found)
        return
    if not found:
        print("Nothing is waiting. --all lists what has been delivered." if is_open else "There is no such action.")
        return
    rows = [
        (
            one.id,
            f"{owner.local(one.created_at):%Y-%m-%d %H:%M}",
            one.target,
            one.state,
            one.attempts,
            f"{one.kind} {one.what}",
            one.cause or hold_ups.get(one.id, ""),
        )
        for one in found
    ]
    print_table(("ID", "CREATED", "TARGET", "STATE", "ATTEMPTS", "WHAT", "CAUSE"), rows)
    if any(one.due_at is None and not one.done_at for one in found):
        print(
            f"\nLook for an unknown ID at its target, then: awbflow actions settle ID{site_options(site, out)} --help"
        )


@app.command()
def show(
    action_id: Annotated[str, listed_by("actions")],
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Print an action as JSON, with every attempt and receipt."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        if not (action_id and (found := queries.newest(db, site, 1, is_open=False, id=action_id))):
            raise Refused(f"Site {site} has no action {action_id!r}: see awbflow actions list.")
        whole = vars(found[0]) | {"attempts": queries.attempts(db, action_id)}
    print(msgspec.json.format(msgspec.json.encode(whole)).decode())


@app.command()
def retry(
    action_ids: Annotated[list[str] | None, typer.Argument(metavar="ID", help="Without any, all that failed.")] = None,
    target: TargetName = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Try failed actions now, rather than at their next turn. Each keeps its idempotency key."""
    if action_ids and target:
        raise Refused("Give IDs or --target, not both.")
    with deployment.transaction(out) as db:
        _check_target(sites.get(db, site), target)
        count = resolve_actions.retry_now(db, site, command_actor(), action_ids, target)
    print(f"Actions due again: {count}.")


@app.command()
def settle(
    action_ids: Annotated[list[str], listed_by("actions")],
    delivered: Annotated[bool, typer.Option("--delivered", help="The target has it. It is not sent again.")] = False,
    not_delivered: Annotated[
        bool, typer.Option("--not-delivered", help="The target lacks it. It is sent again.")
    ] = False,
    drop: Annotated[bool, typer.Option("--drop", help="Give up on it, unknown or not.")] = False,
    why: Annotated[str | None, typer.Option(metavar="WORDS", help="Kept with the action.")] = None,
    by: By = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Say what became of unknown actions. Their shipments' later actions then go on."""
    if delivered + not_delivered + drop != 1:
        raise Refused("Give one of --delivered, --not-delivered and --drop.")
    result = Result.DONE if delivered else Result.DROPPED if drop else Result.NOT_DELIVERED
    with deployment.transaction(out) as db:
        settled = [
            resolve_actions.settle(db, site, one, result, command_actor(by), why and as_text(why))
            for one in dict.fromkeys(action_ids)
        ]
    for action in settled:
        print(f"{action.what} to {action.target}: {'it will be sent again' if not_delivered else result}.")


def _check_target(site: Site, name: str | None) -> None:
    if name and name not in site.targets:
        raise Refused(f"Site {site.name} has no target {name!r}: see awbflow targets list.")
