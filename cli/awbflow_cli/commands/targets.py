"""`awbflow targets`: set, list and remove a site's folder, S3 and webhook targets."""

import os
from pathlib import Path
from typing import Annotated, TypeVar

import typer
from msgspec import structs

from awbflow.actions import queries
from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.domain.targets import Feed, FolderTarget, S3Target, Target, WebhookTarget
from awbflow.operations import backlogs, resolve_actions, target_folder
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor, warn
from awbflow_admin.site_edits import full_path, secret_reference, with_given
from awbflow_cli.options import AllowHttp, AsJson, CaFile, OutDir, SiteName, listed_by, secret_option, site_options
from awbflow_cli.output import site_json
from awbflow_cli.output.tables import print_listing
from awbflow_cli.site_folders import prepare_folders

app = typer.Typer(name="targets", help="Where a site's output goes. A change takes effect without a restart.")

T = TypeVar("T", FolderTarget, S3Target, WebhookTarget)
Name = Annotated[str, typer.Argument(metavar="NAME", help="A new target's name, or the name of one to change.")]
Feeds = Annotated[
    list[Feed] | None,
    typer.Option(
        "--takes", case_sensitive=False, help="What it is sent. Give each wanted. Default: all it can take but cases."
    ),
]
_MOST_NAMED = 20
_NEEDED = {FolderTarget: "its PATH", S3Target: "s3://BUCKET/PREFIX", WebhookTarget: "its URL and --secret"}


