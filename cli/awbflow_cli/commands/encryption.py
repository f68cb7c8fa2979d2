from typing import Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow.domain.roles import EVERY_SITE
from awbflow_cli.options import By, Where
from awbflow_cli.tables import print_table

app = typer.Typer(name="encryption", help="Make a master key, see the sites' keys, and rotate them.")


@app.command("new-key")
def new_key() -> None:
    """Print a new master key. Keep it apart from the data and from backups: without it nothing opens."""
    from awbflow.encryption import masters

    print(masters.new_key())


@app.command()
def status(out: Where = None) -> None:
    """List the sites' keys, and whether the master keys in the settings open them. Exits with 1 if not."""
    from awbflow.domain.errors import Unavailable
    from awbflow.objects.port import MissingObject
    from awbflow_cli import deployment

    rows = []
    with deployment.connect(out) as (ports, _):
        keyring = ports.objects.keyring
        for site, key_id in keyring.ids():
            made = master = "?"
            try:
                wrapped = keyring.wrapped(site, key_id)
                made, master = f"{wrapped.made_at:%Y-%m-%d}", wrapped.master
                keyring.named(site, key_id)
                opens = "yes"
            except (MissingObject, Unavailable) as error:
                opens = "no: it is damaged" if isinstance(error, MissingObject) else f"no: {error}"
            rows.append((site, key_id, made, master, opens))
    print("Encryption is on." if keyring.is_on else "Encryption is off: AWBFLOW_MASTER_KEY is not set.")
    if rows:
        print_table(("SITE", "KEY", "MADE", "WRAPPED BY", "OPENS"), rows)
    if any(row[-1] != "yes" for row in rows):
        raise typer.Exit(1)


@app.command()
def rotate(
    fresh: Annotated[bool, typer.Option("--new-site-keys", help="Also give each site a key for new objects.")] = False,
    by: By = None,
    out: Where = None,
) -> None:
    """Wrap every site's keys by AWBFLOW_MASTER_KEY, unwrapping with AWBFLOW_PREVIOUS_MASTER_KEY where needed.

    No object is rewritten. It is safe to interrupt and to repeat.
    """
    from awbflow.objects.port import MissingObject
    from awbflow_cli import deployment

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
        raise Refused(f"Damaged, and so left as they were: {', '.join(damaged)}. Keep the previous master key.")
    print("The previous master key is now needed only for earlier backups.")
