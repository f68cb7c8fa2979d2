"""What-if and corrected replays: one decision again, by other terms.

Whatever is not being tried stays as the decision pinned it. That holds for the list too: by today's, a shipment that
has since flown would lose its paperwork.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy.exc import NoResultFound

from awbflow.domain import page_changes
from awbflow.domain.decisions import SYSTEM, Decision, Pins, Recommendation
from awbflow.domain.families import Relatives, Round
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import Rules
from awbflow.domain.replays import Finding, Mode, Result, has_same_effect
from awbflow.infra.messages.events import Candidates, Event, ReadingEvent, Submitted
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.lists import store as lists
from awbflow.replays import store as replays
from awbflow.replays.store import Replay
from awbflow.sites import calibrators
from awbflow.submissions import family_progress, tombstones
from awbflow.submissions.store import Submission
from awbflow_match import observations, stored_facts, stored_relatives
from awbflow_match.decide.archive_step import has_unlisted
from awbflow_match.decide.decision_pins import listing_pinned, pins_of
from awbflow_match.decide.judging import request_for
from awbflow_match.evidence import Evidence
from awbflow_match.extract.stage import evidence_from, set_id_of
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.observations import Origin
from awbflow_match.replay import earlier_steps, history, standing_pages
from awbflow_match.replay.corrections import Correction
from awbflow_match.replay.rebuild import evidence_pinned
from awbflow_match.rounds import next_step
from awbflow_match.rules import unlisted
from awbflow_match.rules.policy_gate import Terms
from awbflow_match.rules.recommend import ReadMore


@dataclass(frozen=True)
class Redecided:
    finding: Finding
    correction: Correction | None = None


def redecide(
    ports: Ports, replay: Replay, submission: Submission, event: Candidates | ReadingEvent
) -> Redecided | Event:
    """Decides again, or returns an event that asks for more reading. Raises Refused if something pinned is missing."""
    with ports.database.reading() as db:
        made = history.of(db, submission.id)
        if isinstance(before := history.to_replay(replay.plan.mode, made), Finding):
            return Redecided(before)
        pins = before.pins
        version = replays.policy_for(db, replay, submission, pins.policy_at, pins.list_version)
        calibrator = calibrators.get(db, replay.site, version.policy.automation.calibrator)
        source = evidence_pinned(db, before) if isinstance(event, Candidates) else event

    if (seen := _evidence_for(ports, submission, before, source, version.policy.numbers)) is None:
        return Submitted(submission.id, submission.sha256 or "", submission.original or "")
    set_id, origin, evidence = seen
    archive = unlisted.answer_for_replay(pins.archive, before.outcome)
    terms = Terms(version.policy, calibrator, submission.channel, submission.id, pins.all_to_review, archive)
    relatives, until_then = _relatives_for(ports, submission, pins), made[: before.version]

    def listing_of(judged: Evidence) -> ListSnapshot:
        with ports.database.reading() as db:
            return listing_pinned(db, replay.site, pins, judged)

    def relatives_at(_: Round) -> dict[str, Evidence]:
        return stored_relatives.load(ports, relatives, version.policy.numbers)

    step = next_step(evidence, listing_of, terms, None if relatives == Relatives() else relatives_at, Round.READ)
    after = step.outcome
    assert after
    if pins.archive and has_unlisted(after):
        after = unlisted.second_read(step.evidence, step.listing) or after  # the pinned answer counts only after it
    if isinstance(after, ReadMore):
        return request_for(submission.id, origin, after)

    after = earlier_steps.added_to(after, ports, submission, until_then, evidence, terms)
    after = standing_pages.replayed(until_then, after, submission.pages)
    if (finding := _compared(before, after, made[-1])).result is not Result.DIFFERS:
        return Redecided(finding)
    with ports.database.reading() as db:
        if submission.root_id and tombstones.is_erased(db, replay.site, submission.root_id):
            return Redecided(Finding(Result.SKIPPED, before.version, before.outcome, note=history.RELATIVE_ERASED))
        if replay.plan.mode is not Mode.CORRECTED:
            return Redecided(finding)
        gained = {one.awb for one in after.filings} - {one.awb for one in before.outcome.filings}
        if any((found := lists.entry(db, replay.site, awb)) and found.removed_by_hand for awb in gained):
            return Redecided(
                Finding(Result.SKIPPED, before.version, before.outcome, note="its number was removed by hand")
            )
    new_pins = pins_of(
        set_id,
        evidence,
        terms,
        policy=version.version,
        policy_at=pins.policy_at or submission.received_at,
        list_version=pins.list_version,
        grace_since=pins.grace_since,
        relatives=relatives if step.needs_relatives else Relatives(),
    )
    return Redecided(finding, Correction(before.version, after, new_pins, origin, evidence))


def _relatives_for(ports: Ports, submission: Submission, pins: Pins) -> Relatives:
    """Those that were pinned. A decision that needed none may need them by other terms, and then takes today's."""
    if pins.relatives or pins.unread_relatives or not submission.is_in_family:
        return stored_relatives.pinned_in(pins)
    with ports.database.reading() as db:
        return stored_relatives.at_the_end_of(db, Round.READ, submission, family_progress.of(db, submission.id))


def _evidence_for(
    ports: Ports, submission: Submission, before: Decision, source: tuple[Origin, Evidence] | ReadingEvent, rules: Rules
) -> tuple[str, Origin, Evidence] | None:
    """The evidence under these rules. None if something stored has gone, so that the file must be read again."""
    if isinstance(source, ReadingEvent):
        return _observe(ports, submission, Origin.of(source), rules)
    origin, evidence = source
    try:
        if evidence.survey.rules == rules:
            return before.pins.observations[-1], origin, stored_facts.added_to(evidence, origin, ports.objects)
        if evidence.survey.rules.formats != rules.formats:  # OCR looked only for the old ones
            origin = replace(origin, readings=origin.readings[:1])
        return _observe(ports, submission, origin, rules)
    except MissingObject:
        return None


def _observe(ports: Ports, submission: Submission, origin: Origin, rules: Rules) -> tuple[str, Origin, Evidence]:
    set_id = set_id_of(submission, origin.readings, rules)
    with suppress(NoResultFound, MissingObject):
        with ports.database.reading() as db:
            stored, evidence = observations.load(db, set_id, submission.id)
        return set_id, stored, stored_facts.added_to(evidence, stored, ports.objects)
    return set_id, *evidence_from(ports.objects, submission, origin, rules)


def _compared(before: Decision, after: Recommendation, standing: Decision) -> Finding:
    if has_same_effect(before.outcome, after):
        return Finding(Result.SAME, before.version, before.outcome)
    if after.reason is Reason.PROCESSING_INCOMPLETE:  # that speaks of the replay's workers, not of the file
        return Finding(Result.ERROR, before.version, before.outcome, note=after.reason.in_words)
    note = None
    if standing.decided_by != SYSTEM and after.filings:
        changed = {page for one in page_changes.between(before.outcome, after) for page in one.pages}
        unlike = (one for one in page_changes.between(standing.outcome, after) if one.would_be.awbs)
        is_alike = all(changed.isdisjoint(one.pages) for one in unlike)
        if not is_alike or any(changed.intersection(one.pages) for one in after.filings):
            note = "a person filed it so" if is_alike else "a person decided otherwise"
    return Finding(Result.DIFFERS, before.version, before.outcome, after, note)
