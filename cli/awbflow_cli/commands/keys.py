"""`awbflow keys`: create, list and revoke API keys."""

from typing import Annotated

import typer

from awbflow.domain.scopes import DEFAULT_SCOPES, Scope
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.sites import api_keys, store as sites
from awbflow_admin import deployment
from awbflow_cli.options import AnySite, AsJson, OutDir, SiteName, listed_by
from awbflow_cli.output.tables import print_listing

app = typer.Typer(name="keys", help="The keys with which other systems call the HTTP API.")


@app.command()
def create(
    site: SiteName = DEFAULT_SITE,
    label: Annotated[str, typer.Option(help="Who or what the key is for.")] = "",
    scopes: Annotated[
        list[Scope] | None,
        typer.Option("--scope", help="What it may do. Give each wanted. Default: submit and read."),
    ] = None,
    out: OutDir = None,
) -> None:
    """Print a new key for one site. Only its hash is kept, so it cannot be shown again."""
    with deployment.transaction(out, create=True) as db:
        key = api_keys.create(db, site, label, scopes or DEFAULT_SCOPES)
        deployment.record(db, site, "key.created", key.split("_")[1], scopes=sorted(set(scopes or DEFAULT_SCOPES)))
    print(key)


@app.command("list")
def list_keys(as_json: AsJson = False, site: AnySite = None, out: OutDir = None) -> None:
    """List the keys by id, which is the part of a key after `awb_`."""
    with deployment.transaction(out) as db:
        if site:
            sites.get(db, site)
        every = [key for key in api_keys.every(db) if not site or key.site == site]
    rows = [
        (k.id, k.site, f"{k.created_at:%Y-%m-%d}", "revoked" if k.revoked_at else "active", ",".join(k.scopes), k.label)
        for k in every
    ]
    print_listing(every, ("ID", "SITE", "CREATED", "STATE", "SCOPES", "LABEL"), rows, as_json=as_json)


@app.command()
def revoke(key_id: Annotated[str, listed_by("keys")], out: OutDir = None) -> None:
    """Refuse a key from now on."""
    with deployment.transaction(out) as db:
        deployment.record(db, api_keys.revoke(db, key_id), "key.revoked", key_id)
    print(f"Key {key_id} is revoked.")
