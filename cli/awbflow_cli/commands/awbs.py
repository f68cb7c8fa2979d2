"""`awbflow awbs`: import, edit, watch and show a site's list of live shipments."""

import gc
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from awbflow.domain.errors import Refused
from awbflow.domain.filenames import base_name
from awbflow.domain.shipment_list import Layout, ListSource, Urgency, Way
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.lists import list_import, list_watches, store as lists
from awbflow.lists.parse import manual_entry
from awbflow.operations import lists as list_ops
from awbflow.sites import store as sites
from awbflow_admin import deployment, inputs
from awbflow_admin.actor import command_actor
from awbflow_cli.list_options import CutOffColumn, Order, PriorityColumn
from awbflow_cli.options import AsJson, AsOneJson, Column, Limit, OutDir, SiteName, file_option, path_argument
from awbflow_cli.output import list_text
from awbflow_cli.output.tables import print_listing

app = typer.Typer(name="awbs", help="A site's list of live shipments.")

File = Annotated[Path, path_argument(metavar="LIST", help="A spreadsheet or CSV file.")]
Numbers = Annotated[list[str], typer.Argument(metavar="NUMBER", help="Quote a number that has spaces.")]


@app.command("import")
def import_list(
    awbs: File,
    column: Column = None,
    priority_column: PriorityColumn = None,
    cut_off_column: CutOffColumn = None,
    date_order: Order = None,
    confirmed: Annotated[bool, typer.Option("--yes", help="Take it even if it removes most numbers.")] = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Replace the site's list. Documents that were waiting for a new number are then decided again."""
    gc.disable()  # we end soon, and the collector would walk the whole list again and again
    file = inputs.ListFile(awbs, Layout(column, priority_column, cut_off_column, date_order))
    new = file.of(deployment.load_site(out, site))
    source = ListSource(Way.COMMAND, base_name(awbs.name))
    with deployment.transaction(out, create=True) as db:
        verdict = list_ops.submit(db, site, new, source, command_actor(), confirmed=confirmed)
    list_text.report(verdict, site, out)


@app.command()
def add(
    numbers: Annotated[list[str] | None, typer.Argument(metavar="NUMBER", help="Or give --file.")] = None,
    is_priority: Annotated[bool, typer.Option("--priority", help="The numbers are priority shipments.")] = False,
    cut_off: Annotated[str | None, typer.Option(metavar="TIME", help="Their cut-off, in the site's zone.")] = None,
    master: Annotated[str | None, typer.Option(metavar="NUMBER", help="They are houses under this master.")] = None,
    file: Annotated[Path | None, file_option(metavar="LIST", help="A file of numbers.")] = None,
    column: Column = None,
    priority_column: PriorityColumn = None,
    cut_off_column: CutOffColumn = None,
    date_order: Order = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Add numbers to the list. A reload of the watched file keeps them."""
    if bool(file) == bool(numbers) or (file and (is_priority or cut_off or master)):
        raise Refused("Give either numbers, with any --priority, --cut-off and --master, or --file LIST.")
    if numbers and Path(numbers[0]).suffix[1:].isalpha():
        raise Refused("To add the numbers in a file, give it as --file LIST.")
    owner = deployment.load_site(out, site)
    if file:
        layout = Layout(column, priority_column, cut_off_column, date_order)
        more = inputs.ListFile(file, layout, owner.list_formats).of(owner)
    else:
        urgency = Urgency(is_priority, manual_entry.cut_off(cut_off, owner, date_order) if cut_off else None)
        masters = [(number, master) for number in numbers or () if master]
        more = manual_entry.listing(((number, urgency) for number in numbers or ()), owner, masters)
    source = ListSource(Way.COMMAND, base_name(file.name) if file else None)
    with deployment.transaction(out, create=True) as db:
        change = list_ops.add(db, site, more, source, command_actor())
    list_text.report(change, site, out)


@app.command()
def remove(numbers: Numbers, site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Take numbers off the list at once, with no grace period. A reload of the watched file leaves them off."""
    with deployment.transaction(out) as db:
        owner = sites.get(db, site)
        awbs = {manual_entry.number(number, owner) for number in numbers}
        change = list_ops.remove(db, site, awbs, Way.COMMAND, command_actor())
    list_text.report(change, site, out)


@app.command()
def watch(
    awbs: File,
    column: Column = None,
    priority_column: PriorityColumn = None,
    cut_off_column: CutOffColumn = None,
    date_order: Order = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Read a file now, and again whenever it changes while serve or ingress runs."""
    from awbflow_cli import list_watch

    with deployment.connect(out, create=True) as (ports, settings):
        list_watch.start(ports, site, awbs, Layout(column, priority_column, cut_off_column, date_order))
        print(f"Site {site} now watches {awbs.absolute()}.", flush=True)
        list_text.report(list_watch.reload(ports, settings, site), site, out)


@app.command()
def unwatch(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Stop watching the file. The list stays as it is."""
    with deployment.transaction(out) as db:
        if was_watching := list_watches.stop(db, site):
            deployment.record(db, site, "list.unwatched")
    print(f"Site {site} {'no longer watches its' if was_watching else 'was watching no'} list.")


@app.command()
def reload(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Read the watched file now."""
    from awbflow_cli import list_watch

    with deployment.connect(out) as (ports, settings):
        list_text.report(list_watch.reload(ports, settings, site), site, out)


@app.command()
def confirm(
    confirm_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="From the refusal. Default: the last.")
    ] = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Take exactly the list that was refused for removing most numbers, or for seeming cut short."""
    with deployment.transaction(out) as db:
        change = list_ops.confirm(db, site, confirm_id, command_actor())
    list_text.report(change, site, out)


@app.command()
def status(as_json: AsOneJson = False, site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Show the list's version, size, age and source, its watched file and its last refusal."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        owner, state = sites.get(db, site), list_import.state(db, site)
    print(msgspec.json.encode(state).decode() if as_json else "\n".join(list_text.state(state, owner, out)))


@app.command("versions")
def list_versions(
    limit: Limit = 20, as_json: AsJson = False, site: SiteName = DEFAULT_SITE, out: OutDir = None
) -> None:
    """List the latest versions, newest first."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        owner, versions = sites.get(db, site), lists.history(db, site, limit)
    rows = [
        (v.version, list_text.time(v.imported_at, owner), v.numbers, v.added, v.removed, v.changed, v.source)
        for v in versions
    ]
    header = "VERSION", "TIME", "NUMBERS", "ADDED", "REMOVED", "CHANGED", "SOURCE"
    print_listing(versions, header, rows, as_json=as_json)


@app.command()
def show(numbers: Numbers, site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Say whether each number is listed and since when, with its priority, cut-off, and master or houses."""
    with deployment.connect(out) as (ports, settings), ports.database.reading() as db:
        owner, grace = sites.get(db, site), timedelta(hours=settings.list_grace_hours)
        for awb in [manual_entry.number(number, owner) for number in numbers]:
            print(list_text.entry(awb, lists.entry(db, site, awb), owner, grace))
