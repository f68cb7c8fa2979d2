"""Stores filings. One that a new decision does not change is kept, with its screening, batches and files."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select, union_all, update

from awbflow.db import statements
from awbflow.db.tables import filings, kept_filings
from awbflow.domain.decisions import Decision, Filing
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
    screening: Screening | None

    def can_stand_for(self, filing: Filing) -> bool:
        """Whether the two put the same pages on paper. A page that is held as a repeat may leave."""
        printed = self.screening.kept_pages if self.screening else self.pages
        return self.awb == filing.awb and set(printed) <= set(filing.pages) <= set(self.pages)


def in_force(db: Connection, submission_id: str, *, lock: bool = False) -> list[StoredFiling]:
    """The submission's filings, in order. With `lock`, none is screened or batched until the transaction ends."""
    query = select(*filings.c["id", "awb", "position", "pages"]).filter_by(submission_id=submission_id)
    query = query.filter_by(withdrawn_at=None).order_by(filings.c.position)
    found = db.execute(query.with_for_update() if lock else query).all()
    return [StoredFiling(row.id, row.awb, row.position, tuple(row.pages), screenings.get(db, row.id)) for row in found]


def by_version(db: Connection, submission_id: str) -> dict[int, list[Filing]]:
    """The filings of each of the submission's decisions."""
    found = defaultdict(list)
    for row in db.execute(select(BY_DECISION).filter_by(submission_id=submission_id).order_by(BY_DECISION.c.position)):
        found[row.version].append(Filing(row.awb, tuple(row.pages)))
    return found


def changed_by(earlier: Sequence[StoredFiling], wanted: Collection[Filing]) -> list[StoredFiling]:
    """Those that a decision with the wanted filings would withdraw."""
    return [one for one in earlier if not any(map(one.can_stand_for, wanted))]


def store(
    db: Connection, submission: Submission, decision: Decision, earlier: Sequence[StoredFiling], clean: str
) -> dict[str, str]:
    """Puts the decision's filings in place of the earlier ones. Returns the AWB of each new filing, by its id."""
    outcome, added = decision.outcome, {}
    if withdrawn := [one.id for one in changed_by(earlier, outcome.filings)]:
        db.execute(update(filings).where(filings.c.id.in_(withdrawn)).values(withdrawn_at=decision.decided_at))
    kept = {one.awb: one for one in earlier if one.id not in withdrawn}
    for position, filing in enumerate(outcome.filings):
        place = {"version": decision.version, "position": position, "pages": filing.pages}
        if same := kept.get(filing.awb):
            _keep(db, submission, same, filing.pages)
            statements.change(db, filings, place, id=same.id)
        else:
            added[filing_id := derived_id(submission.id, decision.version, position)] = filing.awb
            identity = {"id": filing_id, "submission_id": submission.id, "site": submission.site, "awb": filing.awb}
            statements.add(db, filings, identity | place | {"clean": clean, "tier": outcome.tier(submission.depth)})
    return added


def _keep(db: Connection, submission: Submission, filing: StoredFiling, pages: tuple[int, ...]) -> None:
    """Records what the filing was in the superseded decision, and forgets the repeats that leave it."""
    was = {"version": submission.version, "position": filing.position, "pages": filing.pages}
    statements.add(db, kept_filings, {"filing_id": filing.id, **was})
    if filing.screening and pages != filing.pages:
        staying = tuple(one for one in filing.screening.repeats if one.page in pages)
        screenings.record(db, submission, filing.id, replace(filing.screening, pages=pages, repeats=staying))
