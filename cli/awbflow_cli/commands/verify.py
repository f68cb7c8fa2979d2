"""`awbflow verify`: checks records against stored objects, and repairs what it can."""

import json
from collections import Counter
from typing import Annotated

import typer

from awbflow.db import migrations
from awbflow.db.time_limits import long_work
from awbflow.domain.roles import EVERY_SITE
from awbflow_admin import deployment
from awbflow_admin.recovery import repair
from awbflow_admin.recovery.findings import ADVICE, Kind
from awbflow_cli.options import AnySite, AsJson, By, OutDir

_MOST_SHOWN = 20


def verify(
    quick: Annotated[
        bool, typer.Option("--quick", help="Read no contents: only see that each object is there.")
    ] = False,
    mend: Annotated[bool, typer.Option("--mend", help="Make again what can be, and finish what was erased.")] = False,
    as_json: AsJson = False,
    by: By = None,
    site: AnySite = None,
    out: OutDir = None,
) -> None:
    """Check records against stored objects, and back.

    It is safe under traffic. Exits with 1 if anything needs a person.
    """
    from awbflow_admin.recovery.verify import Verifier

    found, left, for_a_person = Counter[Kind](), Counter[Kind](), 0
    with deployment.connect(out, checked=False) as (ports, settings), long_work():
        migrations.check(ports.database)
        check = Verifier(ports, quick=quick)
        for one in check.findings(site):
            is_mended = mend and not found[Kind.DATABASE_STALE] and repair.fix(ports, one, settings.attestation_key)
            is_for_a_person = one.needs_a_person and not is_mended
            found[one.kind] += 1
            left[one.kind] += not is_mended
            for_a_person += is_for_a_person
            if as_json:
                print(json.dumps(vars(one) | {"mended": is_mended, "needs_a_person": is_for_a_person}))
            elif found[one.kind] <= _MOST_SHOWN:
                print(one.kind, one.where, *filter(None, (one.subject, is_mended and "(mended)")), sep="  ")
        if mended := found.total() - left.total():
            with ports.database.transaction() as db:
                deployment.record(db, site or EVERY_SITE, "store.mended", None, by, objects=mended)

    counts = check.counts
    if as_json:
        totals = {"found": found.total(), "mended": mended, "needing_a_person": for_a_person}
        print(json.dumps({"kind": "summary", **vars(counts), **totals}))
    else:
        checked = (
            f"originals {counts.originals:,}, derivatives {counts.derivatives:,}, batch files {counts.batch_files:,}"
        )
        print(f"Looked for: {checked}." if quick else f"Read: {checked}. Not encrypted: {counts.in_the_clear:,}.")
        if counts.orphans:
            print(f"Without a record, and left to the sweep: {counts.orphans:,}.")
        if mended:
            print(f"Mended: {mended:,}.")
        for kind, count in (+left).items():
            print(f"{kind}: {count:,}. {ADVICE[kind]}")
        if max(found.values(), default=0) > _MOST_SHOWN:
            print(f"Only the first {_MOST_SHOWN} of each kind are listed: --json gives all.")
        print(f"Needing a person: {for_a_person:,}." if for_a_person else "Nothing needs a person.")
    if for_a_person:
        raise typer.Exit(1)
