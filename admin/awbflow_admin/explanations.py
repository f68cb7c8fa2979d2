"""Explains a submission's decision, by working through it again from what it pins."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from awbflow.decisions import lineage, results, store as decisions
from awbflow.decisions.lineage import Repeated
from awbflow.domain.decisions import Decision, Filing, PageKind, Pins, Weighing
from awbflow.domain.outcomes import UNAIDED
from awbflow.domain.reading import LooseEnd
from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.submissions import store as submissions
from awbflow_match import observations, stored_facts
from awbflow_match.listing import listing_for
from awbflow_match.page_facts import PageFacts
from awbflow_match.replay import history
from awbflow_match.rules.explanation import Explained
from awbflow_match.rules.unlisted import explain_with


@dataclass(frozen=True)
class Explanation:
    id: str
    file: str
    status: str
    awb: str | None
    method: str | None
    reason: str | None
    decided_by: str | None = None
    approved_by: str | None = None
    why: str | None = None
    pins: Pins | None = None
    weighing: Weighing | None = None
    proposals: tuple[Filing, ...] = ()
    depth: str | None = None
    page_kinds: tuple[PageKind, ...] = ()
    pages: tuple[PageFacts, ...] = ()
    unanswered: tuple[LooseEnd, ...] = ()
    repeats: tuple[Repeated, ...] = ()
    original_files: dict[str, str] = field(default_factory=dict)
    """The names of the submissions that it repeats, by id."""
    unchecked: tuple[str, ...] = ()
    candidates: tuple[Explained, ...] = ()
    decisions: tuple[Decision, ...] = ()
    """Oldest first. The last one stands."""


def explanation_of(db: Connection, site: str, submission_id: str, objects: Objects | None = None) -> Explanation:
    result = results.one(db, site, submission_id)
    assert result
    found = Explanation(result.id, result.file, result.status, result.awb, result.method, result.reason)
    decision = decisions.current(db, submissions.get(db, site, submission_id))
    if decision is None or decision.reason in UNAIDED:
        return found
    found = replace(
        found,
        decided_by=decision.decided_by,
        pins=decision.pins,
        proposals=decision.proposals,
        weighing=decision.weighing,
    )
    found = replace(
        found, approved_by=decision.approved_by, why=decision.why, decisions=tuple(history.of(db, submission_id))
    )
    if not decision.pins.observations:
        return found
    origin, evidence = observations.load(db, decision.pins.observations[-1], submission_id)
    with suppress(MissingObject):  # the numbers can be explained without them
        evidence = stored_facts.added_to(evidence, origin, objects) if objects else evidence
    listing = listing_for(db, site, decision.pins.list_version, evidence, decision.pins.grace_since)
    repeats = tuple(lineage.repeats_of(db, submission_id))
    originals = {one.original_submission for one in repeats if one.original_submission}
    return replace(
        found,
        depth=evidence.survey.depth.name.lower(),
        page_kinds=evidence.survey.page_kinds,
        pages=evidence.pages,
        unanswered=evidence.survey.unanswered,
        repeats=repeats,
        original_files={one: submissions.get(db, site, one).name for one in sorted(originals)},
        unchecked=tuple(dict.fromkeys(filing.unchecked for filing in result.filings if filing.unchecked)),
        candidates=tuple(explain_with(evidence, listing, decision.pins.archive)),
    )
