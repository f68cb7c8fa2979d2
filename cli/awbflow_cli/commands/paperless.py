"""`awbflow paperless`: set up, check and backfill a site's paperless-ngx."""

from typing import Annotated

import typer
from msgspec import structs

from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.paperless import LARGEST_ID, PAPERLESS, Names
from awbflow.domain.sites import DEFAULT_SITE, Site
from awbflow.domain.targets import PaperlessTarget
from awbflow.infra import time_args
from awbflow.operations import backlogs, resolve_actions
from awbflow.paperless import document_links, fetch_queue
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
from awbflow_admin.site_edits import full_path, parse_parts, renamed, token_reference, with_given
from awbflow_cli.options import AllowHttp, AsJson, CaFile, Limit, OutDir, SiteName, secret_option, site_options
from awbflow_cli.output.tables import print_fields, print_listing

app = typer.Typer(name="paperless", help="Take documents from paperless-ngx, and tell it where each was filed.")

_NAMES = {field.replace("_", "-"): field for field in Names.__struct_fields__}


@app.command("set")
def set_paperless(
    url: Annotated[str | None, typer.Argument(metavar="[URL]", help="Its address, as a browser has it.")] = None,
    token: Annotated[str | None, secret_option("its API token")] = None,
    name: Annotated[
        list[str] | None,
        typer.Option(metavar="OURS=THEIRS", help=f"What to call one of: {', '.join(_NAMES)}. Give each."),
    ] = None,
    send_text: Annotated[
        bool | None,
        typer.Option("--send-text/--no-send-text", help="Replace its text with our own OCR. Default: not."),
    ] = None,
    overwrite: Annotated[
        list[str] | None,
        typer.Option(metavar="PART", help='Others\' tags, type or correspondent. Give each, or "" for none.'),
    ] = None,
    ca_file: CaFile = None,
    allow_http: AllowHttp = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Give a site a paperless, or change it. An option that is not given changes nothing."""
    given = {"url": url and url.rstrip("/").removesuffix("/api"), "token": token_reference(token)}
    given |= {"ca_file": full_path(ca_file)}
    with deployment.editing(out, site, create=True) as (db, old):
        if PAPERLESS in old.targets and not old.paperless:
            raise Refused(f"Site {site} has another target called {PAPERLESS}. Remove that first.")
        if not (old.paperless or (url and token)):
            raise Refused(f"Site {site} has no paperless yet: give its URL and --token.")
        before = old.paperless or PaperlessTarget("", "")
        switches = {"allow_http": allow_http, "sends_text": send_text}
        parts, names = parse_parts(overwrite, "--overwrite"), renamed(before.names, name)
        target = with_given(before, **given, **switches, overwrites=parts, names=names)
        new = structs.replace(old, targets=old.targets | {PAPERLESS: target})
        deployment.change_site(db, new, "target.set", PAPERLESS)
        resolve_actions.retry_all(db, site, PAPERLESS)
        fetch_queue.retry_all(db, site=site)
    where = site_options(site, out)
    print(f"The paperless of site {site} is {target.url}. To try it: awbflow paperless check{where}")
    if not old.paperless:
        print(f"Its workflow's webhook needs a key: awbflow keys create --scope paperless{where}")


@app.command()
def remove(
    drop_waiting: Annotated[bool, typer.Option("--drop-waiting", help="Give up on what waits, in or out.")] = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Do without paperless. What was fetched stays here, and what was written stays there."""
    with deployment.editing(out, site) as (db, old):
        _target_of(old)
        updates = backlogs.DELIVERIES.of(db, site=site, target=PAPERLESS)
        waiting = len(fetch_queue.drop(db, site, None)) + updates.count
        if waiting and not drop_waiting:
            raise Refused(f"Fetches and updates still waiting: {waiting}. Let them finish, or give --drop-waiting.")
        others = {key: one for key, one in old.targets.items() if key != PAPERLESS}
        deployment.change_site(db, structs.replace(old, targets=others), "target.removed", PAPERLESS)
        resolve_actions.drop_all(db, site, PAPERLESS, command_actor())
    print(f"Site {site} no longer has a paperless.")


@app.command()
def show(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Show how paperless is set, and how much waits. It is not called."""
    with deployment.transaction(out) as db:
        target, updates = _target_of(sites.get(db, site)), backlogs.DELIVERIES.of(db, site=site, target=PAPERLESS)
        waiting = {"to fetch": backlogs.FETCHES.of(db, site=site).count, "to update": updates.count}
    fields = {
        "url": target.url,
        "token": target.token,
        "ca-file": target.ca_file or "(the system's authorities)",
        "allow-http": target.allow_http,
        "send-text": target.sends_text,
        "overwrite": ", ".join(target.overwrites) or "(nothing)",
    }
    print_fields(fields | {ours: getattr(target.names, field) or "(none)" for ours, field in _NAMES.items()} | waiting)


@app.command()
def check(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Call paperless, make our two custom fields if it lacks them, and say what is wrong. Run it where the token is.

    Exits with 1 if anything is.
    """
    from awbflow.paperless import catalogue
    from awbflow.paperless.api import Counted, PaperlessApi, Refusal

    with deployment.connect(out) as (ports, settings), ports.database.reading() as db:
        target = _target_of(sites.get(db, site))
    try:
        with PaperlessApi(target, ports.home, settings.paperless_timeout_seconds) as api:
            paths, few = ("documents", *catalogue.PATHS.values()), {"page_size": "1", "fields": "id"}
            seen = [f"{path.replace('_', ' ')}: {api.ask('GET', path, Counted, few).count:,}" for path in paths]
            print(f"paperless-ngx {api.release or '(release unknown)'} answers. This user sees {', '.join(seen)}.")
            awb, flag = catalogue.fields(api, target.names)
    except Refusal as refusal:
        print(refusal)
        raise typer.Exit(1) from None
    print(f"It has the custom fields {awb.name!r} and {flag.name!r}.")


@app.command()
def backfill(
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only those with this tag. Give each.")] = None,
    since: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help=f"Only those added since then. {time_args.HELP}")
    ] = None,
    processed: Annotated[
        bool, typer.Option("--processed-too", help="Also those marked as processed, to bring them up to date.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Take them. Without it, they are only counted.")] = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Take the documents that paperless already has, but for those marked as processed. Safe to repeat."""
    from awbflow.paperless.api import PaperlessApi, Refusal
    from awbflow_ingress.paperless.backfill import existing

    with deployment.connect(out) as (ports, settings):
        with ports.database.reading() as db:
            target = _target_of(owner := sites.get(db, site))
        start = time_args.instant(since, owner.zone) if since else None
        try:
            with PaperlessApi(target, ports.home, settings.paperless_timeout_seconds) as api:
                ids = existing(api, target.names, tag or (), start, processed=processed)
        except Refusal as refusal:
            raise Unavailable(str(refusal)) from None
        if ids and not yes:
            with ports.database.reading() as db:
                known = len(document_links.documents_of(db, site).intersection(ids))
            print(f"New to awbflow: {len(ids) - known:,}. Each would be printed, or go to review.")
            print(f"Fetched before: {known:,}. Each would be brought up to date.\nTo go ahead, add --yes.")
            return
        with ports.database.transaction() as db:
            fetch_queue.add(db, site, ids, is_backfill=True)
            deployment.record(db, site, "paperless.backfilled", documents=len(ids))
    how = f" ingress or awbflow serve fetches them: see awbflow paperless list{site_options(site, out)}"
    print(f"Documents queued: {len(ids):,}.{how if ids else ''}")


@app.command("list")
def list_waiting(limit: Limit = 50, as_json: AsJson = False, site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """List the documents that are yet to be fetched, and why. For updates: awbflow actions list --target paperless."""
    with deployment.transaction(out) as db:
        owner, waiting = sites.get(db, site), fetch_queue.waiting(db, site, limit)
    rows = [
        (one.document_id, "backfill" if one.is_backfill else "webhook", owner.shown(one.noticed_at), one.cause or "")
        for one in waiting
    ]
    print_listing(waiting, ("DOCUMENT", "BY", "NAMED", "CAUSE"), rows, as_json=as_json)


@app.command()
def drop(
    documents: Annotated[
        list[int], typer.Argument(metavar="DOCUMENT", min=1, max=LARGEST_ID, help="As awbflow paperless list shows.")
    ],
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Give up on fetching a document. It stays in paperless, unprocessed."""
    with deployment.transaction(out) as db:
        if others := set(documents) - set(fetch_queue.drop(db, site, documents)):
            raise Refused(f"Document {min(others)} is not waiting to be fetched, so none was dropped.")
        deployment.record(db, site, "paperless.dropped", documents=sorted(set(documents)))
    print(f"Documents dropped: {len(set(documents))}.")


def _target_of(site: Site) -> PaperlessTarget:
    if site.paperless is None:
        raise Refused(f"Site {site.name} has no paperless: see awbflow paperless set.")
    return site.paperless
