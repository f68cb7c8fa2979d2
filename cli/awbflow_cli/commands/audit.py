"""`awbflow audit`: verify and export the audit trail, and print its heads."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from awbflow.audit import entries, store as audit
from awbflow.db.database import Database
from awbflow.domain.audit import Head
from awbflow.domain.errors import Refused
from awbflow.domain.roles import EVERY_SITE
from awbflow.domain.sites import DEFAULT_SITE, Site
from awbflow.infra import time_args
from awbflow.infra.disk import disk_refusals
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
from awbflow_cli.options import AnySite, By, OutDir, file_option, from_option, path_argument, to_option

app = typer.Typer(name="audit", help="The trail of every event and every person's action.")

_FORM = "SITE:POSITION:HASH, as awbflow audit head prints it"


@app.command()
def verify(
    heads: Annotated[
        list[str] | None, typer.Option("--head", metavar="HEAD", help="One noted earlier. Give each wanted.")
    ] = None,
    file: Annotated[Path | None, file_option("--heads", help="Text that holds heads, such as a log.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Seal nothing, and do not record the check.")] = False,
    by: By = None,
    site: AnySite = None,
    out: OutDir = None,
) -> None:
    """Check the trail for tampering, and exit with 1 if there is any.

    Only a head that was noted earlier, and kept elsewhere, can show that a chain was cut short or wholly rewritten.
    """
    from awbflow.audit import verify

    noted = {one for given in heads or () for one in _heads_in(given, repr(given))} | set(_heads_at(file))
    is_broken = False
    with deployment.connect(out) as (ports, _):
        if not read_only:
            audit.seal(ports.database)
        for name in _sites_to_check(ports.database, site, {one.site for one in noted}):
            verdict = verify.verify(ports.database, name, noted)
            last, vouched = verdict.head, max((one.position for one in noted if one.site == name), default=0)
            if verdict.faults:
                is_broken = True
                print(f"{name}: BROKEN. Faults: {verdict.faults:,}.", *verdict.named, sep="\n  ")
            else:
                anchor = f"It agrees with the head noted at {vouched:,}." if vouched else "No earlier head was given."
                print(f"{name}: intact up to position {last.position:,}. {anchor}\n  {last}")
            if not read_only:
                with ports.database.transaction() as db:
                    facts = {"faults": verdict.faults, "up_to": last.position, "noted_head": vouched}
                    deployment.record(db, name, "audit.verified", by=by, **facts)
    raise typer.Exit(is_broken)


@app.command()
def head(site: AnySite = None, out: OutDir = None) -> None:
    """Print the head of each chain. Keep them where those who can change the database cannot reach."""
    with deployment.connect(out) as (ports, _):
        audit.seal(ports.database)
        for name in _sites_to_check(ports.database, site, set()):
            with ports.database.reading() as db:
                print(audit.head(db, name))


@app.command()
def export(
    file: Annotated[
        Path | None,
        path_argument(
            metavar="[FILE]", help="NAME.jsonl, or NAME.xlsx for the workbook. Default: JSON Lines, printed."
        ),
    ] = None,
    since: Annotated[str | None, from_option(help=f"Default: the start. {time_args.HELP}")] = None,
    until: Annotated[str, to_option(help="The end. A bare date includes that whole day.")] = "now",
    by: By = None,
    site: Annotated[
        str, typer.Option(metavar="NAME", help="The site, or '*' for sign-ins and accounts.")
    ] = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Write a site's trail as JSON Lines, or as a workbook such as pipeline_audit.xlsx."""
    from awbflow_console.audit.exports import DEPLOYMENT, Export, Format

    try:
        form = Format(file.suffix.lower()[1:]) if file else Format.JSONL
    except ValueError:
        raise Refused("Give a file whose name ends in .jsonl or .xlsx, such as pipeline_audit.xlsx.") from None
    with deployment.connect(out) as (ports, _):
        with ports.database.reading() as db:
            owner = DEPLOYMENT if site == EVERY_SITE else sites.get(db, site)
        span = time_args.instant(since, owner.zone) if since else None, _end(until, owner)
        with _output(file) as output:
            Export.begin(ports.database, owner, *span, form, command_actor(by)).write(form, output)
    if file:
        print(f"Wrote {file}.")


def _sites_to_check(database: Database, site: str | None, noted: set[str]) -> list[str]:
    """The sites whose chains to check. One with a noted head counts even if every trace of it is gone."""
    with database.reading() as db:
        every = {*entries.sites(db), *noted}
        return [site if site in (*every, EVERY_SITE) else sites.get(db, site).name] if site else sorted(every)


def _heads_in(text: str, what: str) -> list[Head]:
    if not (found := Head.all_in(text)):
        raise Refused(f"{what} holds no head. One is written {_FORM}.")
    return found


def _heads_at(file: Path | None) -> Iterator[Head]:
    """The heads in a file. Without its zero bytes, PowerShell's UTF-16 reads like any other."""
    if file is None:
        return
    with disk_refusals(f"Cannot read {file}"), file.open(encoding="ascii", errors="replace") as lines:
        found = {one for line in lines for one in Head.all_in(line.replace("\0", ""))}
    yield from found or _heads_in("", str(file))


def _end(typed: str, site: Site) -> datetime:
    time = time_args.instant(typed, site.zone)
    is_a_day = re.fullmatch(r"[12]\d{3}-?\d\d-?\d\d", typed.strip())
    return site.span_of(date.fromisoformat(typed.strip()))[1] if is_a_day else time


@contextmanager
def _output(file: Path | None) -> Iterator[BinaryIO]:
    """Opens standard output, or a file that appears whole or not at all."""
    if file is None:
        yield sys.stdout.buffer
        return
    draft = file.with_name(f".{file.name}.part")
    with disk_refusals(f"Cannot write {file}"), draft.open("wb") as output:
        try:
            yield output
            output.close()
            draft.replace(file)
        finally:
            output.close()
            draft.unlink(missing_ok=True)
