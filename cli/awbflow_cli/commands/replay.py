"""`awbflow replay`: start, follow, pause, cancel and confirm replays."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from awbflow.domain.errors import Refused
from awbflow.domain.replays import DEFAULT_RATE, Mode, Plan, Result, Start, State
from awbflow.infra import time_args
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.operations import replays as replay_ops
from awbflow.replays import replay_items, replay_reports, store as replays
from awbflow.sites import policies, store as sites
from awbflow_admin import deployment, inputs
from awbflow_admin.actor import command_actor
from awbflow_cli.options import AnySite, AsJson, By, Limit, OutDir, from_option, to_option
from awbflow_cli.output import replay_report
from awbflow_cli.output.replay_report import Report
from awbflow_cli.output.tables import print_table

app = typer.Typer(name="replay", help="Decide past files again: to audit them, to try a policy, or to mend them.")

Id = Annotated[int, typer.Argument(metavar="ID", min=1, max=10**9, help="As awbflow replay list shows it.")]
Wait = Annotated[bool, typer.Option(help="Wait for its end. With --out, also do its work unless awbflow serve does.")]
_RATE_HELP = "The most submissions a second."


@app.command()
def start(
    mode: Annotated[
        Mode,
        typer.Option(
            help="original: rebuild each decision from its pins. what-if: try a policy or model, and change nothing."
            " corrected: preview mending by the policy that should have held."
        ),
    ],
    since: Annotated[str, from_option(help=f"Files received then or later. {time_args.HELP}")],
    until: Annotated[str, to_option(help="Files received before then.")] = "now",
    stage: Annotated[Start, typer.Option(help="Where to start. Stored render and OCR output is reused.")] = Start.MATCH,
    policy: Annotated[
        str | None, typer.Option(metavar="FILE|VERSION", help="For what-if. Default: the one for each file's time.")
    ] = None,
    calibrator: Annotated[str | None, typer.Option(metavar="ID", help="For what-if, in place of the policy's.")] = None,
    rate: Annotated[float, typer.Option(metavar="PER_SECOND", help=_RATE_HELP)] = DEFAULT_RATE,
    wait: Wait = True,
    as_json: AsJson = False,
    by: By = None,
    site: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this site. Without it, each site gets a replay.")
    ] = None,
    out: OutDir = None,
) -> None:
    """Start a replay, and print its report.

    Exits with 1 if a file could not be replayed, or if an original replay finds a difference.
    """
    version = int(policy) if policy and policy.isascii() and policy.isdigit() and len(policy) < 10 else None
    from_file = inputs.read_policy(Path(policy)) if policy is not None and version is None else None
    with deployment.connect(out) as (ports, settings):
        with ports.database.transaction() as db:
            owners, ids = [sites.get(db, site)] if site else sites.every(db), []
            if not owners:
                raise Refused("There are no sites yet, and so nothing to replay.")
            if len(owners) > 1 and policy:
                raise Refused("A policy is one site's: name that with --site.")
            for owner in owners:
                window = time_args.instant(since, owner.zone), time_args.instant(until, owner.zone)
                proposed = from_file if version is None else policies.get(db, owner.name, version).policy
                plan = Plan(mode, *window, stage, rate, proposed, calibrator)
                ids.append(replay_ops.start(db, owner.name, plan, command_actor(by)).id)
        _report(ids, ports, settings, out, wait=wait, as_json=as_json)


@app.command("list")
def list_replays(limit: Limit = 20, as_json: AsJson = False, site: AnySite = None, out: OutDir = None) -> None:
    """List replays, newest first."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        owners = {one.name: one for one in ([sites.get(db, site)] if site else sites.every(db))}
        reports = [Report.of(db, one.id) for one in replays.newest(db, limit, site)]
    rows = []
    for report in reports:
        one, started = report.replay, owners[report.replay.site].shown(report.replay.started_at)
        rows.append((one.id, one.site, one.plan.mode, one.state, report.progress, started, one.started_by))
        if as_json:
            print(report.as_json())
    if not as_json:
        print_table(("ID", "SITE", "MODE", "STATE", "REPLAYED", "STARTED", "BY"), rows)


@app.command()
def status(replay: Id, wait: Wait = False, as_json: AsJson = False, out: OutDir = None) -> None:
    """Print a replay's report, as far as it has come."""
    with deployment.connect(out) as (ports, settings):
        _report([replay], ports, settings, out, wait=wait, as_json=as_json)


@app.command()
def items(
    replay: Id,
    results: Annotated[
        list[Result] | None,
        typer.Option("--result", help="Only these. Give each wanted. Default: error, differs, corrected and stale."),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, max=10**9, help="The most to list. Default: all.")] = None,
    as_json: AsJson = False,
    out: OutDir = None,
) -> None:
    """List a replay's submissions, with what was found of each."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        found = islice(replay_items.of(db, replays.get(db, replay).id, results or replay_reports.NOTABLE), limit)
        if not as_json:
            replay_report.print_items(found)
        for item in found:
            print(msgspec.json.encode(item).decode())


@app.command()
def pause(replay: Id, out: OutDir = None) -> None:
    """Stop a replay until it is resumed."""
    with deployment.transaction(out) as db:
        replay_ops.pause(db, replay, command_actor())
    print(f"Replay {replay} is paused.")


@app.command()
def resume(
    replay: Id,
    rate: Annotated[float | None, typer.Option(metavar="PER_SECOND", help=f"{_RATE_HELP} Default: as before.")] = None,
    wait: Wait = True,
    as_json: AsJson = False,
    out: OutDir = None,
) -> None:
    """Go on with a replay, or change a running one's rate."""
    with deployment.connect(out) as (ports, settings):
        with ports.database.transaction() as db:
            replay_ops.resume(db, replay, command_actor(), rate)
        _report([replay], ports, settings, out, wait=wait, as_json=as_json)


@app.command()
def cancel(replay: Id, out: OutDir = None) -> None:
    """End a replay, or turn down its preview. Corrections that it has made stand."""
    with deployment.transaction(out) as db:
        made = replay_ops.cancel(db, replay, command_actor())
    print(f"Replay {replay} is cancelled.", f"Corrections that stand: {made:,}." if made else "It changed nothing.")


@app.command()
def confirm(replay: Id, wait: Wait = True, as_json: AsJson = False, by: By = None, out: OutDir = None) -> None:
    """Make the corrections that a corrected replay has previewed. What has gone out is corrected too."""
    with deployment.connect(out) as (ports, settings):
        with ports.database.transaction() as db:
            replay_ops.confirm(db, replay, command_actor(by))
        _report([replay], ports, settings, out, wait=wait, as_json=as_json)


def _report(
    ids: Sequence[int], ports: Ports, settings: Settings, out: Path | None, *, wait: bool, as_json: bool
) -> None:
    if wait:
        from awbflow_cli import replay_wait

        replay_wait.wait_for(ids, ports, settings, out)
    with ports.database.reading() as db:
        for at, report in enumerate(reports := [Report.of(db, one) for one in ids]):
            if as_json:
                print(report.as_json())
            else:
                print(end="\n" * (at > 0))
                report.print(db, out)
    for report in reports:
        if wait and out and report.replay.state is State.DONE and report.results[Result.CORRECTED]:
            replay_wait.deliver_corrections(out, settings, report.replay.site)
    raise typer.Exit(wait and not all(report.is_clean for report in reports))
