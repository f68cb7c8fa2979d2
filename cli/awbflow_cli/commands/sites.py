"""`awbflow sites`: create, change, switch and list sites."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from awbflow.domain.errors import Refused
from awbflow.domain.sites import Site, TimeBasis
from awbflow.domain.switches import Switch
from awbflow.sites import store as sites
from awbflow_admin import deployment, site_edits as edits
from awbflow_admin.actor import command_actor, warn
from awbflow_cli.options import AsJson, OutDir, minutes_option
from awbflow_cli.output import site_json
from awbflow_cli.output.tables import json_of, print_listing
from awbflow_cli.site_folders import prepare_folders

app = typer.Typer(
    name="sites", help="The sites, each with its own list, policy and people. A change takes effect without a restart."
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The site's name: lower-case letters, digits and hyphens.")]
Zone = Annotated[str | None, typer.Option(help="The time zone on covers, such as America/Toronto.")]
Folder = Annotated[
    Path | None, typer.Option(help="Where PENDING_PRINT and the rest go. It is the target called folder.")
]
Inbox = Annotated[Path | None, typer.Option(help="A hot folder to take files from.")]
Subfolders = Annotated[
    bool | None,
    typer.Option("--subfolders/--no-subfolders", help="Whether files are taken from the hot folder's subfolders too."),
]
Http = Annotated[bool | None, typer.Option("--http/--no-http", help="Whether it takes files over HTTP.")]
Rate = Annotated[
    int | None,
    typer.Option(
        "--requests-per-minute",
        min=0,
        max=1_000_000,
        help="Its own HTTP rate limit, or 0 for AWBFLOW_REQUESTS_PER_MINUTE.",
    ),
]
UrgentWithin = Annotated[
    int | None, minutes_option("How near a cut-off makes a file urgent. Default: 120.", "--urgent-within-minutes")
]
ListWait = Annotated[
    int | None,
    minutes_option(
        "How long an unlisted file waits for the list before it is queued. Default: 240.", "--list-wait-minutes"
    ),
]
Basis = Annotated[
    TimeBasis | None,
    typer.Option(
        case_sensitive=False, help="What picks a file's policy: its receipt (the default), or that day's start."
    ),
]
Secrets = Annotated[
    list[str] | None,
    typer.Option(
        "--secret", metavar="NAME=REF", help="Where a secret is kept: file:PATH or env:VARIABLE. NAME= removes it."
    ),
]


@app.command()
def create(
    name: Name,
    folder: Folder = None,
    zone: Zone = None,
    inbox: Inbox = None,
    subfolders: Subfolders = None,
    http: Http = True,
    rate: Rate = None,
    urgent_within: UrgentWithin = None,
    list_wait: ListWait = None,
    time_basis: Basis = None,
    secrets: Secrets = None,
    out: OutDir = None,
) -> None:
    """Add a site. Without --folder it starts disabled, until awbflow targets has given it somewhere to deliver."""
    site = Site(name, targets={}, enabled=folder is not None)
    site = edits.with_given(
        site, zone=zone, urgent_within_minutes=urgent_within, list_wait_minutes=list_wait, time_basis=time_basis
    )
    site = edits.with_inbox(edits.with_folder(site, folder), inbox, subfolders)
    site = edits.with_secrets(edits.with_http(site, http, rate), secrets)
    with deployment.transaction(out, create=True) as db:
        if not sites.create(db, site, by=command_actor()):
            raise Refused(f"Site {name} exists already: use awbflow sites set.")
        deployment.record(db, name, "site.created")
    prepare_folders(out, name, folder, inbox)
    _print(site)
    if not site.enabled:
        warn(f"{name} has no target, so it is disabled. Use awbflow targets, then sites enable.")


@app.command("set")
def set_site(
    name: Name,
    folder: Folder = None,
    zone: Zone = None,
    inbox: Inbox = None,
    subfolders: Subfolders = None,
    no_inbox: Annotated[bool, typer.Option("--no-inbox", help="Stop watching its hot folder.")] = False,
    http: Http = None,
    rate: Rate = None,
    urgent_within: UrgentWithin = None,
    list_wait: ListWait = None,
    time_basis: Basis = None,
    secrets: Secrets = None,
    out: OutDir = None,
) -> None:
    """Change a site. An option that is not given changes nothing."""
    with deployment.editing(out, name, create=True) as (db, site):
        site = edits.with_given(
            site, zone=zone, urgent_within_minutes=urgent_within, list_wait_minutes=list_wait, time_basis=time_basis
        )
        site = edits.without_channel(site, "inbox") if no_inbox else site
        site = edits.with_inbox(edits.with_folder(site, folder), inbox, subfolders)
        site = edits.with_secrets(edits.with_http(site, http, rate), secrets)
        deployment.change_site(db, site, "site.changed")
    _print(site)
    prepare_folders(out, name, folder, inbox)


@app.command()
def disable(name: Name, out: OutDir = None) -> None:
    """Take no more files for a site. What it has already received still goes through."""
    _print(deployment.turn(out, name, Switch.INTAKE, on=False, create=True))


@app.command()
def enable(name: Name, out: OutDir = None) -> None:
    """Take files for a disabled site again."""
    _print(deployment.turn(out, name, Switch.INTAKE, on=True, create=True))


@app.command()
def show(name: Name, out: OutDir = None) -> None:
    """Print one site as JSON."""
    with deployment.transaction(out) as db:
        _print(sites.get(db, name))


@app.command("list")
def list_sites(as_json: AsJson = False, out: OutDir = None) -> None:
    """List the sites."""
    with deployment.transaction(out) as db:
        every = sites.every(db)
    print_listing(
        map(site_json.of, every), ("NAME", "STATE", "ZONE", "CHANNELS", "TARGETS"), map(_row, every), as_json=as_json
    )


def _row(site: Site) -> tuple[str, ...]:
    targets = ",".join(target.place for target in site.targets.values())
    state = "enabled" if site.enabled else "disabled"
    return site.name, state, site.zone or "local", ",".join(site.channels) or "-", targets


def _print(site: Site) -> None:
    print(msgspec.json.format(json_of(site_json.of(site))))
