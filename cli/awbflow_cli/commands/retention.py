"""`awbflow retention`: show, set and apply retention periods."""

from collections import Counter
from typing import Annotated

import typer
from msgspec import structs

from awbflow.domain.errors import Refused
from awbflow.domain.retention import Retention
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.operations import sites as site_ops
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
from awbflow_admin.site_edits import with_given
from awbflow_cli.options import OutDir, SiteName
from awbflow_cli.output.tables import print_table

app = typer.Typer(name="retention", help="How long a site keeps each kind of thing.")
_FOREVER = "forever"
_YEARS = f"YEARS|{_FOREVER}"


@app.command()
def show(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Show a site's periods."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        _print(sites.get(db, site).retention)


@app.command("set")
def set_periods(
    derivative_days: Annotated[
        int | None, typer.Option(help="Clean copies, readings and the like. Default: 30.")
    ] = None,
    batch_days: Annotated[int | None, typer.Option(help="Our PDF and TIFF of a delivered batch. Default: 30.")] = None,
    original_years: Annotated[
        str | None, typer.Option(metavar=_YEARS, help="The files as they came. Default: forever.")
    ] = None,
    decision_years: Annotated[
        str | None, typer.Option(metavar=_YEARS, help="Names, observations and decisions. Default: forever.")
    ] = None,
    is_meant: Annotated[bool, typer.Option("--yes", help="Even if what is kept today would go.")] = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Change a site's periods. An option that is not given changes nothing.

    But an original goes with its decision, so --decision-years also ends the keeping of originals forever.
    """
    with deployment.editing(out, site, create=True) as (db, old):
        new = with_given(old.retention, derivative_days=derivative_days, batch_days=batch_days)
        if decision_years is not None:
            years = _years(decision_years)
            new = structs.replace(new, decision_years=years, original_years=new.original_years or years)
        if original_years is not None:
            new = structs.replace(new, original_years=_years(original_years))
        try:
            site_ops.set_retention(db, site, new, command_actor(), sure=is_meant)
        except site_ops.WouldRemove as due:
            going = f"{due.originals:,} originals and {due.records:,} records"
            raise Refused(f"That would remove up to {going} within the hour. If that is meant, add --yes.") from None
    _print(new)


@app.command()
def apply(out: OutDir = None) -> None:
    """Remove now, at every site, all that is past its time, and sweep the whole store.

    The action-outbox service, run and serve do this by themselves each hour.
    """
    from awbflow_outbox.retention.stage import KINDS, retention_steps

    removed = Counter[str]()
    with deployment.connect(out) as (ports, settings):
        for kind, count in retention_steps(ports, settings):
            removed[kind] += count
    print_table(("KIND", "REMOVED"), [(kind.replace("_", " "), f"{removed[kind]:,}") for kind in KINDS])


def _years(typed: str) -> int | None:
    if typed.strip().lower() == _FOREVER:
        return None
    try:
        return int(typed)
    except ValueError:
        raise Refused(f"Give a number of years, or {_FOREVER}.") from None


def _print(kept: Retention) -> None:
    rows = []
    for name, period in structs.asdict(kept).items():
        kind, _, unit = name.partition("_")
        rows.append((kind, _FOREVER if period is None else f"{period} {unit[:-1] if period == 1 else unit}"))
    print_table(("KIND", "KEPT FOR"), rows)
