"""Explains a submission's decision, by working through it again from what it pins."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from awbflow.decisions import lineage, results, store as decisions
from awbflow.decisions.lineage import Repeated
from awbflow.decisions.store import CurrentDecision
from awbflow.domain.decisions import Decision, Filing, PageKind, Pins, Weighing
from awbflow.domain.outcomes import UNAIDED
from awbflow.domain.reading import LooseEnd
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.submissions import store as submissions
from awbflow_match import observations, stored_facts, stored_relatives
from awbflow_match.evidence import Evidence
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


def explanation_of(ports: Ports, site: str, submission_id: str) -> Explanation:
    with ports.database.reading() as db:
        found, decision = _as_recorded(db, site, submission_id)
        if not (decision and decision.pins.observations):
            return found
        origin, evidence = observations.load(db, decision.pins.observations[-1], submission_id)
    with suppress(MissingObject):  # the numbers can be explained without them
        evidence = stored_facts.added_to(evidence, origin, ports.objects)
    relatives = stored_relatives.load(ports, stored_relatives.pinned_in(decision.pins), evidence.survey.rules)
    with ports.database.reading() as db:
        return _with_evidence(db, site, found, decision.pins, replace(evidence, relatives=relatives))


def _as_recorded(db: Connection, site: str, submission_id: str) -> tuple[Explanation, CurrentDecision | None]:
    """With the standing decision, unless what was read must not be shown."""
    result = results.one(db, site, submission_id)
    assert result
    found = Explanation(result.id, result.file, result.status, result.awb, result.method, result.reason)
    decision = decisions.current(db, submissions.get(db, site, submission_id))
    if decision is None or decision.reason in UNAIDED:
        return found, None
    found = replace(
        found,
        decided_by=decision.decided_by,
        unchecked=tuple(dict.fromkeys(filing.unchecked for filing in result.filings if filing.unchecked)),
        pins=decision.pins,
        proposals=decision.proposals,
        weighing=decision.weighing,
    )
    found = replace(
        found, approved_by=decision.approved_by, why=decision.why, decisions=tuple(history.of(db, submission_id))
    )
    return found, decision


def _with_evidence(db: Connection, site: str, found: Explanation, pins: Pins, evidence: Evidence) -> Explanation:
    listing = listing_for(db, site, pins.list_version, evidence, pins.grace_since)
    repeats = tuple(lineage.repeats_of(db, found.id))
    originals = {one.original_submission for one in repeats if one.original_submission}
    return replace(
        found,
        depth=evidence.survey.depth.name.lower(),
        page_kinds=evidence.survey.page_kinds,
        pages=evidence.pages,
        unanswered=evidence.survey.unanswered,
        repeats=repeats,
        original_files={one: submissions.get(db, site, one).name for one in sorted(originals)},
        candidates=tuple(explain_with(evidence, listing, pins.archive)),
    )
