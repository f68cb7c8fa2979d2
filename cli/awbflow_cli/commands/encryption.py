"""`awbflow encryption`: make a master key, and list and rotate the sites' keys."""

import sys
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import typer

from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.roles import EVERY_SITE
from awbflow.infra.encryption import master_keys
from awbflow.infra.objects.port import MissingObject
from awbflow_admin import deployment
from awbflow_cli.options import AsJson, By, OutDir
from awbflow_cli.output.tables import print_json_lines, print_table

app = typer.Typer(name="encryption", help="Make a master key, see the sites' keys, and rotate them.")


@dataclass
class _SiteKey:
    site: str
    id: str
    made_at: datetime | None = None
    master: str | None = None
    trouble: str | None = None

    def row(self) -> tuple[str, ...]:
        made = f"{self.made_at:%Y-%m-%d}" if self.made_at else "?"
        return self.site, self.id, made, self.master or "?", f"no: {self.trouble}" if self.trouble else "yes"


@app.command("new-key")
def new_key() -> None:
    """Print a new master key. Keep it apart from the data and from backups: without it nothing opens."""
    print(master_keys.new_key())


@app.command()
def status(as_json: AsJson = False, out: OutDir = None) -> None:
    """List the sites' keys, and whether the master keys in the settings open them. Exits with 1 if not."""
    found = []
    with deployment.connect(out) as (ports, _):
        keyring = ports.objects.keyring
        for site, key_id in keyring.ids():
            found.append(key := _SiteKey(site, key_id))
            try:
                wrapped = keyring.wrapped(site, key_id)
                key.made_at, key.master = wrapped.made_at, wrapped.master
                keyring.named(site, key_id)
            except (MissingObject, Unavailable) as error:
                key.trouble = "it is damaged" if isinstance(error, MissingObject) else str(error)
    if as_json:
        print_json_lines(found)
    else:
        print("Encryption is on." if keyring.is_on else "Encryption is off: AWBFLOW_MASTER_KEY is not set.")
        if found:
            print_table(("SITE", "KEY", "MADE", "WRAPPED BY", "OPENS"), [key.row() for key in found])
    if any(key.trouble for key in found):
        raise typer.Exit(1)


@app.command()
def rotate(
    fresh: Annotated[bool, typer.Option("--new-site-keys", help="Also give each site a key for new objects.")] = False,
    by: By = None,
    out: OutDir = None,
) -> None:
    """Wrap every site's keys by AWBFLOW_MASTER_KEY, unwrapping with AWBFLOW_PREVIOUS_MASTER_KEY where needed.

    No object is rewritten. It is safe to interrupt and to repeat. Exits with 1 if a key is damaged.
    """
    with deployment.connect(out) as (ports, _):
        if not (keyring := ports.objects.keyring).is_on:
            raise Refused("Encryption is off: set AWBFLOW_MASTER_KEY.")
        every, damaged = keyring.ids(), []
        for site, key_id in every:
            try:
                keyring.rewrap(site, key_id)
            except MissingObject:
                damaged.append(f"{site}/{key_id}")
        added = [keyring.add(site) for site in sorted({site for site, _ in every}) if fresh]
        counts = {"rewrapped": len(every) - len(damaged), "added": len(added)}
        with ports.database.transaction() as db:
            deployment.record(db, EVERY_SITE, "keys.rotated", None, by, **counts)
    print(f"Keys rewrapped: {counts['rewrapped']:,}. New site keys: {len(added):,}.")
    if damaged:
        sys.exit(f"awbflow: damaged, and so left as they were: {', '.join(damaged)}. Keep the previous master key.")
    print("The previous master key is now needed only for earlier backups.")
