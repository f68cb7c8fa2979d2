"""`awbflow batch`: list, flush, reprint, clear and configure print batches."""

import re
from collections import Counter
from typing import Annotated

import typer
from msgspec import structs

from awbflow.batches import batch_contents, batch_progress, print_queue, store as batches
from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.domain.printing import KEPT_DAYS, MOST_DAYS, SERIES, Paper, Tones
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.domain.switches import Switch
from awbflow.operations import batches as batch_ops
from awbflow.retention import batch_cleanup
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow_admin import deployment, locks, status
from awbflow_admin.actor import command_actor
from awbflow_admin.site_edits import with_given
from awbflow_cli.options import AnySite, AsJson, Limit, OutDir, SiteName, site_options
from awbflow_cli.output.tables import print_json_lines, print_table

app = typer.Typer(name="batch", help="A site's print batches: list, close, reprint and clear them.")


@app.command()
def flush(site: AnySite = None, out: OutDir = None) -> None:
    """Batch every page that is waiting now, without waiting for the batch to fill."""
    with deployment.connect(out) as (ports, _):
        with ports.database.transaction() as db:
            names = [sites.get(db, site).name] if site else [one.name for one in sites.every(db)]
            pending = sum(submissions.count_pending(db, name) for name in names)
            documents = sum(batch_ops.flush(db, name, command_actor()) for name in names)
        awaits_a_run = out and not locks.is_taken(ports.home, locks.WORK) and status.has_unfinished_work(ports)
    print(f"Documents sent to be batched: {documents}." if documents else "No document is waiting for a batch.")
    if pending:
        print(f"Files still being read, and so left for a later batch: {pending}.")
    if awaits_a_run:
        print("awbflow is not running on this folder, so its unfinished work awaits the next awbflow run or serve.")


@app.command("list")
def list_batches(limit: Limit = 20, as_json: AsJson = False, site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """List the newest batches, and say what waits for the next."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        owner, queues = sites.get(db, site), print_queue.queues(db, site)
        newest = batch_contents.of(db, batches.newest(db, limit, tables.batches.c.site == site))
        progress = batch_progress.of(db, [one.id for one in newest])
    if as_json:
        print_json_lines(newest)
        return
    rows = [
        (
            one.name,
            f"{owner.local(one.closed_at):%Y-%m-%d %H:%M}",
            progress[one.id].in_words,
            "-".join(dict.fromkeys(str(pick(each.seq for each in one.shipments)) for pick in (min, max))),
            one.pages,
        )
        for one in newest
    ]
    print_table(("NAME", "CLOSED", "STATE", "SEQ", "PAGES"), rows)
    for queue in queues:
        print(f"Waiting for {queue.series}: {queue.pages} pages with covers, since {owner.local(queue.oldest):%H:%M}.")
    if owner.printing.is_paused:
        print(f"Automatic closing is paused: see awbflow batch resume{site_options(site, out)}")


@app.command()
def reprint(
    name: Annotated[str, typer.Argument(metavar="BATCH", help="Its name, or the end of that: 7, or TM_007.")],
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Print a batch again, behind covers that say so. Documents that have been refiled since are left out."""
    in_full = f"{SERIES}_" + re.sub(r"\d+", lambda number: number[0].zfill(3), name, count=1)
    with deployment.transaction(out) as db:
        sites.get(db, site)
        found = batches.find(db, site, name) or batches.find(db, site, in_full)
        if found is None:
            raise Refused(f"Site {site} has no batch {name!r}: see awbflow batch list{site_options(site, out)}")
        again = batch_ops.reprint(db, found, command_actor())
    print(f"It will be delivered as {again.name}.")
    if out:
        print("Unless awbflow serve is running on this folder, the next awbflow run or serve builds it.")


@app.command()
def clear(
    days: Annotated[
        int, typer.Option("--older-than-days", min=0, max=MOST_DAYS, metavar="N", help="Since a batch's last delivery.")
    ] = KEPT_DAYS,
    is_meant: Annotated[bool, typer.Option("--yes", help="Remove them. Without it, they are only listed.")] = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Remove awbflow's own PDF and TIFF of batches that have been delivered and collected. They can be reprinted."""
    count, kept = 0, Counter[str]()
    with deployment.connect(out) as (ports, _):
        with ports.database.reading() as db:
            sites.get(db, site)
        for survey in batch_cleanup.plans(ports.database, site, days):
            ids = [one.id for one in survey.going]
            for batch in batch_cleanup.clear(ports, site, days, ids, command_actor()) if is_meant else survey.going:
                print(batch.name)
                count += 1
            kept += survey.kept
    print(f"Batches {'whose PDF and TIFF were removed' if is_meant else 'whose PDF and TIFF would go'}: {count:,}.")
    for why, number in kept.items():
        print(f"Kept, {why}: {number:,}.")
    if count and not is_meant:
        print(f"To remove them: awbflow batch clear --older-than-days {days} --yes{site_options(site, out)}")


@app.command()
def pause(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Close batches only on request. Urgent documents wait too."""
    deployment.turn(out, site, Switch.BATCHING, on=False, create=True)
    print(f"Site {site} now closes batches only at: awbflow batch flush{site_options(site, out)}")


@app.command()
def resume(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Close batches automatically again."""
    deployment.turn(out, site, Switch.BATCHING, on=True, create=True)
    print(f"Site {site} closes batches automatically.")


@app.command("set")
def set_printing(
    paper: Annotated[
        Paper | None, typer.Option(case_sensitive=False, help="The paper that every page is put on. Default: letter.")
    ] = None,
    tiff: Annotated[Tones | None, typer.Option(case_sensitive=False, help="The TIFF's tones. Default: grey.")] = None,
    by_tier: Annotated[
        bool | None, typer.Option("--series-by-tier/--one-series", help="Whether TH, TM and TL are batched apart.")
    ] = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Change how a site's batches are made, and show that. An option that is not given changes nothing."""
    with deployment.editing(out, site, create=True) as (db, old):
        printing = with_given(old.printing, paper=paper, tones=tiff, series_by_tier=by_tier)
        deployment.change_site(db, structs.replace(old, printing=printing), "batching.set")
    series = "a series for each tier" if printing.series_by_tier else "one series"
    print(f"Site {site} has {printing.paper} paper, {printing.tones} TIFFs and {series}.")
