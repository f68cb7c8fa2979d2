"""Stores filings. One that a new decision does not change is kept, with its screening, batches and files.

Pages that join a shipment later are stored as a further filing of that AWB, so that the earlier are not printed again.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import count

from sqlalchemy import Connection, select, union_all, update

from awbflow.db import statements
from awbflow.db.tables import filings, kept_filings
from awbflow.domain.decisions import Decision, Filing, by_shipment
from awbflow.domain.ids import derived_id
from awbflow.domain.screening import Screening
from awbflow.duplicates import screenings
from awbflow.submissions.store import Submission

BY_DECISION = union_all(
    select(*filings.c["submission_id", "awb", "version", "position", "pages"]),
    select(*filings.c["submission_id", "awb"], *kept_filings.c["version", "position", "pages"]).join(kept_filings),
).subquery()
"""A row for each filing of each decision, superseded ones too."""


@dataclass(frozen=True)
class StoredFiling:
    """A filing that stands, or stood until the decision at hand."""

    id: str
    awb: str
    position: int
    pages: tuple[int, ...]
    clean: str
    screening: Screening | None

    def can_stand_in(self, wanted: Mapping[str, Set[int]]) -> bool:
        """Whether all that it puts on paper is still wanted under its AWB. A page held as a repeat may leave."""
        printed, pages = self.screening.kept_pages if self.screening else self.pages, wanted.get(self.awb, set())
        return pages >= set(printed) and not pages.isdisjoint(self.pages)


def in_force(db: Connection, submission_id: str, *, lock: bool = False) -> list[StoredFiling]:
    """The submission's filings, in order. With `lock`, none is screened or batched until the transaction ends."""
    query = select(*filings.c["id", "awb", "position", "pages", "clean"]).filter_by(submission_id=submission_id)
    query = query.filter_by(withdrawn_at=None).order_by(filings.c.position)
    found = db.execute(query.with_for_update() if lock else query).all()
    return [
        StoredFiling(row.id, row.awb, row.position, tuple(row.pages), row.clean, screenings.get(db, row.id))
        for row in found
    ]


def by_version(db: Connection, submission_id: str) -> dict[int, list[Filing]]:
    """The filings of each of the submission's decisions."""
    found = defaultdict(list)
    for row in db.execute(select(BY_DECISION).filter_by(submission_id=submission_id).order_by(BY_DECISION.c.position)):
        found[row.version].append(row)
    return defaultdict(list, {version: list(by_shipment(rows)) for version, rows in found.items()})


def changed_by(earlier: Sequence[StoredFiling], wanted: Collection[Filing]) -> list[StoredFiling]:
    """Those that a decision with the wanted filings would withdraw."""
    pages = {one.awb: set(one.pages) for one in wanted}
    return [one for one in earlier if not one.can_stand_in(pages)]


def store(
    db: Connection, submission: Submission, decision: Decision, earlier: Sequence[StoredFiling], clean: str
) -> dict[str, str]:
    """Puts the decision's filings in place of the earlier ones. Returns the AWB of each new filing, by its id."""
    outcome, added, positions = decision.outcome, {}, count()
    if withdrawn := {one.id for one in changed_by(earlier, outcome.filings)}:
        db.execute(update(filings).where(filings.c.id.in_(withdrawn)).values(withdrawn_at=decision.decided_at))
    kept, documents = defaultdict(list), defaultdict(list)
    for document in outcome.documents:
        documents[document.awb].append(document)
    for one in earlier:
        if one.id not in withdrawn:
            kept[one.awb].append(one)
    for filing in outcome.filings:
        new_pages = set(filing.pages)
        for same in kept[filing.awb]:
            _keep(db, submission, same, pages := tuple(page for page in same.pages if page in new_pages))
            place = {"version": decision.version, "position": next(positions), "pages": pages}
            statements.change(db, filings, place, id=same.id)
            new_pages.difference_update(pages)
        if new_pages:
            place = {"version": decision.version, "position": next(positions), "pages": sorted(new_pages)}
            added[filing_id := derived_id(submission.id, decision.version, place["position"])] = filing.awb
            identity = {"id": filing_id, "submission_id": submission.id, "site": submission.site, "awb": filing.awb}
            tier = replace(outcome, documents=tuple(documents[filing.awb])).tier(new_pages)
            source = {"clean": earlier[0].clean if earlier and not clean else clean, "tier": tier}
            statements.add(db, filings, identity | place | source)
    return added


def _keep(db: Connection, submission: Submission, filing: StoredFiling, pages: tuple[int, ...]) -> None:
    """Records what the filing was in the superseded decision, and forgets the repeats that leave it."""
    was = {"version": submission.version, "position": filing.position, "pages": filing.pages}
    statements.add(db, kept_filings, {"filing_id": filing.id, **was})
    if filing.screening and pages != filing.pages:
        staying = tuple(one for one in filing.screening.repeats if one.page in pages)
        screenings.record(db, submission, filing.id, replace(filing.screening, pages=pages, repeats=staying))
