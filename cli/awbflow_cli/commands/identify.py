"""`awbflow identify`: says which shipment each file belongs to, and keeps nothing."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from msgspec import structs

from awbflow.domain.decisions import Disposition, Document
from awbflow.domain.dispositions import documents_of, pages_of
from awbflow.domain.page_results import PageResults
from awbflow.domain.policy import Policy
from awbflow.domain.shipment_list import Layout
from awbflow.domain.wording import numbered
from awbflow.infra.release import installed
from awbflow.infra.settings import Settings, load
from awbflow_admin import inputs, wiring
from awbflow_cli.options import Awbs, Captions, Column, Formats, Paths, PolicyFile

if TYPE_CHECKING:
    from awbflow_admin.identify import Identified
    from awbflow_match.list_snapshot import ListSnapshot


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
    from awbflow_match.list_snapshot import ListSnapshot

    shipments, files, unread = listed.without_site(), inputs.files(paths, leaving_out=[awbs]), 0
    wiring.warn_if_no_tesseract()
    terms = terms_of(policy.with_formats(shipments.formats))
    links = ListSnapshot(shipments.numbers, houses=shipments.houses)
    for found in identify_all(files, shipments, terms, settings, settings.workers or wiring.cores()):
        if isinstance(found, OSError):
            print(f"awbflow: cannot read {found.filename}: {found.strerror}", file=sys.stderr)
            unread += 1
        else:
            print(_as_json(found, links) if as_json else _in_words(found), flush=True)
    raise typer.Exit(unread > 0)


def _as_json(found: "Identified", links: "ListSnapshot") -> str:
    outcome = found.outcome
    pages = PageResults.of(documents_of(outcome, found.pages))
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
            "filings": [
                {
                    "awb": one.awb,
                    "pages": one.pages,
                    "batches": [],
                    "masters": sorted(links.masters_of(one.awb)),
                    "houses": sorted(links.houses_of(one.awb)),
                }
                for one in outcome.filings
            ],
            **msgspec.to_builtins(pages),
        }
    )


def _in_words(found: "Identified") -> str:
    outcome = found.outcome
    name = "  " * found.nesting + found.file
    if len({(one.disposition, one.awb, one.reason) for one in outcome.documents}) > 1:
        return "\n".join([f"{outcome.status:12}  {name}:", *_by_fate(outcome.documents, "  " * found.nesting)])
    if outcome.filings:
        return f"{outcome.filings[0].awb:12}  {name}: found by {outcome.method}"
    return f"{outcome.status:12}  {name}:" + (f" {outcome.reason.in_words}" if outcome.reason else "")


def _by_fate(documents: Sequence[Document], indent: str) -> Iterator[str]:
    """A line for each shipment, for each reason why pages are open, and for each kind that is left out."""
    alike = defaultdict(list)
    for one in documents:
        alike[one.awb if one.disposition is Disposition.FILED else one.disposition, one.reason].append(one)
    for (fate, reason), its in alike.items():
        yield f"{fate:12}    {indent}{numbered('page', pages_of(its))}" + (f": {reason.in_words}" if reason else "")
