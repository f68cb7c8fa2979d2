"""The original replay: makes each decision again from its stored observations and its pins, and from nothing else."""

from dataclasses import replace

from msgspec import ValidationError
from sqlalchemy import Connection
from sqlalchemy.exc import NoResultFound

from awbflow.domain import dispositions, page_changes
from awbflow.domain.decisions import Decision, Recommendation
from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import Status
from awbflow.domain.replays import Finding, Result, has_same_effect
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.submissions import tombstones
from awbflow.submissions.store import Submission
from awbflow_match import observations, stored_facts, stored_relatives
from awbflow_match.decide.decision_pins import listing_pinned, terms_pinned
from awbflow_match.evidence import Evidence
from awbflow_match.observations import Origin
from awbflow_match.replay import earlier_steps, history, standing_pages
from awbflow_match.rules.policy_gate import judge
from awbflow_match.rules.recommend import ReadMore
from awbflow_match.thresholds import LOGIC


def rebuild_all(ports: Ports, submission: Submission) -> list[Finding]:
    with ports.database.reading() as db:
        made = history.of(db, submission.id)
    if made and dispositions.has_erased_pages(made[-1].outcome.documents):
        return [Finding(Result.SKIPPED, one.version, one.outcome, note=history.PARTLY_ERASED) for one in made]
    return [_rebuild(ports, submission, made[:at], decision) for at, decision in enumerate(made)] or [history.UNDECIDED]


def evidence_pinned(db: Connection, decision: Decision) -> tuple[Origin, Evidence]:
    try:
        return observations.load(db, decision.pins.observations[-1], decision.submission_id)
    except (NoResultFound, ValidationError):
        raise Refused("Its observations are missing, or this release cannot read them.") from None


def _rebuild(ports: Ports, submission: Submission, earlier: list[Decision], decision: Decision) -> Finding:
    pins = decision.pins
    if skipped := history.why_not_repeatable(decision):
        with ports.database.reading() as db:
            return _compare_with_copy(db, submission, earlier, decision) if skipped.note == history.FOLLOWS else skipped
    found = Finding(
        Result.SAME, decision.version, decision.outcome, release=None if pins.logic == LOGIC else pins.release
    )
    try:
        with ports.database.reading() as db:
            origin, evidence = evidence_pinned(db, decision)
        evidence = stored_facts.added_to(evidence, origin, ports.objects) if origin.facts else evidence
        relatives = stored_relatives.pinned_in(pins)
        evidence = replace(evidence, relatives=stored_relatives.load(ports, relatives, evidence.survey.rules))
        if relatives.sets != pins.relatives:
            return replace(found, result=Result.SKIPPED, note=history.RELATIVE_ERASED)
        with ports.database.reading() as db:
            listing, terms = listing_pinned(db, submission.site, pins, evidence), terms_pinned(db, submission, pins)
    except Refused as missing:
        return replace(found, result=Result.ERROR, note=str(missing))
    except MissingObject:
        if submission.original:
            return replace(found, result=Result.ERROR, note="What was read of its pages is missing from the store.")
        return replace(found, result=Result.SKIPPED, note="what was read of its pages has expired with the original")
    outcome = judge(evidence, listing, terms)
    if isinstance(outcome, ReadMore):
        return replace(found, result=Result.DIFFERS, note="this release would read further before deciding")
    if decision.approved_by is not None and origin.facts:
        outcome = earlier_steps.added_to(outcome, ports, submission, earlier, evidence, terms)
        outcome = standing_pages.replayed(earlier, outcome, submission.pages)
    elif earlier and origin.facts and decision.why is None:  # a reopening says why, and goes back behind what stood
        standing = dispositions.documents_of(earlier[-1].outcome, submission.pages)
        outcome = dispositions.merged(standing, outcome, submission.pages, has_lost_relatives=pins.has_lost_relatives)
    is_same = outcome == decision.outcome if origin.facts else has_same_effect(outcome, decision.outcome)
    if is_same:
        return found
    with ports.database.reading() as db:
        if submission.root_id and tombstones.is_erased(db, submission.site, submission.root_id):
            return replace(found, result=Result.SKIPPED, note=history.RELATIVE_ERASED)  # or some of its pages
    return replace(found, result=Result.DIFFERS, after=outcome)


def _compare_with_copy(db: Connection, copy: Submission, earlier: list[Decision], decision: Decision) -> Finding:
    """Checks a decision that followed another copy's. The two were made together, and agree on the pages it took."""
    found, site = Finding(Result.SAME, decision.version, decision.outcome), copy.site
    before = earlier[-1].outcome if earlier else Recommendation(Status.PENDING)
    taken = {page for one in page_changes.between(before, decision.outcome) for page in one.pages}
    for theirs in history.of(db, decision.pins.follows or ""):
        if theirs.decided_at == decision.decided_at:
            unlike = page_changes.between(theirs.outcome, decision.outcome)
            is_same = all(taken.isdisjoint(one.pages) for one in unlike)
            return found if is_same else replace(found, result=Result.DIFFERS, after=theirs.outcome)
    if tombstones.is_erased(db, site, decision.pins.follows or ""):
        return replace(found, result=Result.SKIPPED, note="follows a copy that has been erased")
    return replace(found, result=Result.ERROR, note="The decision that it follows is missing.")
