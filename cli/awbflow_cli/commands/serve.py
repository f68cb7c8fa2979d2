"""`awbflow serve`: runs the embedded pipeline, the console and the API."""

import sys

import typer

from awbflow.domain.errors import Refused
from awbflow.domain.shipment_list import Layout
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.infra.settings import Settings, load
from awbflow.infra.telemetry import logs
from awbflow.infra.telemetry.health import Health
from awbflow.lists import list_watches, store as lists
from awbflow.lists.refusals import Refusal
from awbflow_admin import deployment, inputs, process, wiring
from awbflow_admin.actor import command_actor, shell_quote, warn
from awbflow_cli.list_options import CutOffColumn, Order, PriorityColumn
from awbflow_cli.options import Column, Host, OptionalAwbs, Port, RequiredOut
from awbflow_cli.output import list_text


def serve(
    out: RequiredOut,
    awbs: OptionalAwbs = None,
    column: Column = None,
    priority_column: PriorityColumn = None,
    cut_off_column: CutOffColumn = None,
    date_order: Order = None,
    host: Host = None,
    port: Port = None,
) -> None:
    """Run the whole pipeline and stay up: watch DIR/INBOX and the list, and serve the console and the API."""
    from awbflow.web import server
    from awbflow_admin.embedded import pipeline
    from awbflow_cli import list_watch
    from awbflow_console.access import invitations
    from awbflow_console.app import on_one_port
    from awbflow_ingress import list_watcher

    settings = load(Settings)
    is_quiet = sys.stderr.isatty() and "log_level" not in settings.model_fields_set  # so that the links stay on screen
    logs.configure("warning" if is_quiet else settings.log_level, as_json=True, service="embedded")
    host, port = host or settings.host, port or settings.port
    settings = settings.model_copy(update={"host": host, "port": port})  # for links

    with pipeline.opened(out, settings, stays_up=True) as opened, process.listen(host, port) as listener:
        ports, pool = opened.ports, opened.pool
        (out / deployment.INBOX).mkdir(exist_ok=True)
        verdict = None
        if awbs:
            list_watch.start(ports, DEFAULT_SITE, awbs, Layout(column, priority_column, cut_off_column, date_order))
            verdict = list_watcher.reload(ports, settings.limits, DEFAULT_SITE, command_actor(), is_asked=False)
            if not isinstance(verdict, Refusal):
                inputs.print_warnings(awbs.name, verdict.warnings)
        with ports.database.reading() as db:
            has_list, watch = lists.current_version(db, DEFAULT_SITE) > 0, list_watches.get(db, DEFAULT_SITE)
        if isinstance(verdict, Refusal):
            if not has_list:
                with ports.database.transaction() as db:
                    list_watches.stop(db, DEFAULT_SITE)
                raise Refused(verdict.why)
            # A station must come up even while the share with its list is down.
            why = list_text.refusal(verdict, DEFAULT_SITE, out)
            warn(f"the last good list stays in force. {why}")
        with ports.database.transaction() as db:
            welcome = invitations.for_first_administrator(db) if settings.local_accounts else None
        origin = settings.origin
        print(f"Watching {out / deployment.INBOX}, and serving at {origin}")
        print(f"  The console:  {origin}/console/")
        print(f"  The API:      {origin}/docs")
        if watch:
            print(f"  The list:     awbflow awbs status --out {shell_quote(out)}  (it follows {watch.path})")
        print(f"  An API key:   awbflow keys create --out {shell_quote(out)}")
        print(f"  Results:      awbflow results --out {shell_quote(out)}")
        print(f"  A batch now:  awbflow batch flush --out {shell_quote(out)}", flush=True)
        if not has_list:
            print(
                f"There is no list yet, so files wait in review for: awbflow awbs import LIST --out {shell_quote(out)}",
                flush=True,
            )
        if welcome:
            print(f"Create the administrator at this link, which works once:\n  {origin}{welcome}", flush=True)
        health = Health(pool.heartbeats, {"database": ports.database.check, "object store": ports.objects.check})
        both = on_one_port(wiring.console_app(ports, health, settings), wiring.api_app(ports, health, settings))
        with pool:
            server.serve(both, listener, pool.stop)
    raise typer.Exit(pool.crashed)
