"""`awbflow impact`: finds the decisions that a policy, a model or a list has touched."""

import shlex
from collections import Counter
from datetime import datetime, timedelta
from itertools import islice
from typing import Annotated

import typer

from awbflow.domain.calibration import SHIPPED
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.errors import Refused
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.infra import time_args
from awbflow.lists import store as lists
from awbflow.sites import calibrators, policies, store as sites
from awbflow_admin import deployment
from awbflow_cli.options import AsJson, OutDir, SiteName, from_option, site_options, to_option, version_option
from awbflow_cli.output.tables import print_json_lines, print_table

_SHOWN = 20


def impact(
    policy: Annotated[int | None, version_option(help="Made under this policy.")] = None,
    list_version: Annotated[int | None, version_option(min=0, help="Made with this list.")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="A calibrator, a release, a manifest, or a reader's name or version, as explain shows them."),
    ] = None,
    since: Annotated[str | None, from_option(help=f"Made then or later. {time_args.HELP}")] = None,
    until: Annotated[str | None, to_option(help="Made before then.")] = None,
    superseded: Annotated[bool, typer.Option("--superseded", help="Those that no longer stand, too.")] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, max=10**9, help=f"The most to list. Default: {_SHOWN}, or with --json all.")
    ] = None,
    as_json: AsJson = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Find the decisions that a policy, a model or a list has touched, or that were made at some time."""
    from awbflow.decisions import impact

    if all(one is None for one in (policy, list_version, model, since, until)):
        raise Refused("Give at least one of --policy, --list-version, --model, --from and --to.")
    shown: list[tuple[str, ...]] = []
    received: list[datetime] = []
    outcomes = Counter[str]()
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        owner = sites.get(db, site)
        start, end = (time_args.instant(one, owner.zone) if one else None for one in (since, until))
        # A slip must not read as an all-clear.
        if start and end and start >= end:
            raise Refused("--from must be earlier than --to.")
        if policy:
            policies.get(db, site, policy)
        if list_version and list_version > lists.current_version(db, site):
            raise Refused(f"Site {site} has no list version {list_version}.")
        model = calibrators.shipped().id if model == SHIPPED else model
        touched = impact.of(db, impact.ImpactQuery(site, policy, list_version, model, start, end, superseded))
        if as_json:
            print_json_lines(islice(touched, limit))
            return
        for one in touched:
            outcome = (one.reason or one.status) + ", by a person" * (one.decided_by != SYSTEM)
            outcomes[outcome] += 1
            received = [pick(one.received_at, one.received_at, *received) for pick in (min, max)]
            if len(shown) < (limit or _SHOWN):
                version = f"{one.version}{'' if one.is_current else ' (superseded)'}"
                shown.append(
                    (one.submission_id, version, owner.shown(one.decided_at), outcome, ",".join(one.awbs), one.file)
                )
    if not shown:
        print("No decision was touched." if superseded else "No decision that still stands was touched.")
        return
    print_table(("SUBMISSION", "VERSION", "DECIDED", "OUTCOME", "AWB", "FILE"), shown)
    print(f"\nDecisions: {outcomes.total()} ({', '.join(f'{n} {name}' for name, n in outcomes.most_common())}).")
    window = (
        owner.local(time).isoformat(timespec="seconds") for time in (received[0], received[1] + timedelta(seconds=1))
    )
    options = shlex.join(word for pair in zip(("--from", "--to"), window, strict=True) for word in pair)
    options += f" --site {site}{site_options(DEFAULT_SITE, out)}"
    print(f"To preview mending them: awbflow replay start --mode corrected {options}")