@app.command()
def folder(
    name: Name,
    path: Annotated[
        Path | None, typer.Argument(metavar="[PATH]", help="The folder. It must exist where action-outbox runs.")
    ] = None,
    feeds: Feeds = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Deliver to a folder."""
    if path and os.path.isfile(path):  # noqa: PTH113 - unlike Path's, it never raises
        raise Refused(f"{path} is a file, not a folder.")
    place = path and str(path.absolute())
    _set(site, out, name, FolderTarget, feeds, FolderTarget(place) if place else None, path=place)
    prepare_folders(out, site, path)


@app.command()
def accept(
    name: Annotated[str, listed_by("targets", "NAME")],
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Deliver to the folder that is now at a target's path, though it lacks the marker file.

    Use it for a new or replaced folder. If a share is only unmounted, mount it instead.
    """
    with deployment.connect(out) as (ports, _):
        with ports.database.transaction() as db:
            unseen = [file.removesuffix(".pdf") for file in queries.uncollected_files(db, site, name).values()]
            target = target_folder.accept(db, sites.get(db, site), name, command_actor())
            if out and not os.path.isdir(ports.home / target.path):  # noqa: PTH112 - unlike Path's, it never raises
                raise Refused(f"There is no folder {target.path}. Mount or create it first.")
        if out and (trouble := target_folder.TargetFolder(ports.database, ports.home, target).trouble()):
            raise Unavailable(f"The folder cannot be marked: {trouble.cause}.")
    marks = "" if out else ", once action-outbox has marked it"
    print(f"Site {site} delivers to the folder that is now at {target.path}{marks}. What was waiting goes there.")
    if unseen:
        more = f" and {len(unseen) - _MOST_NAMED:,} earlier" if unseen[_MOST_NAMED:] else ""
        print(f"Delivered earlier, and not seen to be taken for printing: {', '.join(unseen[-_MOST_NAMED:])}{more}.")
        print(f"If one was lost with the old folder: awbflow batch reprint BATCH{site_options(site, out)}")


@app.command()
def s3(
    name: Name,
    address: Annotated[str | None, typer.Argument(metavar="[ADDRESS]", help="s3://BUCKET/PREFIX")] = None,
    endpoint: Annotated[str | None, typer.Option(metavar="URL", help="The S3 server. Default: AWS.")] = None,
    region: Annotated[str | None, typer.Option(help="The bucket's region. Default: us-east-1.")] = None,
    access_key: Annotated[
        str | None, typer.Option(metavar="ID", help="The key's id. Default: boto3's usual sources.")
    ] = None,
    secret_key: Annotated[str | None, secret_option("the secret key")] = None,
    feeds: Feeds = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Deliver to an S3 prefix, laid out like a folder."""
    bucket = prefix = None
    if address is not None:
        bucket, _, prefix = address.removeprefix("s3://").partition("/")
        prefix = f"{prefix.strip('/')}/".lstrip("/")
    reference = _reference(secret_key, "--secret-key")
    given = {"endpoint": endpoint, "region": region, "access_key": access_key, "secret_key": reference}
    new = S3Target(bucket) if bucket is not None else None
    _set(site, out, name, S3Target, feeds, new, bucket=bucket, prefix=prefix, **given)


@app.command()
def webhook(
    name: Name,
    url: Annotated[str | None, typer.Argument(metavar="[URL]", help="Where messages are posted.")] = None,
    secret: Annotated[str | None, secret_option("the signing secret")] = None,
    honours_key: Annotated[
        bool | None,
        typer.Option("--honours-key/--ignores-key", help="Whether it acts only once on a webhook-id. Default: not."),
    ] = None,
    lookup_url: Annotated[
        str | None, typer.Option(metavar="URL", help='Says whether it has acted on {key}. "" for none.')
    ] = None,
    ca_file: CaFile = None,
    allow_http: AllowHttp = None,
    feeds: Feeds = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Send signed messages about decisions, batches and overdue cases."""
    reference, authority = _reference(secret, "--secret"), full_path(ca_file)
    given = {"honours_key": honours_key, "lookup_url": lookup_url, "ca_file": authority, "allow_http": allow_http}
    new = WebhookTarget(url, reference) if url and reference else None
    _set(site, out, name, WebhookTarget, feeds, new, url=url, secret=reference, **given)


@app.command()
def remove(
    name: Annotated[str, listed_by("targets", "NAME")],
    drop_waiting: Annotated[bool, typer.Option("--drop-waiting", help="Give up on what it has not been sent.")] = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Stop delivering to a target."""
    with deployment.editing(out, site) as (db, old):
        if name not in old.targets:
            raise Refused(f"Site {site} has no target {name!r}: see awbflow targets list.")
        if (waiting := backlogs.DELIVERIES.of(db, site=site, target=name).count) and not drop_waiting:
            raise Refused(f"Actions still waiting for {name}: {waiting}. Let them finish, or give --drop-waiting.")
        if old.paperless is old.targets[name]:
            raise Refused("That is the site's paperless, which also sends documents: see awbflow paperless remove.")
        others = {key: one for key, one in old.targets.items() if key != name}
        deployment.change_site(db, structs.replace(old, targets=others), "target.removed", name)
        resolve_actions.drop_all(db, site, name, command_actor())
    print(f"Site {site} no longer delivers to {name}.")


@app.command("list")
def list_targets(as_json: AsJson = False, site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """List a site's targets, with what waits for each."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        targets, undone = sites.get(db, site).targets, backlogs.DELIVERIES.by(db, "site", "target")
    rows, listed = [], []
    for name, target in targets.items():
        waiting, unknown = undone[site, name].count, undone[site, name].unknown
        rows.append((name, waiting, unknown, ",".join(target.feeds), target.place))
        listed.append({"name": name, "waiting": waiting, "unknown": unknown} | site_json.of_target(target))
    print_listing(listed, ("NAME", "WAITING", "UNKNOWN", "TAKES", "PLACE"), rows, as_json=as_json)


def _reference(secret: str | None, option: str) -> str | None:
    """Checks a secret's reference. A missing file only warns: it may be mounted only where action-outbox runs."""
    if secret is None:
        return None
    kind, _, place = (reference := secret_reference(secret, option)).partition(":")
    if kind == "file" and not os.path.isfile(place):  # noqa: PTH113
        warn(f"There is no file {place} here. Deliveries wait until action-outbox finds it.")
    return reference


def _where(target: Target, home: Path | None) -> str:
    return os.path.realpath((home or Path()) / target.path) if isinstance(target, FolderTarget) else target.place


def _set(
    site: str, out: Path | None, name: str, kind: type[T], feeds: list[Feed] | None, new: T | None, **given: object
) -> None:
    """Creates a target or changes the given options, then retries what failed, since the change may have mended it."""
    with deployment.editing(out, site, create=True) as (db, old):
        if (before := old.targets.get(name, new)) is None:
            raise Refused(f"Site {site} has no target {name!r} yet: give {_NEEDED[kind]}.")
        if not isinstance(before, kind):
            raise Refused(f"Target {name} is of another kind. Choose another name, or remove it first.")
        target: Target = with_given(before, feeds=tuple(dict.fromkeys(feeds)) if feeds else None, **given)
        for other, there in old.targets.items():
            shared = set(there.feeds).intersection(target.feeds)
            if other != name and shared and _where(there, out) == _where(target, out):
                raise Refused(f"Target {other} delivers there already, so everything would arrive twice.")
        deployment.change_site(db, structs.replace(old, targets=old.targets | {name: target}), "target.set", name)
        resolve_actions.retry_all(db, site, name)
    print(f"Site {site} sends {', '.join(target.feeds)} to {name}: {target.place}")
