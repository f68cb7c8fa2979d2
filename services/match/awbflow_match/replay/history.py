"""A submission's decisions as they were recorded, and which of them a replay can make again."""

from types import SimpleNamespace

import msgspec
from sqlalchemy import Connection, select

from awbflow.db.tables import decisions
from awbflow.decisions import filings
from awbflow.domain.decisions import SYSTEM, Decision
from awbflow.domain.dispositions import has_erased_pages
from awbflow.domain.outcomes import Status
from awbflow.domain.replays import Finding, Mode, Result

UNDECIDED = Finding(Result.SKIPPED, note="not decided yet")
PARTLY_ERASED = "some of its pages have been erased"
RELATIVE_ERASED = "a file that came with it has been erased"
FOLLOWS = "goes with another copy of the file"


def of(db: Connection, submission_id: str) -> list[Decision]:
    """A submission's decisions, oldest first."""
    rows = db.execute(select(decisions).filter_by(submission_id=submission_id).order_by(decisions.c.version)).all()
    filed = filings.by_version(db, submission_id)
    made = []
    for row in rows:
        outcome = SimpleNamespace(**row._asdict() | {"documents": row.documents or ()}, filings=filed[row.version])
        made.append(SimpleNamespace(**row._asdict(), outcome=outcome))
    return msgspec.convert(made, list[Decision], from_attributes=True)


def why_not_repeatable(decision: Decision) -> Finding | None:
    outcome = decision.outcome
    # Such a decision keeps the pins of the one before it, though they did not lead to it.
    is_unread = outcome.status is Status.QUARANTINED or (outcome.reason and outcome.reason.is_after_filing)
    if decision.decided_by != SYSTEM:
        note = "decided by a person"
    elif decision.pins.follows and not is_unread:
        note = FOLLOWS
    elif decision.pins.original and not is_unread:
        note = "goes with the file whose pages it repeats"
    elif decision.pins.leader and not is_unread:
        note = "goes with what it came with, which a person decided"
    elif is_unread or not decision.pins.observations:
        note = f"rests on no reading ({outcome.reason or outcome.status})"
    else:
        return None
    return Finding(Result.SKIPPED, decision.version, outcome, note=note)


def to_replay(mode: Mode, made: list[Decision]) -> Decision | Finding:
    """The decision to make again, or why there is none. A what-if looks behind a person's, to what the system said."""
    if not made:
        return UNDECIDED
    if has_erased_pages(made[-1].outcome.documents):
        return Finding(Result.SKIPPED, made[-1].version, made[-1].outcome, note=PARTLY_ERASED)
    by_system = [one for one in made if one.decided_by == SYSTEM]
    if mode is Mode.WHAT_IF and by_system and not why_not_repeatable(by_system[-1]):
        return by_system[-1]
    return why_not_repeatable(made[-1]) or made[-1]
