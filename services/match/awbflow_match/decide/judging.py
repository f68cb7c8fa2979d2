"""Judges a file by the list and the policy as they stand. It changes nothing, and holds no lock."""

from dataclasses import dataclass
from datetime import timedelta

from awbflow.domain.decisions import Pins, Recommendation
from awbflow.domain.ids import now
from awbflow.domain.reading import Depth
from awbflow.infra.messages.events import Event, OcrDeep, OcrDone, Rendered, Submitted
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.lists import store as lists
from awbflow.sites import calibrators
from awbflow.sites.applicable import Applicable
from awbflow_match import stored_facts
from awbflow_match.decide import archive_step
from awbflow_match.decide.archive_lookup import ArchiveLookup, asks_archive
from awbflow_match.decide.decision_pins import pins_of
from awbflow_match.decide.membership import Membership
from awbflow_match.evidence import Evidence
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.listing import listing_for
from awbflow_match.observations import Origin
from awbflow_match.rounds import Step, next_step
from awbflow_match.rules.policy_gate import Terms
from awbflow_match.rules.recommend import ReadMore


@dataclass(frozen=True)
class Judgement:
    step: Step
    pins: Pins
    membership: Membership

    @property
    def listed(self) -> set[str]:
        """The listed numbers that the file shows, or that the list gives for its references."""
        shown = (seen.value for seen in self.step.evidence.observations if not seen.hidden)
        documents = self.step.outcome.documents if isinstance(self.step.outcome, Recommendation) else ()
        return set(filter(self.step.listing.__contains__, {*shown, *(one.awb for one in documents if one.awb)}))


def judgement_of(
    ports: Ports,
    given: Applicable,
    set_id: str,
    origin: Origin,
    evidence: Evidence,
    *,
    grace: timedelta,
    lookup: ArchiveLookup | None,
) -> Judgement | Event:
    """What is to become of the file, or the event that makes its evidence again if that is of no use as it is."""
    site, submission, version, policy = given.site, given.submission, given.version, given.policy
    try:
        evidence = stored_facts.added_to(evidence, origin, ports.objects)
    except MissingObject:
        return Submitted(submission.id, origin.sha256, submission.original or "", is_retry=True)
    policy_at, grace_since = site.policy_instant(submission.received_at), now() - grace if grace else None
    if (rules := evidence.survey.rules) != policy.numbers:  # the policy or the list's formats have changed since
        is_same_search = rules.formats == policy.numbers.formats  # OCR looked only for the old ones
        readings = origin.readings if is_same_search else origin.readings[:1]
        return OcrDone(submission.id, origin.sha256, origin.clean, readings)
    with ports.database.reading() as db:
        list_version = lists.current_version(db, site.name)
        membership = Membership(db, ports, submission, set_id, rules)
        calibrator = calibrators.get(db, site.name, version.policy.automation.calibrator)

    def listing_of(judged: Evidence) -> ListSnapshot:
        with ports.database.reading() as db:
            return listing_for(db, site.name, list_version, judged, grace_since)

    terms = Terms(policy, calibrator, submission.channel, submission.id, site.all_to_review)
    relatives_at = None if membership.is_alone else membership.relatives_at
    step = next_step(evidence, listing_of, terms, relatives_at, membership.reached)
    while isinstance(step.outcome, Recommendation) and membership.pass_over_overruled(step.outcome):
        step = next_step(evidence, listing_of, terms, relatives_at, step.reached)
    if lookup and asks_archive(site) and step.outcome and archive_step.has_unlisted(step.outcome):
        outcome, terms = archive_step.judge_by_archive(lookup, ports, site, step.evidence, step.listing, terms)
        step = step.ending_in(outcome)
    pins = pins_of(
        set_id,
        evidence,
        terms,
        policy=version.version,
        policy_at=policy_at,
        list_version=list_version,
        grace_since=grace_since,
        relatives=membership.relatives,
    )
    return Judgement(step, pins, membership)


def request_for(submission_id: str, origin: Origin, more: ReadMore) -> Rendered | OcrDeep:
    if more.depth is Depth.FAST:
        return Rendered(submission_id, origin.sha256, origin.clean, origin.readings, more.pages)
    return OcrDeep(submission_id, origin.sha256, origin.clean, origin.readings, more.loose_ends, more.pages)
