from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from msgspec.structs import replace

from awbflow.domain.errors import Refused
from awbflow.domain.sites import FolderChannel, FolderTarget, HttpChannel, Rules, Site
from awbflow_cli.options import Captions, Formats, Where

app = typer.Typer(name="sites", help="Sites. A change takes effect without a restart.")

Name = Annotated[str, typer.Argument(help="Lower-case letters, digits and hyphens.")]
Zone = Annotated[str | None, typer.Option(help="The time zone on covers, such as America/Toronto.")]
Folder = Annotated[Path | None, typer.Option(help="The target: PENDING_PRINT, NEEDS_REVIEW and REJECTED go in it.")]
Inbox = Annotated[Path | None, typer.Option(help="A hot folder to take files from.")]
Subfolders = Annotated[
    bool | None,
    typer.Option("--subfolders/--no-subfolders", help="Whether files are taken from the hot folder's subfolders too."),
]
Http = Annotated[bool | None, typer.Option("--http/--no-http", help="Whether it takes files over HTTP.")]
Rate = Annotated[
    int | None,
    typer.Option("--requests-per-minute", min=0, max=1_000_000, help="Its own HTTP rate limit. 0 is the setting's."),
]
TrustNames = Annotated[
    bool | None,
    typer.Option(
        "--trust-names/--no-trust-names", help="Whether a listed number in a file's name decides, with no scan read."
    ),
]
Secrets = Annotated[
    list[str] | None,
    typer.Option(
        "--secret", metavar="NAME=REF", help="Where a secret is kept: env:VARIABLE or file:PATH. NAME= removes it."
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
    secrets: Secrets = None,
    formats: Formats = None,
    captions: Captions = None,
    trust_names: TrustNames = None,
    out: Where = None,
) -> None:
    """Add a site."""
    from awbflow.db import sites
    from awbflow_cli import deployment

    rules = Rules().edited(formats, captions, trust_names)
    site = _edited(Site(name, targets={}, rules=rules), zone, folder, http, secrets)
    site = _rated(_with_inbox(site, inbox, subfolders), rate)
    with deployment.transaction(out, create=True) as db:
        if not sites.create(db, site):
            raise Refused(f"Site {name} exists already: use awbflow sites change.")
    _make(folder, inbox)
    _print(site)


@app.command()
def change(
    name: Name,
    folder: Folder = None,
    zone: Zone = None,
    inbox: Inbox = None,
    subfolders: Subfolders = None,
    no_inbox: Annotated[bool, typer.Option("--no-inbox", help="Stop watching its hot folder.")] = False,
    http: Http = None,
    rate: Rate = None,
    secrets: Secrets = None,
    formats: Formats = None,
    captions: Captions = None,
    trust_names: TrustNames = None,
    out: Where = None,
) -> None:
    """Change what is given, and keep the rest."""

    def edit(site: Site) -> Site:
        channels = {key: channel for key, channel in site.channels.items() if not (no_inbox and key == "inbox")}
        rules = site.rules.edited(formats, captions, trust_names)
        site = _edited(replace(site, channels=channels, rules=rules), zone, folder, http, secrets)
        return _with_inbox(site, inbox, subfolders)

    _change(out, name, lambda site: _rated(edit(site), rate))
    _make(folder, inbox)


@app.command()
def disable(name: Name, out: Where = None) -> None:
    """Take no more files for a site. What it has already received still goes through."""
    _change(out, name, lambda site: replace(site, enabled=False))


@app.command()
def enable(name: Name, out: Where = None) -> None:
    """Take files for a disabled site again."""
    _change(out, name, lambda site: replace(site, enabled=True))


@app.command()
def show(name: Name, out: Where = None) -> None:
    """Print one site as JSON."""
    from awbflow.db import sites
    from awbflow_cli import deployment

    with deployment.transaction(out) as db:
        _print(sites.get(db, name))


@app.command("list")
def list_sites(out: Where = None) -> None:
    """List the sites."""
    from awbflow.db import sites
    from awbflow_cli import deployment
    from awbflow_cli.tables import print_table

    with deployment.transaction(out) as db:
        every = sites.every(db)
    print_table(("NAME", "STATE", "ZONE", "CHANNELS", "TARGETS"), [_row(site) for site in every])


def _row(site: Site) -> tuple[str, ...]:
    targets = ",".join(target.path for target in site.targets.values())
    return (
        site.name,
        "enabled" if site.enabled else "disabled",
        site.zone or "local",
        ",".join(site.channels) or "-",
        targets,
    )


def _change(out: Path | None, name: str, edit: Callable[[Site], Site]) -> None:
    from awbflow.db import sites
    from awbflow_cli import deployment

    with deployment.transaction(out, create=True) as db:
        sites.change(db, site := edit(sites.get(db, name, lock=True)))
    _print(site)


def _edited(site: Site, zone: str | None, folder: Path | None, http: bool | None, secrets: list[str] | None) -> Site:
    targets, channels, references = dict(site.targets), dict(site.channels), dict(site.secrets)
    if folder:
        targets["folder"] = FolderTarget(str(folder.absolute()))
    if http:
        channels.setdefault("http", HttpChannel())
    elif http is not None:
        channels.pop("http", None)
    for secret in secrets or []:
        name, equals, references[name] = secret.partition("=")
        if not (name and equals):
            raise Refused("Give a secret as NAME=env:VARIABLE or NAME=file:PATH.")
    references = {name: reference for name, reference in references.items() if reference}
    return replace(site, zone=zone or site.zone, targets=targets, channels=channels, secrets=references)


def _with_inbox(site: Site, path: Path | None, subfolders: bool | None) -> Site:
    inbox = FolderChannel(str(path.absolute())) if path else site.channels.get("inbox")
    if subfolders is not None:
        if not isinstance(inbox, FolderChannel):
            raise Refused(f"Site {site.name} has no hot folder: give --inbox.")
        inbox = replace(inbox, subfolders=subfolders)
    return replace(site, channels={**site.channels, "inbox": inbox}) if inbox else site


def _rated(site: Site, per_minute: int | None) -> Site:
    if per_minute is None:
        return site
    if not site.http:
        raise Refused("A rate limit belongs to the HTTP channel, which is off: add --http.")
    return replace(site, channels=site.channels | {"http": HttpChannel(per_minute or None)})


def _make(*folders: Path | None) -> None:
    """Where we can: in a cluster the folder may be mounted only where the services run."""
    for folder in filter(None, folders):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)


def _print(site: Site) -> None:
    print(msgspec.json.format(msgspec.json.encode(site)).decode())
