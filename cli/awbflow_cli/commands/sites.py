"""`awbflow sites`: create, change, switch and list sites."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from awbflow.domain.errors import Refused
from awbflow.domain.sites import Site, TimeBasis
from awbflow.domain.switches import Switch
from awbflow.sites import store as sites
from awbflow_admin import deployment, site_edits as edits
from awbflow_admin.actor import command_actor
from awbflow_cli.options import AsJson, OutDir
from awbflow_cli.output import site_json
from awbflow_cli.output.tables import json_of, print_json_lines, print_table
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
    int | None,
    typer.Option(
        "--urgent-within-minutes",
        min=0,
        max=100_000,
        metavar="N",
        help="How near a cut-off makes a file urgent. Default: 120.",
    ),
]
ListWait = Annotated[
    int | None,
    typer.Option(
        "--list-wait-minutes",
        min=0,
        max=100_000,
        metavar="N",
        help="How long an unlisted file waits for the list before it is queued. Default: 240.",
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
    site = edits.with_given(
        Site(name, targets={}, enabled=folder is not None),
        zone=zone,
        urgent_within_minutes=urgent_within,
        list_wait_minutes=list_wait,
        time_basis=time_basis,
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
        print(
            f"awbflow: {name} has no target, so it is disabled. Use awbflow targets, then sites enable.",
            file=sys.stderr,
        )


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
    with deployment.transaction(out, create=True) as db:
        site = sites.get(db, name, lock=True)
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
    if as_json:
        print_json_lines(map(site_json.of, every))
        return
    print_table(("NAME", "STATE", "ZONE", "CHANNELS", "TARGETS"), [_row(site) for site in every])


def _row(site: Site) -> tuple[str, ...]:
    targets = ",".join(target.place for target in site.targets.values())
    return (
        site.name,
        "enabled" if site.enabled else "disabled",
        site.zone or "local",
        ",".join(site.channels) or "-",
        targets,
    )


def _print(site: Site) -> None:
    print(msgspec.json.format(json_of(site_json.of(site))))
