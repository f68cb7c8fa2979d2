"""`awbflow archive`: set, switch and check a site's document archive (EDM)."""

import re
from typing import Annotated

import typer
from msgspec import structs

from awbflow.archive.errors import ArchiveError
from awbflow.domain.archive import TOKEN, Archive, Names
from awbflow.domain.errors import Refused
from awbflow.domain.sites import DEFAULT_SITE, Site
from awbflow.domain.switches import Switch
from awbflow.infra.telemetry import logs
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.site_edits import renamed, token_reference, with_ca_file, with_given
from awbflow_cli.options import AllowHttp, CaFile, OutDir, SiteName, secret_option, site_options
from awbflow_cli.output.tables import print_fields

app = typer.Typer(name="archive", help="A site's document archive (EDM). A change takes effect without a restart.")

_NAMES = {field.replace("_", "-"): field for field in Names.__struct_fields__}
_UNUSED_AWB = "000000000000"


@app.command("set")
def set_archive(
    metadata_url: Annotated[str | None, typer.Option(metavar="URL", help="Lists an AWB's documents.")] = None,
    download_url: Annotated[str | None, typer.Option(metavar="URL", help="Gives them as a ZIP file.")] = None,
    token: Annotated[str | None, secret_option("the bearer token")] = None,
    company: Annotated[str | None, typer.Option(metavar="CODE", help="The operating company. Default: FXE.")] = None,
    name: Annotated[
        list[str] | None,
        typer.Option(metavar="OURS=THEIRS", help=f"What the archive calls one of: {', '.join(_NAMES)}. Give each."),
    ] = None,
    ca_file: CaFile = None,
    allow_http: AllowHttp = None,
    match_unlisted: Annotated[
        bool | None,
        typer.Option("--match-unlisted/--no-match-unlisted", help="Ask about unlisted numbers. Default: on."),
    ] = None,
    recent_days: Annotated[
        int | None,
        typer.Option(min=1, max=3650, help="File an unlisted number only if it has a document so new. Default: 14."),
    ] = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Give a site an archive, or change it. An option that is not given changes nothing."""
    given = {"metadata_url": metadata_url, "download_url": download_url, "company": company}
    switches = {"allow_http": allow_http, "matches_unlisted": match_unlisted, "recent_days": recent_days}
    secrets = {TOKEN: reference} if (reference := token_reference(token)) else {}
    with deployment.editing(out, site, create=True) as (db, old):
        if not (old.archive or (metadata_url and download_url and token)):
            raise Refused(f"Site {site} has no archive yet: give --metadata-url, --download-url and --token.")
        archive = old.archive or Archive("", "")
        archive = with_given(archive, **given, **switches, names=renamed(archive.names, name))
        archive = with_ca_file(archive, ca_file)
        deployment.change_site(db, structs.replace(old, archive=archive, secrets=old.secrets | secrets), "archive.set")
    where = site_options(site, out)
    state = "on" if archive.enabled else "off"
    print(f"The archive of site {site} is set, and is {state}. To try it: awbflow archive check{where}")


@app.command()
def enable(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Use the archive again. Files that went without it are looked at again, unless they have been printed."""
    deployment.turn(out, site, Switch.ARCHIVE, on=True)
    print(f"The archive of site {site} is on.")


@app.command()
def disable(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Stop calling the archive for now. Files go on, marked as unchecked."""
    deployment.turn(out, site, Switch.ARCHIVE, on=False)
    print(f"The archive of site {site} is off. Files go on, marked as unchecked.")


@app.command()
def remove(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Do without an archive. Files are no longer marked as unchecked."""
    with deployment.editing(out, site) as (db, old):
        _archive_of(old)
        secrets = {name: reference for name, reference in old.secrets.items() if name != TOKEN}
        deployment.change_site(db, structs.replace(old, archive=None, secrets=secrets), "archive.removed")
    print(f"Site {site} no longer has an archive.")


@app.command()
def show(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Show how the archive is set. It is not called."""
    with deployment.transaction(out) as db:
        archive = _archive_of(owner := sites.get(db, site))
    rows = {
        "state": "on" if archive.enabled else "off",
        "metadata-url": archive.metadata_url,
        "download-url": archive.download_url,
        "token": owner.secrets[TOKEN],
        "company": archive.company,
        "ca-file": archive.ca_file or "(the system's authorities)",
        "allow-http": archive.allow_http,
        "match-unlisted": archive.matches_unlisted,
        "recent-days": archive.recent_days,
    } | {ours: getattr(archive.names, field) or "(none)" for ours, field in _NAMES.items()}
    print_fields(rows)


@app.command()
def check(
    awb: Annotated[
        str | None, typer.Argument(metavar="[AWB]", help="One that has documents there, to try the download too.")
    ] = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Call the archive, even if it is off, and say what is wrong. Run it where the token is.

    Exits with 1 if anything is.
    """
    from awbflow_dedup.archive.connection_check import check_steps

    number = re.sub(r"[\s-]", "", awb or _UNUSED_AWB).upper()
    if not re.fullmatch(r"[0-9A-Z]{1,40}", number):
        raise Refused(f"{awb!r} is not an AWB.")
    with deployment.connect(out) as (ports, settings), ports.database.reading() as db:
        archive = _archive_of(owner := sites.get(db, site))
    logs.configure("error", as_json=False)  # a warning would say the same twice
    if not archive.enabled:
        print("The archive is off, so only this check calls it.")
    try:
        as_if_on = structs.replace(owner, archive=structs.replace(archive, enabled=True))
        for line in check_steps(as_if_on, number, settings):
            print(line, flush=True)
    except ArchiveError as trouble:
        print(f"{trouble.cause}. {trouble}")
        raise typer.Exit(1) from None


def _archive_of(site: Site) -> Archive:
    if site.archive is None:
        raise Refused(f"Site {site.name} has no archive: see awbflow archive set.")
    return site.archive
