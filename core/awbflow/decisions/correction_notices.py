"""Writes the notice that tells a clerk which sheets of which batch to pull, and where they go."""

from collections import defaultdict
from collections.abc import Iterator

from sqlalchemy import Connection, select

from awbflow.batches import batch_contents, store as batches
from awbflow.batches.batch_contents import Contents
from awbflow.db import tables
from awbflow.decisions.filings import StoredFiling
from awbflow.domain.decisions import Decision
from awbflow.domain.dispositions import open_pages
from awbflow.domain.outcomes import Status
from awbflow.domain.printing import COVER_PAGES
from awbflow.domain.sites import Site
from awbflow.domain.wording import numbered, ranges_of


def text_of(
    db: Connection, site: Site, decision: Decision, filing: StoredFiling, files: list[str], names: list[str]
) -> str:
    """The notice for a withdrawn filing, which was in these files of PROCESSED and in the batches of these names."""
    fates = {page: _fate(decision, filing.awb, page) for page in filing.pages}
    is_filed = any(page in one.pages for one in decision.outcome.filings for page in filing.pages)
    facts = {
        "Was filed under": filing.awb,
        "Pages": ranges_of(filing.pages),
        "Was in the batches": ", ".join(names) or "none",
        "Was in the files": ", ".join(files) or "none",
        "Is now": "; ".join(_by_fate(fates)),
        "Submission": decision.submission_id,
        "Superseded decision": str(decision.version - 1),
        "Time": f"{site.local(decision.decided_at):%Y-%m-%d %H:%M %Z}",
    }
    task = "pull these sheets" if names else f"discard any copy of {', '.join(files)}"
    lines = [f"{'CORRECTION' if is_filed else 'VOID'}: {task}.", ""]
    for batch in _printings(db, site.name, names):
        lines += _sheets_to_pull(batch, decision.submission_id, filing.awb, fates)
    if is_filed:
        lines += ["Filed pages come in a new batch, unless their shipment has them already.", ""]
    return "\r\n".join([*lines, *(f"{name + ':':21}{value}" for name, value in facts.items()), ""])


def _fate(decision: Decision, awb: str, page: int) -> str:
    awbs = [one.awb for one in decision.outcome.filings if page in one.pages]
    if awbs:
        return f"filed {'anew ' if awbs == [awb] else ''}under {' and '.join(awbs)}"
    outcome = decision.outcome
    is_open = page in open_pages(outcome.documents) if outcome.documents else outcome.status is not Status.REJECTED
    return "not filed (waiting for review)" if is_open else "not filed (withdrawn)"


def _by_fate(fates: dict[int, str]) -> list[str]:
    pages = _grouped(fates)
    return [f"{numbered('page', some)} {fate}" for fate, some in pages.items()] if len(pages) > 1 else list(pages)


def _printings(db: Connection, site: str, names: list[str]) -> list[Contents]:
    """The batches of these names and their reprints, oldest first."""
    batch = tables.batches.c
    firsts = db.scalars(select(batch.id).where(batch.site == site, batch.name.in_(names))).all()
    return batch_contents.of(db, batches.with_reprints(db, firsts, batch.built_at.is_not(None)))


def _sheets_to_pull(batch: Contents, submission_id: str, awb: str, fates: dict[int, str]) -> Iterator[str]:
    for shipment in (one for one in batch.shipments if one.awb == awb and one.documents):
        cover = shipment.documents[0].first_page - COVER_PAGES
        ours = (one for one in shipment.documents if one.submission_id == submission_id)
        page_on = {sheet: page for one in ours for sheet, page in enumerate(one.pages, one.first_page) if page in fates}
        yield f"{batch.name}, behind the cover SEQ {shipment.seq}, which is sheet {cover} of {batch.pages}:"
        for fate, sheets in _grouped({sheet: fates[page] for sheet, page in page_on.items()}).items():
            pages = numbered("page", sorted({page_on[sheet] for sheet in sheets}))
            yield f"  Pull {numbered('sheet', sheets)} ({pages} of the file), now {fate}."
        # An erasure, even a later one, makes the batch again with fewer sheets.
        yield f'  If that cover does not say "page {cover} of {batch.pages}", an erasure has changed the batch.'
        yield "  Then go by what the sheets behind that cover show, and pull nothing from behind another."
        yield ""


def _grouped(fates: dict[int, str]) -> dict[str, list[int]]:
    numbers = defaultdict(list)
    for number, fate in fates.items():
        numbers[fate].append(number)
    return numbers
