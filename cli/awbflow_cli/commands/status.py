"""`awbflow status`: shows each stage's lag and health, and what needs attention."""

import msgspec
import typer

from awbflow.domain.errors import Unavailable
from awbflow_admin import deployment
from awbflow_admin.actor import shell_quote
from awbflow_cli.options import AsOneJson, OutDir
from awbflow_cli.output import status_text


def status(as_json: AsOneJson = False, out: OutDir = None) -> None:
    """Show each stage's lag and health, and what waits for a person.

    Exits with 1 if a dependency does not answer or takes no write, and with 3 if something else needs attention.
    """
    from awbflow_admin import status

    try:
        with deployment.connect(out, checked=False) as (ports, settings):
            found = status.collect(ports, settings, is_embedded=out is not None)
    except Unavailable as outage:
        if out is None:
            raise
        found = status.of_unopened(out, outage)
    problems = list(status_text.problems(found, f" --out {shell_quote(out)}" if out else ""))
    if as_json:
        print(msgspec.json.encode({"ok": not problems, "problems": problems} | vars(found)).decode())
    else:
        status_text.show(found, problems)
    raise typer.Exit(1 if found.outages else 3 if problems else 0)
