from pathlib import Path
from typing import Annotated

import typer

from awbflow.domain.sites import DEFAULT_SITE
from awbflow_cli.options import Column, SiteName, Where

app = typer.Typer(name="awbs", help="A site's list of live shipments.")


@app.command("import")
def import_list(
    awbs: Annotated[Path, typer.Argument(metavar="LIST", help="A spreadsheet or CSV file.", readable=False)],
    column: Column = None,
    site: SiteName = DEFAULT_SITE,
    out: Where = None,
) -> None:
    """Replace the site's list. Documents that were waiting for a new number are then decided again."""
    from awbflow.db import lists
    from awbflow_cli import deployment, inputs

    numbers = inputs.numbers(awbs, column, deployment.formats_of(out, site))
    with deployment.transaction(out, create=True) as db:
        change = lists.replace(db, site, numbers)
    print(f"List version {change.version} of {site}: {len(numbers)} numbers (+{change.added}, -{change.removed}).")
