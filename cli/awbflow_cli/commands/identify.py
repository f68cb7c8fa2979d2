"""`awbflow identify`: says which shipment each file belongs to, and keeps nothing."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import structs

from awbflow.domain.policy import Policy
from awbflow.domain.shipment_list import Layout
from awbflow.infra.release import installed
from awbflow.infra.settings import Settings, load
from awbflow_admin import inputs, wiring
from awbflow_cli.options import Awbs, Captions, Column, Formats, Paths, PolicyFile

if TYPE_CHECKING:
    from awbflow_admin.identify import Identified


def identify(
    paths: Paths,
    awbs: Awbs,
    column: Column = None,
    formats: Formats = None,
    captions: Captions = None,
    policy_file: PolicyFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON line a file, and nothing else.")] = False,
) -> None:
    """Say which shipment each file belongs to. Nothing is kept or changed."""
    settings = load(Settings)
    installed.checked(installed.Needs.TESSERACT)
    policy = inputs.read_policy(policy_file) if policy_file else Policy()
    policy = structs.replace(policy, numbers=(rules := policy.numbers.edited(formats, captions)))
    policy.check()
    listed = inputs.ListFile(awbs, Layout(column, priority_column="", cut_off_column=""), rules.formats)
    from awbflow_admin.identify import identify_all, terms_of

    numbers, files, unread = listed.numbers(), inputs.files(paths, leaving_out=[awbs]), 0
    wiring.warn_if_no_tesseract()
    for found in identify_all(files, numbers, terms_of(policy), settings, settings.workers or wiring.cores()):
        if isinstance(found, OSError):
            print(f"awbflow: cannot read {found.filename}: {found.strerror}", file=sys.stderr)
            unread += 1
        else:
            print(_as_json(found) if as_json else _in_words(found), flush=True)
    raise typer.Exit(unread > 0)


def _as_json(found: "Identified") -> str:
    outcome = found.outcome
    return json.dumps(
        {
            "id": found.id,
            "parent": found.parent and found.parent.id,
            "file": found.file,
            "status": outcome.status,
            "awb": outcome.filings[0].awb if outcome.filings else None,
            "method": outcome.method,
            "reason": outcome.reason,
            "pages": found.pages,
        }
    )


def _in_words(found: "Identified") -> str:
    outcome = found.outcome
    name = "  " * found.nesting + found.file
    if outcome.filings:
        return f"{outcome.filings[0].awb:12}  {name}: found by {outcome.method}"
    return f"{outcome.status:12}  {name}:" + (f" {outcome.reason.in_words}" if outcome.reason else "")
