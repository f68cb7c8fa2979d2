from typing import Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow.domain.sites import DEFAULT_SITE
from awbflow_cli.options import SiteName, Where


def release(
    submission: Annotated[str, typer.Argument(help="A submission's id, or its file's name.")],
    pages: Annotated[
        list[int] | None, typer.Option("--page", min=1, help="Only this page, counted from 1. Give each wanted.")
    ] = None,
    site: SiteName = DEFAULT_SITE,
    out: Where = None,
) -> None:
    """Print pages that were held as repeats after all."""
    from awbflow.db import screenings, sites, submissions
    from awbflow_cli import deployment, explaining

    with deployment.transaction(out) as db:
        sites.get(db, site)
        found, *others = explaining.find(db, site, submission)
        if others:
            raise Refused(f"{len(others) + 1} submissions have that name. Give an id, such as the newest's: {found}")
        released = screenings.release(db, submissions.get(db, site, found), pages or None, by="command")
    print(f"Released for the next batch: page {', '.join(map(str, released.pages))}.")
