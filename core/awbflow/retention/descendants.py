"""Finds all that came from some submissions, in the store, in the database and beyond."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select

from awbflow.batches import store as batches
from awbflow.batches.store import Batch
from awbflow.db.tables import archive_copies, batch_parts, derivatives, filings, processed, submissions
from awbflow.domain.retention import ExternalCopies
from awbflow.duplicates import screenings
from awbflow.retention import external_copies
from awbflow.retention.external_copies import DeliveredFile
from awbflow.retention.shipment_pages import Share
from awbflow.submissions import unaided
from awbflow.submissions.families import Relative

_FILINGS = select(*filings.c["id", "awb", "pages"])
_KINDS = {
    "render": "clean copy",
    "text": "transcript",
    "ocr": "OCR output",
    "deep": "deep reading",
    "facts": "parties and references",
    "mail": "mail text",
    "fingerprints": "fingerprints",
    "excerpt": "excerpt",
    "archived": "cached archive file",
    "unlocked.pdf": "unlocked copy",
    "converted.pdf": "converted copy",
}


@dataclass(frozen=True)
class Derived:
    key: str
    sha256: str
    """Of what it was made from."""
    is_shared: bool
    """Another submission has the same bytes, so it stays."""

    @property
    def kind(self) -> str:
        name = self.key.rpartition("/")[2]
        is_text = name.startswith("render") and name.endswith(".json")
        return "page text" if is_text else _KINDS.get(name.partition("-")[0], "derivative")


@dataclass(frozen=True)
class Descendants:
    site: str
    submissions: list[Relative]
    shares: list[Share]
    """One shipment's pages in files that hold more. Their filings, batches and copies are among the rest."""
    filing_ids: list[str]
    awbs: list[str]
    derivatives: list[Derived]
    cached: list[str]
    """The hashes of the archive's files for those shipments, which may be scans of these pages."""
    batches: list[Batch]
    twins: list[str]
    """Other submissions with the same bytes."""
    repeats: list[str]
    """Other submissions whose pages are held as repeats of these."""
    file_ids: list[str]
    """In PROCESSED."""
    elsewhere: list[ExternalCopies]
    named: list[DeliveredFile]
    beyond_reach: list[ExternalCopies]
    """Those of `elsewhere` that an erasure would not try to take back."""

    @property
    def ids(self) -> list[str]:
        return [one.id for one in self.submissions]

    @property
    def losing_bytes(self) -> list[Relative]:
        """The files whose originals go, whole or to be replaced."""
        return [*self.submissions, *(one.file for one in self.shares if one.loses_bytes)]


def of(db: Connection, site: str, whole: list[Relative], shares: Sequence[Share] = ()) -> Descendants:
    relatives = [*whole, *(one.file for one in shares if one.loses_bytes)]
    ids, hashes = [one.id for one in relatives], {one.sha256 for one in relatives if one.sha256}
    filed = [*db.execute(_FILINGS.where(filings.c.submission_id.in_([one.id for one in whole])))]
    for one in shares:  # with any that had the pages under a wrong number, and put them into a batch
        theirs = db.execute(_FILINGS.filter_by(submission_id=one.file.id))
        filed += [row for row in theirs if row.awb == one.awb or not set(row.pages).isdisjoint(one.pages)]
    filing_ids, awbs = [row.id for row in filed], sorted({row.awb for row in filed})
    file_ids = list(db.scalars(select(processed.c.id).where(processed.c.filing_id.in_(filing_ids))))
    printed = _batches(db, filing_ids)
    cache = select(archive_copies.c.sha256).filter_by(site=site).where(archive_copies.c.awb.in_(awbs))
    cached = sorted(set(filter(None, db.scalars(cache))))

    others = select(submissions.c.id, submissions.c.sha256).filter_by(site=site).where(submissions.c.id.not_in(ids))
    sharing = db.execute(others.where(submissions.c.sha256.in_({*hashes, *cached})).order_by("arrival")).all()
    shared = {row.sha256 for row in sharing}
    made = select(derivatives).filter_by(site=site).where(derivatives.c.sha256.in_({*hashes, *cached}))
    derived = [Derived(row.key, row.sha256, row.sha256 in shared) for row in db.execute(made.order_by("key"))]
    twins = unaided.masked(db, [row.id for row in sharing if row.sha256 in hashes], to=ids)
    beyond = external_copies.of(db, site, relatives, [*file_ids, *(one.id for one in printed)], awbs)
    held = sorted(set(db.scalars(screenings.holding_repeats_of(filing_ids).where(filings.c.id.not_in(filing_ids)))))
    related = printed, twins, held, file_ids
    return Descendants(site, whole, list(shares), filing_ids, awbs, derived, cached, *related, *beyond)


def _batches(db: Connection, filing_ids: Collection[str]) -> list[Batch]:
    """The batches that hold these filings, with their reprints."""
    firsts = set(db.scalars(select(batch_parts.c.batch_id).where(batch_parts.c.filing_id.in_(filing_ids)))) - {None}
    return batches.with_reprints(db, firsts)
