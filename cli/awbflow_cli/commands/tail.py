"""`awbflow tail`: prints a topic's latest messages."""

from contextlib import ExitStack, suppress
from typing import Annotated
from uuid import UUID

import typer

from awbflow.db import migrations
from awbflow.db.database import Database
from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.priorities import plain
from awbflow.infra import time_args
from awbflow.infra.ports import LANES
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.wiring import Lane
from awbflow_cli.options import AnySite, AsJson, OutDir, from_option

_LAST = 10


def tail(
    topic: Annotated[
        str, typer.Argument(metavar="TOPIC", help="Without its prefix: matched, of every priority, or matched.urgent.")
    ],
    last: Annotated[
        int | None,
        typer.Option("--last", "-n", min=0, max=100_000, help=f"How many. Default: {_LAST}, or with --from all."),
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on, as more arrive.")] = False,
    since: Annotated[
        str | None, from_option(help="Start then: 2026-03-01 08:00 (in UTC), or so long ago: 90m, 6h, 2d.")
    ] = None,
    site: AnySite = None,
    submission: Annotated[str | None, typer.Option(metavar="ID", help="Only this submission's, or batch's.")] = None,
    lane: Annotated[Lane, typer.Option(help="The lane whose topic it is.")] = Lane.LIVE,
    as_json: AsJson = False,
    out: OutDir = None,
) -> None:
    """Print a topic's latest messages, decoded. It joins no group, so it takes nothing from any stage."""
    from awbflow_admin import tail

    if topic not in LANES[lane]:
        raise Refused(f"The {lane} lane has no topic {topic!r}. It has {', '.join(LANES[lane])}.")
    start = time_args.instant(since, "UTC") if since else None
    wanted = _LAST if last is None and start is None else last
    subject = None if submission is None else _id(submission)
    with deployment.connect(out, checked=False) as (ports, _), ExitStack() as opened:
        names = [name for name in LANES[lane] if topic in (name, plain(name))]
        browsers = {name: opened.enter_context(ports.bus.browse(lane.value, name)) for name in names}
        if site:
            _check_site(ports.database, site)
        reader = tail.Tail(browsers, ports.objects, site, subject)
        with suppress(KeyboardInterrupt):
            for message in reader.messages(start, wanted, follow=follow):
                print(message.as_json() if as_json else message.as_line(), flush=True)


def _id(text: str) -> str:
    try:
        return str(UUID(text.strip()))
    except ValueError:
        raise Refused(f"{text!r} is no id. awbflow results and awbflow batch list --json give them.") from None


def _check_site(database: Database, site: str) -> None:
    """Refuses an unknown site, if the database can say. The topics are most wanted when it cannot."""
    try:
        migrations.check(database)
    except (Refused, Unavailable):
        return
    with suppress(Unavailable), database.reading() as db:
        sites.get(db, site)
